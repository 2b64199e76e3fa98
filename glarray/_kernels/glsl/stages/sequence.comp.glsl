// Runs a record at a time. The first vector of params has their number in its third word.
uniform uvec4 params[$VECTORS];
layout(std430, binding = 0) coherent buffer memory_block { uint data[]; } memory[$BUFFERS];

int member_params;  // where the current record's parameters start
int member_group;
uvec2 member_ports; // the binding of each of its ports, in four bits

int member_buffer(int port) {
    return int((port < 8 ? member_ports.x : member_ports.y) >> (port & 7) * 4 & 15u);
}

$members

layout(local_size_x = $INVOCATIONS) in;
void main() {
    int record = 1;
    for (uint left = params[0].z; left != 0u; left--) {
        uvec4 header = params[record]; // kind, work groups and length, ports
        member_params = record + 1;
        member_ports = header.zw;
        for (member_group = 0; member_group < int(header.y & 255u); member_group++) {
            switch (header.x) {
$cases
            }
        }
        record += 1 + int(header.y >> 8);
        groupMemoryBarrier();
        barrier();
    }
}
