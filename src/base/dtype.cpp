#include <tenon/base/dtype.h>
#include <tenon/base/error.h>

#include <ostream>

namespace tenon {

void detail::fail_undefined_dtype() { fail("the tensor or its dtype is undefined"); }

void detail::fail_not_real(ScalarType dtype) {
  if (dtype == ScalarType::Undefined) fail_undefined_dtype();
  fail("expected a real dtype, got {}", dtype);
}

ScalarType promoteTypes(ScalarType a, ScalarType b) {
  const ScalarType low = a < b ? a : b;
  const ScalarType high = a < b ? b : a;
  if (high == ScalarType::Undefined) detail::fail_undefined_dtype();
  if (low == kDouble && high == kComplexFloat) return kComplexDouble;
  if (low == kHalf && high == kBFloat16) return kFloat;
  const bool mixed_signs = isIntegralType(low, false) && !isSignedType(low) &&
                           isIntegralType(high, false) && isSignedType(high);
  if (!mixed_signs || elementSize(high) > elementSize(low)) return high;
  if (low == kUInt64) {
    fail("no integer dtype holds both uint64 and {}; convert one operand with to()", high);
  }
  return low == kByte ? kShort : low == kUInt16 ? kInt : kLong;
}

const char* toString(ScalarType dtype) {
  static constexpr const char* kNames[kNumDtypes + 1] = {
      "bool",  "uint8",   "uint16",   "uint32",  "uint64",  "int8",      "int16",      "int32",
      "int64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128", "undefined"};
  return kNames[index_of(dtype)];
}

std::ostream& operator<<(std::ostream& stream, ScalarType dtype) {
  return stream << toString(dtype);
}

}  // namespace tenon
