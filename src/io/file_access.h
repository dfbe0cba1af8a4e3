#pragma once

namespace tenon::io {

/// Gives the open file `destination` the owner, group, mode, ACL and extended attributes of the
/// file at `source_path`, if that exists. An owner or group that the process may not assign keeps
/// its rights through a new ACL entry.
void copy_file_access(const char* source_path, int destination);

}  // namespace tenon::io
