#include <tenon/ops/front/axis.h>
#include <tenon/ops/scan.h>

#include "front/forms.h"

namespace tenon {

constinit AxisOp ops::cumsum("cumsum", DtypeRule::IntegerToLong);
constinit AxisOp ops::cumprod("cumprod", DtypeRule::IntegerToLong);

namespace {

template <const AxisOp& kOp>
Tensor define_scan(Destination out, const Tensor& self, std::int64_t dim,
                   std::optional<ScalarType> dtype) {
  const ScalarType result = out.dtype(kOp.name(), dtype, kOp.result_dtype(self.dtype()));
  return out.tensor() == nullptr ? along_axis(kOp, {&self}, {dim, dim}, result)
                                 : along_axis_out(kOp, *out.tensor(), {&self}, {dim, dim}, result);
}

}  // namespace

TENON_FORMS(cumsum, define_scan<ops::cumsum>, (std::int64_t dim, std::optional<ScalarType> dtype),
            (dim, dtype))
TENON_FORMS(cumprod, define_scan<ops::cumprod>, (std::int64_t dim, std::optional<ScalarType> dtype),
            (dim, dtype))

}  // namespace tenon
