// XXH64, which zstd frames carry, and the parts of it that XXH3 shares.
#pragma once

#include "common/bytes.cuh"

constexpr u64 PRIME64_1 = 0x9E3779B185EBCA87, PRIME64_2 = 0xC2B2AE3D27D4EB4F;
constexpr u64 PRIME64_3 = 0x165667B19E3779F9, PRIME64_4 = 0x85EBCA77C2B2AE63;
constexpr u64 PRIME64_5 = 0x27D4EB2F165667C5;

DEVICE u64 rotate_left(u64 value, u32 count) { return value << count | value >> (64 - count); }

DEVICE u64 xxh64_avalanche(u64 hash) {
    hash = (hash ^ hash >> 33) * PRIME64_2;
    hash = (hash ^ hash >> 29) * PRIME64_3;
    return hash ^ hash >> 32;
}

DEVICE u64 xxh64_round(u64 sum, u64 word) {
    return rotate_left(sum + word * PRIME64_2, 31) * PRIME64_1;
}

// The hash with seed 0 of bytes that are aligned to 8. Lane i keeps accumulator i % 4.
DEVICE u64 xxh64(const u8* bytes, u32 len) {
    const u64* words = reinterpret_cast<const u64*>(bytes);
    u64 hash = PRIME64_5;
    if (len >= 32) {
        const u32 own = lane_id() % 4;
        u64 sum = own == 0   ? PRIME64_1 + PRIME64_2
                  : own == 1 ? PRIME64_2
                  : own == 2 ? 0
                             : 0 - PRIME64_1;
#pragma unroll 8
        for (u32 stripe = 0; stripe < len / 32; stripe++)
            sum = xxh64_round(sum, words[4 * stripe + own]);
        const auto sum_of = [&](u32 lane) { return __shfl_sync(ALL_LANES, sum, lane); };
        hash = 0;
        for (u32 i = 0; i < 4; i++) hash += rotate_left(sum_of(i), 0x120C0701 >> 8 * i & 0xFF);
        for (u32 i = 0; i < 4; i++)
            hash = (hash ^ xxh64_round(0, sum_of(i))) * PRIME64_1 + PRIME64_4;
    }
    hash += len;
    u32 at = len / 32 * 32;
    for (; at + 8 <= len; at += 8) {
        hash = rotate_left(hash ^ xxh64_round(0, words[at / 8]), 27) * PRIME64_1 + PRIME64_4;
    }
    for (; at + 4 <= len; at += 4) {
        hash = rotate_left(hash ^ load_le(bytes + at) * PRIME64_1, 23) * PRIME64_2 + PRIME64_3;
    }
    for (; at < len; at++) hash = rotate_left(hash ^ bytes[at] * PRIME64_5, 11) * PRIME64_1;
    return xxh64_avalanche(hash);
}
