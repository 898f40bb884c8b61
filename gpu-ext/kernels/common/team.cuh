// The warps of a thread block that share one job. Every thread must make each call.
#pragma once

#include "common/checksum.cuh"

template <u32 WARPS>
struct Team {
    static constexpr u32 THREADS = WARPS * WARP;

    DEVICE static u32 warp() { return WARPS == 1 ? 0 : warp_id(); }

    DEVICE static void sync() {
        if constexpr (WARPS == 1) __syncwarp();
        if constexpr (WARPS > 1) __syncthreads();
    }

    DEVICE static bool any(bool holds) {
        if constexpr (WARPS == 1) return any_lane(holds);
        return __syncthreads_or(holds);
    }

    // What `make` gives the first thread, for the whole team. It stays in shared memory, which
    // saves registers. Where it is made from scratch that another stream could change, all still
    // agree.
    template <typename Make>
    DEVICE static const auto& agree(Make make) {
        __shared__ decltype(make()) value;
        if (threadIdx.x == 0) value = make();
        sync();
        return value;
    }

    // The team must sync between two calls.
    DEVICE static u32 least(u32 value) {
        if constexpr (WARPS == 1) return warp_min(value);
        __shared__ u32 of_warps[WARPS];
        value = warp_min(value);
        if (lane_id() == 0) of_warps[warp()] = value;
        sync();
        return warp_min(of_warps[lane_id() % WARPS]);
    }

    DEVICE static u64 sum(u64 value) {
        if constexpr (WARPS == 1) return warp_sum(value);
        return block_terms(value);
    }

    DEVICE static void copy(u8* to, const u8* from, u32 len) {
        const u32 each = (len + WARPS - 1) / WARPS, first = min(each * warp(), len);
        copy_bytes(to + first, from + first, min(each, len - first));
    }
};

// A number from each warp of a team, in shared memory. The team syncs between `put` and `sums`.
template <u32 WARPS>
struct Tally {
    u32 of[WARPS];

    struct Sums {
        u32 before;  // this warp
        u32 total;
    };

    // The last lane's number counts, as after a prefix sum.
    DEVICE void put(u32 number) {
        if (lane_id() == WARP - 1) of[Team<WARPS>::warp()] = number;
    }

    DEVICE Sums sums() const {
        if constexpr (WARPS == 1) return {0, of[0]};
        const u32 own = lane_id() < WARPS ? of[lane_id()] : 0;
        return {warp_sum(lane_id() < warp_id() ? own : 0), warp_sum(own)};
    }
};
