// The start of the kernels in which a work group takes WIDTH columns or sums.
layout(local_size_x = $GROUP) in;

#define SELF int(gl_LocalInvocationID.x)

const int WIDTH = $WIDTH;

