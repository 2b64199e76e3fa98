// Roots of unity for the Fourier transforms.

// exp(-2 pi i count / period), for 0 <= count <= period. Whole quadrants are taken off in integers,
// whose wrapping cancels, so the error does not grow with the angle.
$complex unit_root_$C(int count, int period) {
    int quadrant = int(4.0 * float(count) / float(period) + 0.5);
    int rest = int(uint(quadrant) * uint(period) - 4u * uint(count));
    $complex part = pair_divide_$F($complex($real(rest), 0.0), $complex($real(period), 0.0));
    return reduced_cis_$F(pair_multiply_$F(part, HALF_PI_$W), (4 - quadrant) & 3);
}

// z * root, which the compiler is free to fuse.
$complex turned_$C($complex z, $complex root) {
    return $complex(z.x * root.x - z.y * root.y, z.x * root.y + z.y * root.x);
}

// (z + w*) + i root (z - w*). With entries k and n/2 - k, it leads from the spectrum of n real
// samples to that of the same samples taken in pairs, and with the root negated it leads back.
$complex untangled_$C($complex z, $complex w, $complex root) {
    $complex odd = turned_$C($complex(z.x - w.x, z.y + w.y), root);
    return $complex((z.x + w.x) - odd.y, (z.y - w.y) + odd.x);
}
