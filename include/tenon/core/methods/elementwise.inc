// Part of class Tensor: elementwise ops.

// ops/complex.h

Tensor conj() const;
Tensor conj_physical() const;
Tensor& conj_physical_() const;
Tensor adjoint() const;
Tensor mH() const { return adjoint(); }
Tensor angle() const;
Tensor sgn() const;

// ops/arithmetic.h

Tensor add(const Tensor& other, const Scalar& alpha = 1) const;
Tensor add(const Scalar& other, const Scalar& alpha = 1) const;
Tensor& add_(const Tensor& other, const Scalar& alpha = 1) const;
Tensor& add_(const Scalar& other, const Scalar& alpha = 1) const;
Tensor sub(const Tensor& other, const Scalar& alpha = 1) const;
Tensor sub(const Scalar& other, const Scalar& alpha = 1) const;
Tensor& sub_(const Tensor& other, const Scalar& alpha = 1) const;
Tensor& sub_(const Scalar& other, const Scalar& alpha = 1) const;
Tensor mul(const Tensor& other) const;
Tensor mul(const Scalar& other) const;
Tensor& mul_(const Tensor& other) const;
Tensor& mul_(const Scalar& other) const;
Tensor div(const Tensor& other, std::optional<std::string_view> rounding = std::nullopt) const;
Tensor div(const Scalar& other, std::optional<std::string_view> rounding = std::nullopt) const;
Tensor& div_(const Tensor& other, std::optional<std::string_view> rounding = std::nullopt) const;
Tensor& div_(const Scalar& other, std::optional<std::string_view> rounding = std::nullopt) const;
Tensor& operator+=(const Tensor& other) { return add_(other); }
Tensor& operator+=(const Scalar& other) { return add_(other); }
Tensor& operator-=(const Tensor& other) { return sub_(other); }
Tensor& operator-=(const Scalar& other) { return sub_(other); }
Tensor& operator*=(const Tensor& other) { return mul_(other); }
Tensor& operator*=(const Scalar& other) { return mul_(other); }
Tensor& operator/=(const Tensor& other) { return div_(other); }
Tensor& operator/=(const Scalar& other) { return div_(other); }
Tensor floor_divide(const Tensor& other) const;
Tensor& floor_divide_(const Tensor& other) const;
Tensor floor_divide(const Scalar& other) const;
Tensor& floor_divide_(const Scalar& other) const;
Tensor fmod(const Tensor& other) const;
Tensor& fmod_(const Tensor& other) const;
Tensor fmod(const Scalar& other) const;
Tensor& fmod_(const Scalar& other) const;
Tensor remainder(const Tensor& other) const;
Tensor& remainder_(const Tensor& other) const;
Tensor remainder(const Scalar& other) const;
Tensor& remainder_(const Scalar& other) const;
Tensor pow(const Tensor& exponent) const;
Tensor& pow_(const Tensor& exponent) const;
Tensor pow(const Scalar& exponent) const;
Tensor& pow_(const Scalar& exponent) const;
Tensor atan2(const Tensor& other) const;
Tensor& atan2_(const Tensor& other) const;
Tensor lerp(const Tensor& end, const Tensor& weight) const;
Tensor& lerp_(const Tensor& end, const Tensor& weight) const;
Tensor lerp(const Tensor& end, const Scalar& weight) const;
Tensor& lerp_(const Tensor& end, const Scalar& weight) const;
Tensor addcmul(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) const;
Tensor& addcmul_(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) const;
Tensor addcdiv(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) const;
Tensor& addcdiv_(const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1) const;

// ops/unary.h and ops/activation.h

Tensor abs() const;
Tensor& abs_() const;
Tensor neg() const;
Tensor& neg_() const;
Tensor sign() const;
Tensor& sign_() const;
Tensor ceil() const;
Tensor& ceil_() const;
Tensor floor() const;
Tensor& floor_() const;
Tensor round() const;
Tensor& round_() const;
Tensor trunc() const;
Tensor& trunc_() const;
Tensor square() const;
Tensor& square_() const;
Tensor acos() const;
Tensor& acos_() const;
Tensor acosh() const;
Tensor& acosh_() const;
Tensor asin() const;
Tensor& asin_() const;
Tensor asinh() const;
Tensor& asinh_() const;
Tensor atan() const;
Tensor& atan_() const;
Tensor atanh() const;
Tensor& atanh_() const;
Tensor cos() const;
Tensor& cos_() const;
Tensor cosh() const;
Tensor& cosh_() const;
Tensor erf() const;
Tensor& erf_() const;
Tensor erfc() const;
Tensor& erfc_() const;
Tensor exp() const;
Tensor& exp_() const;
Tensor exp2() const;
Tensor& exp2_() const;
Tensor expm1() const;
Tensor& expm1_() const;
Tensor log() const;
Tensor& log_() const;
Tensor log10() const;
Tensor& log10_() const;
Tensor log1p() const;
Tensor& log1p_() const;
Tensor log2() const;
Tensor& log2_() const;
Tensor reciprocal() const;
Tensor& reciprocal_() const;
Tensor rsqrt() const;
Tensor& rsqrt_() const;
Tensor sigmoid() const;
Tensor& sigmoid_() const;
Tensor sin() const;
Tensor& sin_() const;
Tensor sinh() const;
Tensor& sinh_() const;
Tensor sqrt() const;
Tensor& sqrt_() const;
Tensor tan() const;
Tensor& tan_() const;
Tensor tanh() const;
Tensor& tanh_() const;
Tensor relu() const;
Tensor& relu_() const;
Tensor nan_to_num(std::optional<double> nan = std::nullopt,
                  std::optional<double> posinf = std::nullopt,
                  std::optional<double> neginf = std::nullopt) const;
Tensor& nan_to_num_(std::optional<double> nan = std::nullopt,
                    std::optional<double> posinf = std::nullopt,
                    std::optional<double> neginf = std::nullopt) const;

// ops/compare.h

Tensor eq(const Tensor& other) const;
Tensor& eq_(const Tensor& other) const;
Tensor eq(const Scalar& other) const;
Tensor& eq_(const Scalar& other) const;
Tensor ne(const Tensor& other) const;
Tensor& ne_(const Tensor& other) const;
Tensor ne(const Scalar& other) const;
Tensor& ne_(const Scalar& other) const;
Tensor lt(const Tensor& other) const;
Tensor& lt_(const Tensor& other) const;
Tensor lt(const Scalar& other) const;
Tensor& lt_(const Scalar& other) const;
Tensor le(const Tensor& other) const;
Tensor& le_(const Tensor& other) const;
Tensor le(const Scalar& other) const;
Tensor& le_(const Scalar& other) const;
Tensor gt(const Tensor& other) const;
Tensor& gt_(const Tensor& other) const;
Tensor gt(const Scalar& other) const;
Tensor& gt_(const Scalar& other) const;
Tensor ge(const Tensor& other) const;
Tensor& ge_(const Tensor& other) const;
Tensor ge(const Scalar& other) const;
Tensor& ge_(const Scalar& other) const;
Tensor isnan() const;
Tensor isinf() const;
Tensor isfinite() const;
Tensor isclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false) const;
bool allclose(const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false) const;
bool equal(const Tensor& other) const;

// ops/logical.h

Tensor logical_not() const;
Tensor& logical_not_() const;
Tensor logical_and(const Tensor& other) const;
Tensor& logical_and_(const Tensor& other) const;
Tensor logical_or(const Tensor& other) const;
Tensor& logical_or_(const Tensor& other) const;
Tensor logical_xor(const Tensor& other) const;
Tensor& logical_xor_(const Tensor& other) const;
Tensor bitwise_not() const;
Tensor& bitwise_not_() const;
Tensor bitwise_and(const Tensor& other) const;
Tensor& bitwise_and_(const Tensor& other) const;
Tensor bitwise_and(const Scalar& other) const;
Tensor& bitwise_and_(const Scalar& other) const;
Tensor bitwise_or(const Tensor& other) const;
Tensor& bitwise_or_(const Tensor& other) const;
Tensor bitwise_or(const Scalar& other) const;
Tensor& bitwise_or_(const Scalar& other) const;
Tensor bitwise_xor(const Tensor& other) const;
Tensor& bitwise_xor_(const Tensor& other) const;
Tensor bitwise_xor(const Scalar& other) const;
Tensor& bitwise_xor_(const Scalar& other) const;
Tensor bitwise_left_shift(const Tensor& other) const;
Tensor& bitwise_left_shift_(const Tensor& other) const;
Tensor bitwise_left_shift(const Scalar& other) const;
Tensor& bitwise_left_shift_(const Scalar& other) const;
Tensor bitwise_right_shift(const Tensor& other) const;
Tensor& bitwise_right_shift_(const Tensor& other) const;
Tensor bitwise_right_shift(const Scalar& other) const;
Tensor& bitwise_right_shift_(const Scalar& other) const;
Tensor& operator&=(const Tensor& other) { return bitwise_and_(other); }
Tensor& operator|=(const Tensor& other) { return bitwise_or_(other); }
Tensor& operator^=(const Tensor& other) { return bitwise_xor_(other); }

// ops/select.h

Tensor maximum(const Tensor& other) const;
Tensor minimum(const Tensor& other) const;
Tensor max(const Tensor& other) const;
Tensor min(const Tensor& other) const;
Tensor clamp(const std::optional<Scalar>& min,
             const std::optional<Scalar>& max = std::nullopt) const;
Tensor& clamp_(const std::optional<Scalar>& min,
               const std::optional<Scalar>& max = std::nullopt) const;
Tensor clamp(const std::optional<Tensor>& min = std::nullopt,
             const std::optional<Tensor>& max = std::nullopt) const;
Tensor& clamp_(const std::optional<Tensor>& min = std::nullopt,
               const std::optional<Tensor>& max = std::nullopt) const;
Tensor clamp_min(const Tensor& min) const;
Tensor& clamp_min_(const Tensor& min) const;
Tensor clamp_min(const Scalar& min) const;
Tensor& clamp_min_(const Scalar& min) const;
Tensor clamp_max(const Tensor& max) const;
Tensor& clamp_max_(const Tensor& max) const;
Tensor clamp_max(const Scalar& max) const;
Tensor& clamp_max_(const Scalar& max) const;
Tensor where(const Tensor& condition, const Tensor& other) const;
Tensor where(const Tensor& condition, const Scalar& other) const;
Tensor masked_fill(const Tensor& mask, const Scalar& value) const;
Tensor& masked_fill_(const Tensor& mask, const Scalar& value) const;
Tensor masked_fill(const Tensor& mask, const Tensor& value) const;
Tensor& masked_fill_(const Tensor& mask, const Tensor& value) const;
