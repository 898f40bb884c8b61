// The kernel of the `bases` kind.
// ptx: 75 90

#include "dense/bases/text.cuh"

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    write_bases(const Blocks blocks, const Windows windows, const Sources sources,
                const Checks checks, u32 part_len, Status* status) {
    write_part<Literals>(blocks, windows, sources, checks, part_len, status);
}
