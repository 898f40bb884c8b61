// Names of numbers, and sums across the 32 lanes of a warp. Every lane must make each call.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i8 = signed char;
using i32 = int;
using i64 = long long;
using f64 = double;

#define DEVICE __device__ __forceinline__

constexpr u32 WARP = 32;
constexpr u32 ALL_LANES = 0xFFFFFFFF;

DEVICE u32 lane_id() { return threadIdx.x % WARP; }
DEVICE u32 warp_id() { return threadIdx.x / WARP; }

// The sum over this lane and those below it.
template <typename T>
DEVICE T warp_prefix_sum(T value) {
#pragma unroll
    for (u32 step = 1; step < WARP; step *= 2) {
        const T below = __shfl_up_sync(ALL_LANES, value, step);
        if (lane_id() >= step) value += below;
    }
    return value;
}

// The sum over all lanes, in each of them.
template <typename T>
DEVICE T warp_sum(T value) {
#pragma unroll
    for (u32 step = WARP / 2; step > 0; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
}

// The bits that any lane has set, in each of them.
DEVICE u32 warp_or(u32 bits) {
#pragma unroll
    for (u32 step = WARP / 2; step > 0; step /= 2) bits |= __shfl_xor_sync(ALL_LANES, bits, step);
    return bits;
}

#if __CUDA_ARCH__ >= 800
DEVICE u32 warp_sum(u32 value) { return __reduce_add_sync(ALL_LANES, value); }
#endif
