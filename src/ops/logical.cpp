#include <tenon/ops/logical.h>

#include "front/forms.h"

namespace tenon {

constinit ElementwiseOp ops::logical_not("logical_not", DtypeRule::Logical);
constinit ElementwiseOp ops::logical_and("logical_and", DtypeRule::Logical);
constinit ElementwiseOp ops::logical_or("logical_or", DtypeRule::Logical);
constinit ElementwiseOp ops::logical_xor("logical_xor", DtypeRule::Logical);
constinit ElementwiseOp ops::bitwise_not("bitwise_not", DtypeRule::Bitwise);
constinit ElementwiseOp ops::bitwise_and("bitwise_and", DtypeRule::Bitwise);
constinit ElementwiseOp ops::bitwise_or("bitwise_or", DtypeRule::Bitwise);
constinit ElementwiseOp ops::bitwise_xor("bitwise_xor", DtypeRule::Bitwise);
constinit ElementwiseOp ops::bitwise_left_shift("bitwise_left_shift", DtypeRule::Bitwise);
constinit ElementwiseOp ops::bitwise_right_shift("bitwise_right_shift", DtypeRule::Bitwise);

TENON_FORMS(logical_not, Plain<ops::logical_not>::unary, (), ())
TENON_FORMS(logical_and, Plain<ops::logical_and>::binary, (const Tensor& other), (other))
TENON_FORMS(logical_or, Plain<ops::logical_or>::binary, (const Tensor& other), (other))
TENON_FORMS(logical_xor, Plain<ops::logical_xor>::binary, (const Tensor& other), (other))

TENON_FORMS(bitwise_not, Plain<ops::bitwise_not>::unary, (), ())
Tensor operator~(const Tensor& self) { return bitwise_not(self); }

#define TENON_BITWISE(name, symbol)                          \
  TENON_BINARY_FORMS(name, Plain<ops::name>::binary, (), ()) \
  TENON_SCALAR_FIRST(name, Plain<ops::name>::binary)         \
  TENON_OPERATORS(symbol, Plain<ops::name>::binary)

TENON_BITWISE(bitwise_and, &)
TENON_BITWISE(bitwise_or, |)
TENON_BITWISE(bitwise_xor, ^)
TENON_BITWISE(bitwise_left_shift, <<)
TENON_BITWISE(bitwise_right_shift, >>)

}  // namespace tenon
