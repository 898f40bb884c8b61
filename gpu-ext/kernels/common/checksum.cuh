// The trailer's checksum (spec/trailer.md): a sum of terms, so threads take words in any order.
#pragma once

#include "common/warp.cuh"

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
