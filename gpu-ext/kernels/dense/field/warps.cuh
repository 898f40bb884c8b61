// The kernels in which a warp has a tile. They run one thread block on each multiprocessor.
#pragma once

#include "common/lanes.cuh"

// Copies `len` bytes of tables, a multiple of 16, to shared memory.
DEVICE void stage_tables(const u8* tables, u32 len, void* staged) {
    for (u32 i = threadIdx.x; i < len / 16; i += blockDim.x) {
        static_cast<uint4*>(staged)[i] = reinterpret_cast<const uint4*>(tables)[i];
    }
}

// Deals `count` jobs to the thread blocks in turn. In each, the next free warp calls `run(job)`.
// It starts with a barrier.
template <typename Run>
DEVICE void share_jobs(u32 count, Run run) {
    __shared__ u32 taken;
    if (threadIdx.x == 0) taken = 0;
    __syncthreads();
    for (;;) {
        const u32 turn = from_lane(lane_id() == 0 ? atomicAdd(&taken, 1) : 0, 0);
        const u32 job = blockIdx.x + turn * gridDim.x;
        if (job >= count) return;
        run(job);
    }
}
