// Where records go: sums of their sizes inside a unit, and across the units of a launch.
#pragma once

#include "float/layout.cuh"
#include "float/memory.cuh"

// Where the warps of a unit leave their sums for each other.
struct alignas(8) WarpSums {
    u32 words[TILE_BLOCKS * UNIT_WARPS];
};

// In words: where this thread's part starts in its unit's records, and their length.
struct Place {
    u32 offset;
    u32 total;
};

// Version 1's order: block 0 of all tiles, then block 1, and so on. Includes a barrier.
DEVICE Place place_by_block(u32 words, WarpSums& sums) {
    u32 column = words;
#pragma unroll
    for (u32 step = TILE_BLOCKS; step < WARP; step *= 2) {
        const u32 above = __shfl_up_sync(ALL_LANES, column, step);
        if (lane_id() >= step) column += above;
    }
    const u32 cell = block_in_tile() * UNIT_WARPS + warp_id();
    if (lane_id() >= WARP - TILE_BLOCKS) sums.words[cell] = column;
    __syncthreads();

    const uint2 pair = reinterpret_cast<const uint2*>(sums.words)[lane_id()];
    const u32 through = warp_prefix_sum(pair.x + pair.y);
    const u32 before = through - pair.y - (warp_id() % 2 ? 0 : pair.x);
    return {__shfl_sync(ALL_LANES, before, cell / 2) + column - words,
            __shfl_sync(ALL_LANES, through, WARP - 1)};
}

// Version 2's order, which is that of the threads. Includes a barrier.
DEVICE Place place_by_thread(u32 words, WarpSums& sums) {
    const u32 through = warp_prefix_sum(words);
    if (lane_id() == WARP - 1) sums.words[warp_id()] = through;
    __syncthreads();
    const u32 of_warp = lane_id() < UNIT_WARPS ? sums.words[lane_id()] : 0;
    return {warp_sum(lane_id() < warp_id() ? of_warp : 0) + through - words, warp_sum(of_warp)};
}

// A running sum across CUDA blocks in one pass (Merrill and Garland's decoupled look-back).
//
// Each link is one word, so it needs no fence: a tag above either the link's own amount or the sum
// through it. Tags rise with each round, so the links are cleared only before the first. Links
// must be handed out by ticket: then whoever is waited for is already running.
class Chain {
    static constexpr u32 TAG_AT = 56;
    // An H100 finishes about 40 units in the time of one trip to L2. A warp that looked at fewer
    // links each trip would fall ever further behind.
    static constexpr u32 WINDOWS = 4;

    volatile u64* links;
    u64 own_tag, through_tag;

public:
    DEVICE Chain(u64* links, u32 round)
        : links(global(links)),
          own_tag(u64(2 * round + 1) << TAG_AT),
          through_tag(u64(2 * round + 2) << TAG_AT) {}

    static DEVICE u64 amount(u64 link) { return link & ((1ull << TAG_AT) - 1); }

    // One thread calls this as soon as it knows the amount.
    DEVICE void announce(u32 link, u64 own) const { links[link] = own_tag | own; }

    // The announcing thread's warp then waits for the sum over the links before.
    DEVICE u64 resolve(u32 link, u64 own) const {
        u64 sum = 0;
        i32 nearest = i32(link) - 1;
        for (bool is_done = false; !is_done;) {
            u64 seen[WINDOWS];
#pragma unroll
            for (u32 w = 0; w < WINDOWS; ++w) {
                const i32 at = nearest - i32(w * WARP + lane_id());
                seen[w] = at >= 0 ? links[at] : through_tag;
            }
#pragma unroll
            for (u32 w = 0; w < WINDOWS && !is_done; ++w, nearest -= WARP) {
                const u32 sums = __ballot_sync(ALL_LANES, seen[w] >= through_tag);
                const u32 needed = sums ^ (sums - 1);
                if (__ballot_sync(ALL_LANES, seen[w] < own_tag) & needed) {
                    __nanosleep(20);
                    break;
                }
                if (needed >> lane_id() & 1) sum += amount(seen[w]);
                is_done = sums != 0;
            }
        }
        sum = warp_sum(sum);
        if (lane_id() == 0) links[link] = through_tag | (sum + own);
        return sum;
    }
};
