// Undoes a delta where the values lie.
#pragma once

#include "dense/planes/vector.cuh"

// Takes `bias` off each of `count` values, and adds the result `stride` before it. All threads of
// the block make the call.
//
// A thread runs down a column. If a row is shorter than a warp, one warp takes 32 values at a time.
template <u32 W>
DEVICE void accumulate(u8* values, u32 count, u32 stride, Value<W> bias) {
    constexpr u32 BATCH = 8;
    using Sum = Value<W == 8 ? 8 : 4>;
    const u32 row = max(stride, WARP);
    for (u32 column = threadIdx.x; column < row; column += blockDim.x) {
        Sum above = 0;
        for (u32 start = 0; start < count; start += BATCH * row) {
            Sum sums[BATCH];
#pragma unroll
            for (u32 i = 0, at = start + column; i < BATCH; i++, at += row) {
                sums[i] = at < count ? load_value<W>(values + W * at) - bias : 0;
            }
#pragma unroll
            for (u32 i = 0, at = start + column; i < BATCH; i++, at += row) {
                if (stride < WARP) {
#pragma unroll 1
                    for (u32 step = stride; step < WARP; step *= 2) {
                        const Sum before = __shfl_up_sync(ALL_LANES, sums[i], step);
                        if (column >= step) sums[i] += before;
                    }
                    above = __shfl_sync(ALL_LANES, above, WARP - stride + column % stride);
                }
                above += sums[i];
                if (at < count) store_value<W>(values + W * at, above);
            }
        }
    }
}
