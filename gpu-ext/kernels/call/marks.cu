// Lists the marked blocks or chunks, once each, for the decoders.

#include "call/jobs.cuh"

// A thread block of 32 warps for each selection.
extern "C" __global__ void __launch_bounds__(WARP* WARP)
    list_marks(const __grid_constant__ AllMarks all) {
    __shared__ u32 warp_totals[WARP];
    const Marks& own = all.of[blockIdx.x];
    const u32 words = own.units / 32 + 1;
    u32 listed = 0;
    for (u32 first = 0; first < words; first += blockDim.x) {
        const u32 word = first + threadIdx.x;
        u32 bits = word < words ? own.marks[word].x : 0;
        const u32 in_warp = warp_prefix_sum<u32>(__popc(bits));
        if (lane_id() == WARP - 1) warp_totals[warp_id()] = in_warp;
        __syncthreads();
        const u32 total = warp_totals[lane_id()];
        u32 slot = listed + warp_sum(lane_id() < warp_id() ? total : 0) + in_warp - __popc(bits);
        listed += warp_sum(total);
        if (word < words) own.marks[word].y = slot;
        for (; bits != 0 && slot < own.room; bits &= bits - 1)
            own.list[slot++] = 32 * word + __ffs(bits) - 1;
        __syncthreads();
    }
    for (u32 slot = listed + threadIdx.x; slot < own.room; slot += blockDim.x)
        own.list[slot] = NONE;
}
