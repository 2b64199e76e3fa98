// Brings one operand of tiled.glsl into shared memory, DEPTH terms at a time. The operand is seen as
// (index, k), where index is a row of the left operand or a column of the right one.
// Neighbouring invocations load neighbouring elements, RUN each, whichever way those lie.
const int ${NAME}_SIDE = $SIDE;
const int ${NAME}_PITCH = $SIDE + LANES; // the padding spreads a column over the banks
const int ${NAME}_RUN = $RUN;
const int ${NAME}_LOADS = $LOADS; // by one invocation

shared $T ${name}_shared[2 * DEPTH * ${NAME}_PITCH]; // two halves, each as [k][index]

int ${name}_k[${NAME}_LOADS];
int ${name}_from[${NAME}_LOADS]; // the place in the operand, at k = 0
int ${name}_to[${NAME}_LOADS];   // the place in a half
$V ${name}_loaded[${NAME}_LOADS];

// Hole: the RUN elements at a place in the operand, in the first lanes of a vector.
$load

// Hole: the place at which a matrix of the stack starts.
$matrix_start

void ${name}_aim(int local, int batch, int origin) {
    for (const int n = 0; n < ${NAME}_LOADS; n++) {
        int number = local + n * INVOCATIONS;
#if $ALONG_K
        int k = number % (DEPTH / ${NAME}_RUN) * ${NAME}_RUN;
        int index = number / (DEPTH / ${NAME}_RUN) % ${NAME}_SIDE;
        int last = $size - 1;
#else
        int index = number % (${NAME}_SIDE / ${NAME}_RUN) * ${NAME}_RUN;
        int k = number / (${NAME}_SIDE / ${NAME}_RUN) % DEPTH;
        int last = $size - ${NAME}_RUN;
#endif
        // Indices past the edge repeat the last ones; their results are never stored.
        int inside = min(origin + index, last);
        ${name}_k[n] = k;
        ${name}_from[n] = ${name}_matrix_start(batch) + inside * $stride + k * $k_stride;
        ${name}_to[n] = k * ${NAME}_PITCH + index;
        ${name}_loaded[n] = $V(0);
    }
}

// Loads the terms from `first` on into registers.
void ${name}_prefetch(int first) {
    for (const int n = 0; n < ${NAME}_LOADS; n++) {
        ${name}_loaded[n] = ${name}_load(${name}_from[n] + first * $k_stride);
    }
}

// Likewise, but only `count` of them. The others stay zero.
void ${name}_prefetch_some(int first, int count) {
    for (const int n = 0; n < ${NAME}_LOADS; n++) {
        if (${name}_k[n] < count) ${name}_loaded[n] = ${name}_load(${name}_from[n] + first * $k_stride);
    }
}

void ${name}_share(int side) {
    int start = side * DEPTH * ${NAME}_PITCH;
    int step = $ALONG_K != 0 ? ${NAME}_PITCH : 1;
    for (const int n = 0; n < ${NAME}_LOADS; n++) {
        for (const int j = 0; j < ${NAME}_RUN; j++) {
            ${name}_shared[start + ${name}_to[n] + j * step] = LANE(${name}_loaded[n], j);
        }
    }
}

// The shared elements at term k, from the index LANES * vector on.
$V ${name}_vector(int side, int k, int vector) {
    int start = ((side * DEPTH + k) * (${NAME}_PITCH / LANES) + vector) * LANES;
    $V result;
    for (const int j = 0; j < LANES; j++) LANE(result, j) = ${name}_shared[start + j];
    return result;
}
