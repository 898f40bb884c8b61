// Votes and exchanges between the lanes of a warp. Every lane must make each call.
#pragma once

#include "common/warp.cuh"

// Stands for no index.
constexpr u32 NONE = 0xFFFFFFFF;

DEVICE u32 lanes_below() { return (1u << lane_id()) - 1; }
DEVICE u32 lanes_up_to() { return (2u << lane_id()) - 1; }
DEVICE u32 lanes_with(bool holds) { return __ballot_sync(ALL_LANES, holds); }
DEVICE bool any_lane(bool holds) { return __any_sync(ALL_LANES, holds); }
DEVICE u32 from_lane(u32 value, u32 lane) { return __shfl_sync(ALL_LANES, value, lane); }
DEVICE u32 from_last_lane(u32 value) { return from_lane(value, WARP - 1); }
// A `value` that all lanes have. The compiler can then keep it once for the warp.
DEVICE u32 uniform(u32 value) { return from_lane(value, 0); }
// NONE for 0. From `__clz`, the compiler would take three instructions.
DEVICE u32 highest_bit(u32 value) {
    asm("bfind.u32 %0, %0;" : "+r"(value));
    return value;
}
// A mask of `count` bits, or of all if that is more than 32.
DEVICE u32 low_bits(u32 count) { return __funnelshift_lc(0xFFFFFFFF, 0, count); }
// How many of `lanes` come before this one.
DEVICE u32 rank_in(u32 lanes) { return __popc(lanes & lanes_below()); }

// An address in global memory that all lanes have. The assembler then keeps it, where it would add
// up its terms again for each access.
template <typename T>
DEVICE T* kept(T* address) {
    const u64 place = __shfl_sync(ALL_LANES, __cvta_generic_to_global(address), 0);
    return static_cast<T*>(__cvta_global_to_generic(place));
}

// The same for an object in shared memory.
template <typename T>
DEVICE T& kept_shared(T& object) {
    return *static_cast<T*>(__cvta_shared_to_generic(uniform(__cvta_generic_to_shared(&object))));
}
