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

// Hides what the compiler knows of `value`, where it would use that to choose slower instructions.
DEVICE u32 opaque(u32 value) {
    asm("" : "+r"(value));
    return value;
}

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

// A shuffle also tells whether there is a lane below, which saves the comparisons.
DEVICE u32 warp_prefix_sum(u32 value) {
#pragma unroll
    for (u32 step = 1; step < WARP; step *= 2) {
        asm volatile(
            "{ .reg .u32 below; .reg .pred exists;"
            " shfl.sync.up.b32 below|exists, %0, %1, 0, -1;"
            " @exists add.u32 %0, %0, below; }"
            : "+r"(value)
            : "r"(step));
    }
    return value;
}

// The values of all lanes joined into one, in each of them.
template <typename T, typename Join>
DEVICE T warp_fold(T value, Join join) {
#pragma unroll
    for (u32 step = WARP / 2; step > 0; step /= 2) {
        value = join(value, __shfl_xor_sync(ALL_LANES, value, step));
    }
    return value;
}

template <typename T>
DEVICE T warp_sum(T value) {
    return warp_fold(value, [](T a, T b) { return a + b; });
}

// The bits that any lane has set, and the least value, in each lane.
#if __CUDA_ARCH__ >= 800
DEVICE u32 warp_or(u32 bits) { return __reduce_or_sync(ALL_LANES, bits); }
DEVICE u32 warp_min(u32 value) { return __reduce_min_sync(ALL_LANES, value); }
DEVICE u32 warp_sum(u32 value) { return __reduce_add_sync(ALL_LANES, value); }
#else
DEVICE u32 warp_or(u32 bits) {
    return warp_fold(bits, [](u32 a, u32 b) { return a | b; });
}
DEVICE u32 warp_min(u32 value) {
    return warp_fold(value, [](u32 a, u32 b) { return min(a, b); });
}
#endif
