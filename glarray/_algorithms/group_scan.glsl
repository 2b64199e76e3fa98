// A work group of 256 invocations in 8 teams of 32. Where the teams are the hardware's subgroups
// they use its instructions. Some drivers choose the subgroup size for each shader, so that is
// checked here and not by the host.
#pragma optionNV(unroll all)

layout(local_size_x = 256) in;

const int THREADS = 256;
const int TEAMS = 8;

shared int partial_sums[THREADS + 16];

int thread_number() {
#if SUBGROUP_SIZE == 32
    if (gl_NumSubgroups == 8u) return int(gl_SubgroupID * 32u + gl_SubgroupInvocationID);
#endif
    return int(gl_LocalInvocationIndex);
}

// The sum of `value` over the invocations before this one. All of them must call it.
int sum_before(int thread, int value) {
    int sum = 0;
#if SUBGROUP_SIZE == 32
    if (gl_NumSubgroups == 8u) {
        sum = subgroupExclusiveAdd(value);
        if ((thread & 31) == 31) partial_sums[thread >> 5] = sum + value;
        barrier();
        for (int team = 0; team < TEAMS - 1; team++) {
            sum += team < thread >> 5 ? partial_sums[team] : 0;
        }
        barrier();
    } else
#endif
    {
        partial_sums[thread] = value;
        barrier();
        for (int other = thread & ~15; other < thread; other++) sum += partial_sums[other];
        if ((thread & 15) == 15) partial_sums[THREADS + (thread >> 4)] = sum + value;
        barrier();
        for (int run = 0; run < thread >> 4; run++) sum += partial_sums[THREADS + run];
    }
    return sum;
}
