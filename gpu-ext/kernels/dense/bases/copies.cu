// The kernel of the `copies` kind. Its steps need more registers than the other kernels get.

#include "dense/bases/text.cuh"

extern "C" __global__ void __launch_bounds__(WARP, 16)
    write_copies(const Blocks blocks, const Windows windows,
                 const __grid_constant__ Sources sources, const Checks checks, u32 part_len,
                 Status* status) {
    write_part<Script>(blocks, windows, sources, checks, part_len, status);
}
