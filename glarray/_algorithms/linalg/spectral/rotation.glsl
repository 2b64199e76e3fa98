// One step of two-sided Jacobi: the unitary L and R that make L^H M R diagonal for a 2 x 2 M.
// If $HERMITIAN they are equal. Otherwise L also takes out M's polar factor (Kogbetliantz).
// The whole matrix has been scaled so that its largest entry is near 1.

// A unitary matrix less the identity. In this form a small angle adds only one rounding.
struct Turn { $T pp; $T pq; $T qp; $T qq; };

struct Rotation { Turn left; Turn right; $R first; $R second; };

// Whether an entry is worth removing, given the diagonal entries in its row and its column. The
// relative test keeps small values accurate; after many sweeps the norm's accuracy has to do.
bool is_significant($T entry, $T first, $T second, int sweep, $R strictness) {
    $R epsilon = EPSILON_$W;
    $R least = sweep < $PATIENCE ? power_of_two_$R(-4 * DIGITS_$W) : epsilon / 64.0;
    $R size = largest_part_$T(entry) * (strictness / epsilon);
    $R lift = power_of_two_$R(DIGITS_$W);
    return size * epsilon > least
        && (size * lift) * (size * lift)
            > (largest_part_$T(first) * lift) * (largest_part_$T(second) * lift);
}

bool needs_rotation($T a, $T b, $T c, $T d, int sweep) {
    return is_significant(largest_part_$T(b) > largest_part_$T(c) ? b : c, a, d, sweep, $R(4.0));
}

$R squared($T z) { return real_$T(plus_inner_$T(zero_$T(), z, z)); }

// own + own * near + other * far
$T turned($T own, $T other, $T near, $T far) {
    return add_$T(own, minus_product_$T(multiply_$T(other, far), -own, near));
}

// A power of two that brings `size` near 1.
$R normalizer($R size) { return power_of_two_$R(-common_exponent_$R(size, size)); }

// Diagonalizes [first, b; conj(b), second].
Turn hermitian_turn(inout $R first, $T b, inout $R second) {
    $R gap = 0.5 * minus_$R(second, first);
    $R scale = normalizer(max(abs(gap), largest_part_$T(b)));
    $T coupling = b * scale;
    gap *= scale;
    $R radius = root_$R(max(gap * gap + squared(coupling), power_of_two_$R(-2 * DIGITS_$W)));
    $T tangent = coupling * quotient_$R($R(1.0), gap < 0.0 ? gap - radius : gap + radius);
    $R secant = root_$R(1.0 + squared(tangent));
    $T sine = tangent * quotient_$R($R(1.0), secant);
    $T shortfall = cast_${R}_$T(-quotient_$R(squared(tangent), secant * secant + secant));
    $R shift = real_$T(plus_inner_$T(zero_$T(), b, tangent));
    first = minus_$R(first, shift);
    second = plus_$R(second, shift);
    return Turn(shortfall, sine, -conj_$T(sine), shortfall);
}

// z - 1 without cancellation, given that |z|^2 + rest = 1.
$T less_one($T z, $R rest) {
    $R along = real_$T(z);
    $R across = imag_$T(z);
    $R shortfall = along > 0.5 ? -quotient_$R(across * across + rest, 1.0 + along) : along - 1.0;
    return add_$T(subtract_$T(z, cast_${R}_$T(along)), cast_${R}_$T(shortfall));
}

// The polar factor of M = [a, b; c, d], which is a multiple of M + sign(det M) adj(M)^H.
Turn polar_turn($T a, $T b, $T c, $T d) {
    $R scale = normalizer(max(
        max(largest_part_$T(a), largest_part_$T(b)), max(largest_part_$T(c), largest_part_$T(d))));
    a *= scale;
    b *= scale;
    c *= scale;
    d *= scale;
    $T area = minus_product_$T(multiply_$T(a, d), b, c);
    $T phase = largest_part_$T(area) > power_of_two_$R(-4 * DIGITS_$W) ? sign_$T(area) : one_$T();
    $T x = plus_inner_$T(a, d, phase);
    $T y = plus_inner_$T(c, -b, phase);
    $R inverse = quotient_$R($R(1.0), root_$R(squared(x) + squared(y)));
    x *= inverse;
    y *= inverse;
    return Turn(
        less_one(x, squared(y)),
        -multiply_$T(phase, conj_$T(y)),
        y,
        less_one(multiply_$T(phase, conj_$T(x)), squared(y)));
}

Rotation rotation_of($T a, $T b, $T c, $T d) {
#if $HERMITIAN
    $R first = real_$T(a);
    $R second = real_$T(d);
    Turn right = hermitian_turn(first, 0.5 * (b + conj_$T(c)), second);
    return Rotation(right, right, first, second);
#else
    Turn polar = polar_turn(a, b, c, d);
    $R first = real_$T(turned(a, c, conj_$T(polar.pp), conj_$T(polar.qp)));
    $R second = real_$T(turned(d, b, conj_$T(polar.qq), conj_$T(polar.pq)));
    Turn right = hermitian_turn(first, turned(b, d, conj_$T(polar.pp), conj_$T(polar.qp)), second);
    Turn left = Turn(
        right.pp + turned(polar.pp, polar.pq, right.pp, right.qp),
        right.pq + turned(polar.pq, polar.pp, right.qq, right.pq),
        right.qp + turned(polar.qp, polar.qq, right.pp, right.qp),
        right.qq + turned(polar.qq, polar.qp, right.qq, right.pq));
    return Rotation(left, right, first, second);
#endif
}
