// log2 of a value's modulus in fixed point, to about 2^-21. It is 0 where scaling cannot change
// the value: for zero, infinity and NaN.

int element($T value) {
    $R real = abs_$R(real_$T(value));
    $R imaginary = abs_$R(imag_$T(value));
    if (!isfinite_$T(value) || !cast_${T}_b8(value)) return 0;
    int exponent = exponent_$R(precedes_$R(real, imaginary) ? imaginary : real);
    vec2 parts = vec2(ldexp_$R(real, -exponent), ldexp_$R(imaginary, -exponent));
    float fraction = 0.5 * log2(dot(parts, parts));
    return exponent * (1 << $POINT) + int(round(fraction * float(1 << $POINT)));
}
