#pragma once

// Maps and unmaps large blocks without exhausting `vm.max_map_count`.

#include "block_list.h"

namespace tenon::detail {

/// Returns null on failure. Blocks of 2 MiB and more use huge pages.
void* map_block(SizeClass size_class) noexcept;

/// Returns the block's memory to the system. While very many blocks are in use, its address range
/// stays reserved for `map_block` to reuse.
void unmap_block(FreeBlock block) noexcept;

/// Unmaps the reserved ranges too, unless that could take over half of the default
/// `vm.max_map_count`.
void unmap_reserved_ranges() noexcept;

}  // namespace tenon::detail
