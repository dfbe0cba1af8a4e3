#pragma once

#include <tenon/base/dim_vector.h>
#include <tenon/base/dtype.h>

#include <string>
#include <string_view>

namespace tenon::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyDtype {
  /// `Undefined` if Tenon lacks it.
  ScalarType dtype = ScalarType::Undefined;
  /// The dtype as the file has it, with an explanation if Tenon lacks it.
  std::string descr;
  bool foreign_byte_order = false;
};

/// Parses a string as `numpy.dtype` does on 64-bit Linux: "<f8", "d" or "float64".
NpyDtype parse_npy_dtype(std::string_view descr);

/// What the Python dict at the start of a `.npy` file says.
struct NpyHeader {
  NpyDtype type;
  bool fortran_order = false;
  DimVector sizes;
};

/// Parses the dict. The Error it throws gives only the cause.
NpyHeader parse_npy_dict(std::string_view text);

/// All that precedes the data, from the magic string to the padding, in the machine's byte order.
std::string format_npy_header(ScalarType dtype, IntArrayRef sizes, bool fortran_order);

}  // namespace tenon::io
