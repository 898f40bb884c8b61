// Finds the extremes of those values of an array that lie in a window.

#include "dense/field/encode/source.cuh"

namespace {

DEVICE void merge(Extremes& into, const Extremes& more) {
    into.min = more.min < into.min ? more.min : into.min;
    into.max = more.max > into.max ? more.max : into.max;
    into.least = more.least < into.least ? more.least : into.least;
}

DEVICE Extremes merge_lanes(Extremes own) {
    for (u32 step = WARP / 2; step > 0; step /= 2) {
        const auto other = [&](f64 value) { return __shfl_xor_sync(ALL_LANES, value, step); };
        merge(own, {other(own.min), other(own.max), other(own.least)});
    }
    return own;
}

template <FloatType TYPE>
DEVICE void scan(const u8* values, u64 count, const Window& window, Extremes& own) {
    constexpr u32 AHEAD = 8;
    const u64 stride = u64(gridDim.x) * RANGE_THREADS * AHEAD;
    for (u64 at = u64(blockIdx.x) * RANGE_THREADS * AHEAD + threadIdx.x; at < count; at += stride) {
        u64 bits[AHEAD];
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) {
            const u32 step = i * RANGE_THREADS;
            bits[i] =
                load_aligned(values + (at + (step < count - at ? step : 0)) * size_of(TYPE), TYPE);
        }
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) {
            const f64 value = widen(TYPE, bits[i]);
            if (holds(window, value)) merge(own, {value, value, fabs(value)});
        }
    }
}

}  // namespace

// Each thread block writes what it has found to its place in `found`.
extern "C" __global__ void __launch_bounds__(RANGE_THREADS)
    find_extremes(const u8* values, u64 count, Window window, Extremes* found, FloatType element) {
    const f64 infinity = __longlong_as_double(u64(0x7FF) << 52);
    Extremes own{infinity, -infinity, infinity};
    if (element == F16) scan<F16>(values, count, window, own);
    if (element == BF16) scan<BF16>(values, count, window, own);
    if (element == F32) scan<F32>(values, count, window, own);
    if (element == F64) scan<F64>(values, count, window, own);

    __shared__ Extremes warps[RANGE_THREADS / WARP];
    own = merge_lanes(own);
    if (lane_id() == 0) warps[warp_id()] = own;
    __syncthreads();
    own = merge_lanes(warps[lane_id() % (RANGE_THREADS / WARP)]);
    if (threadIdx.x == 0) found[blockIdx.x] = own;
}
