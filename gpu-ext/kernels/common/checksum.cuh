// The trailer's checksum (spec/trailer.md): a sum of terms, so threads take words in any order.
#pragma once

#include "common/bytes.cuh"

constexpr u64 KEY_STEP = 0x9E3779B97F4A7C15;

// What 8-byte word number `index` adds. A partial last word is filled up with zeros.
DEVICE u64 checksum_term(u64 index, u64 word) {
    const u64 key = (index + 1) * KEY_STEP;
    const u64 keyed = word ^ key ^ u64(u32(key)) * u32(key >> 32);
    const u32 low = u32(keyed), high = u32(keyed >> 32);
    return u64(low) * high + (u64(low) << 32 | high);
}

DEVICE u64 checksum_mix(u64 x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

// The checksum of `length` bytes whose terms add up to `sum`.
DEVICE u64 checksum_finish(u64 sum, u64 seed, u64 length) {
    return checksum_mix(sum + checksum_mix(seed * KEY_STEP + length));
}

// The terms of `input` that fall to number `thread` of so many `threads`. It is not empty, and
// starts with word number `first`.
DEVICE u64 checksum_share(Slice input, u32 thread, u32 threads, u32 first = 0) {
    const Words words(input.bytes, input.len);
    const auto word = [&](u32 i) { return u64(words[2 * i + 1]) << 32 | words[2 * i]; };
    const u32 whole = input.len / 8, rest = input.len % 8;
    u64 sum = 0;
#pragma unroll 8
    for (u32 i = thread; i < whole; i += threads) sum += checksum_term(first + i, word(i));
    if (thread > 0 || rest == 0) return sum;
    return sum + checksum_term(first + whole, word(whole) & ((u64(1) << 8 * rest) - 1));
}

// The checksum of `input`, which is not empty. Every lane makes the call.
DEVICE u64 warp_checksum(Slice input, u64 seed) {
    return checksum_finish(warp_sum(checksum_share(input, lane_id(), WARP)), seed, input.len);
}

// The sum of all threads' `terms`, in each thread of the block.
DEVICE u64 block_terms(u64 terms) {
    __shared__ u64 sums[WARP];
    const u64 own = warp_sum(terms);
    __syncthreads();
    if (lane_id() == 0) sums[warp_id()] = own;
    __syncthreads();
    return warp_sum(lane_id() < blockDim.x / WARP ? sums[lane_id()] : 0);
}

// The checksum of `input`, which is not empty, by all threads of a block.
DEVICE u64 block_checksum(Slice input, u64 seed) {
    const u64 sum = block_terms(checksum_share(input, threadIdx.x, blockDim.x));
    return checksum_finish(sum, seed, input.len);
}
