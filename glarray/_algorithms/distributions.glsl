// Draws by rejection. An element has one counter, and its attempts differ in their keys.
// Each test is written in distances from the mode, so that nothing cancels at any parameter.

uvec4 attempt_block(uvec4 counter, uvec2 key, int attempt) {
    return philox(counter, key ^ uvec2(uint(attempt), 0u));
}

// The sum of (-t)^k / (k + first) over k, for |t| < 0.1: what is left of log1p's series.
$real log_series_tail_$F($real t, float first) {
    float x = -float(t);
    vec4 near = 1.0 / (first + vec4(0, 1, 2, 3)), far = 1.0 / (first + vec4(4, 5, 6, 7));
    vec4 powers = vec4(1.0, x, x * x, x * x * x);
    return $real(dot(near + far * (powers.z * powers.z), powers));
}

// Marsaglia and Tsang, for a shape of at least 1. `offset` is the shape less 1/3.
$real draw_gamma_$F(uvec4 counter, uvec2 key, int attempts, $real offset, $real spread) {
    for (int attempt = 0; attempt < attempts; attempt++) {
        $real t = spread * draw_normal_$F(attempt_block(counter, key, 2 * attempt));
        $real square = t * t, chance;
        if (abs(t) < 0.1) {
            chance = -(offset * square) * square * log_series_tail_$F(t, 4.0);
        } else {
            chance = offset * (log1p_$F(t) - t + square * (0.5 - t * (1.0 / 3.0)));
        }
        $real level = draw_exponential_$F(attempt_block(counter, key, 2 * attempt + 1));
        if (t > -1.0 && 3.0 * chance >= -level) return offset * (1.0 + t) * (1.0 + t) * (1.0 + t);
    }
    return offset;
}

// What Stirling's formula leaves out of log gamma(x), for a whole x from 1 on.
float stirling_error(float x) {
    if (x < 3.5) return x < 1.5 ? 0.08106147 : x < 2.5 ? 0.04134070 : 0.02767793;
    float inverse = 1.0 / x, square = inverse * inverse;
    return inverse * (1.0 / 12.0 - square * (1.0 / 360.0 - square * (1.0 / 1260.0)));
}

// log(gamma(x + step) / gamma(x) / x^step)
$real factorial_excess_$F($real x, $real step) {
    $real t = divide_$F(step, x), growth = log1p_$F(t), excess;
    if (abs(t) < 0.1) {
        excess = step * t * (1.0 - (1.0 + t) * log_series_tail_$F(t, 2.0));
    } else {
        excess = (x + step) * growth - step;
    }
    return excess - 0.5 * growth + $real(stirling_error(float(x + step)) - stirling_error(float(x)));
}

// Stadlober's ratio of uniforms, for a count whose chance is a power over up to four factorials.
// It gives the distance from the mode. There the factorials' arguments, plus 1, are `first` to
// `fourth`, and the middle two fall as the count rises.
$real draw_step_$F(
    uvec4 counter, uvec2 key, int attempts, int factorials, $real slope, $real centre, $real reach,
    $real first, $real second, $real third, $real fourth
) {
    for (int attempt = 0; attempt < attempts; attempt++) {
        uvec4 block = attempt_block(counter, key, attempt);
        $real height = fine_fraction_$F(block.zw);
        $real step = floor(centre + divide_$F(reach * signed_fraction_$F(block.xy), height));
        $real chance = step * slope;
        bool possible = true;
        for (int k = 0; k < factorials && possible; k++) {
            $real x = k == 0 ? first : k == 1 ? second : k == 2 ? third : fourth;
            $real own = k == 1 || k == 2 ? -step : step;
            possible = own > -x;
            if (possible) chance -= factorial_excess_$F(x, own);
        }
        if (possible && chance >= 2.0 * log_$F(height)) return step;
    }
    return $real(0.0);
}

// Wood's form of the wrapped Cauchy envelope. It gives tan(angle / 2) / sqrt(squeeze).
$real draw_von_mises_$F(uvec4 counter, uvec2 key, int attempts, $real squeeze) {
    for (int attempt = 0; attempt < attempts; attempt++) {
        uvec4 block = attempt_block(counter, key, attempt);
        $complex turn = sincospi_$F(0.5 * signed_fraction_$F(block.xy));
        $real y = divide_$F(0.5 + 0.5 * squeeze, turn.y * turn.y + squeeze * turn.x * turn.x);
        if (y * exp_$F(1.0 - y) >= fine_fraction_$F(block.zw)) return divide_$F(turn.x, turn.y);
    }
    return $real(0.0);
}

// Devroye's, from a Pareto envelope that ends where the integers do. `decay` is the exponent less
// 1, `mass` the envelope's, and `bound` is 1 - 2^-decay.
$real draw_zipf_$F(uvec4 counter, uvec2 key, int attempts, $real decay, $real mass, $real bound) {
    for (int attempt = 0; attempt < attempts; attempt++) {
        uvec4 block = attempt_block(counter, key, attempt);
        $real left = log1p_$F(-mass * leading_fraction_$F(block.xy));
        $real x = floor(exp_$F(-divide_$F(left, decay)));
        $real share = -expm1_$F(-decay * log1p_$F(reciprocal_$F(x)));
        if (leading_fraction_$F(block.zw) * x * share <= bound) return x;
    }
    return $real(1.0);
}
