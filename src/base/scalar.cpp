#include <tenon/base/error.h>
#include <tenon/base/scalar.h>

#include <complex>
#include <cstring>
#include <ostream>

namespace tenon {

namespace {

decltype(auto) visit_any_dtype(ScalarType dtype, auto visitor) {
  if (dtype == kComplexFloat) return visitor.template operator()<std::complex<float>>();
  if (dtype == kComplexDouble) return visitor.template operator()<std::complex<double>>();
  return visit_dtype(dtype, visitor);
}

}  // namespace

void Scalar::write(const char* op, ScalarType dtype, void* element) const {
  visit_any_dtype(dtype, [&]<class T>() {
    const T value = to<T>(op);
    std::memcpy(element, &value, sizeof value);
  });
}

Scalar Scalar::read(ScalarType dtype, const void* element) {
  if (dtype == kBool) return *static_cast<const std::uint8_t*>(element) != 0;
  return visit_any_dtype(dtype, [&]<class T>() {
    T value;
    std::memcpy(&value, element, sizeof value);
    return Scalar(value);
  });
}

Scalar Scalar::operator-() const {
  constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::lowest();
  if (isComplex()) return -converted<std::complex<double>>();
  if (type_ == kDouble) return -converted<double>();
  if (type_ == kBool || (type_ == kUInt64 && bits_ != kLowest)) {
    fail("Scalar: cannot negate {}", *this);
  }
  if (bits_ != kLowest) return -bits_;
  return type_ == kLong ? Scalar(converted<std::uint64_t>()) : Scalar(kLowest);
}

void Scalar::fail_to_fit(const char* op, ScalarType dtype) const {
  fail("{}: the value {} does not fit in {}{}", op, *this, dtype,
       imag_ != 0 && !isComplexType(dtype) ? "; take its real() part first" : "");
}

std::ostream& operator<<(std::ostream& stream, const Scalar& value) {
  return stream << detail::text_of(value);
}

}  // namespace tenon
