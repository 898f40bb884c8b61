// The checksum of a group, which the trailer's FIDX holds (spec/fsz.md, section 5).
#pragma once

#include "common/checksum.cuh"
#include "float/layout.cuh"
#include "float/memory.cuh"

// This thread's share of the terms of `words` 4-byte words that start at 8-byte word `first`.
template <bool ALIGNED>
DEVICE u64 sum_terms(const u8* from, u32 words, u32 first) {
    u64 sum = 0;
#pragma unroll 8
    for (u32 i = threadIdx.x; i < words / 2; i += blockDim.x) {
        const u8* const at = from + 8 * i;
        sum += checksum_term(first + i, load_word<ALIGNED>(at) | u64(load_word<ALIGNED>(at + 4))
                                                                     << 32);
    }
    if (threadIdx.x == 0 && words % 2 == 1) {
        sum += checksum_term(first + words / 2, load_word<ALIGNED>(from + 4 * (words - 1)));
    }
    return sum;
}

DEVICE u64 sum_terms(const u8* from, u32 words, u32 first) {
    return is_aligned(from, 4) ? sum_terms<true>(from, words, first)
                               : sum_terms<false>(from, words, first);
}

// The entries of the group that starts with an array's `unit`.
struct GroupEntries {
    const u8* bytes;
    u32 tiles;  // 0 if no group starts there

    DEVICE GroupEntries(const Array& array, const u8* table, u32 unit, u32 slots) {
        const u64 first = min(u64(unit) * UNIT_TILES, tiles_of(array));
        bytes = table + ENTRY_BYTES * first;
        const bool starts_group = (unit & (slots - 1)) == 0;
        tiles = starts_group ? u32(min(tiles_of(array) - first, u64(UNIT_TILES * slots))) : 0;
    }
};

// All threads of a CUDA block call this. `sums` is shared memory with a place for each warp.
DEVICE u64 group_checksum(u64 group, GroupEntries entries, const u8* records, u32 words,
                          u64* sums) {
    const u64 own =
        sum_terms(entries.bytes, 2 * entries.tiles, 0) + sum_terms(records, words, entries.tiles);
    const u64 of_warp = warp_sum(own);
    if (lane_id() == 0) sums[warp_id()] = of_warp;
    __syncthreads();
    u64 sum = 0;
    for (u32 warp = 0; warp < blockDim.x / WARP; ++warp) sum += sums[warp];
    return checksum_finish(sum, group, ENTRY_BYTES * entries.tiles + 4 * words);
}
