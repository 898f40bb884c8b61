// Some bases in shared memory. Copies and patches are XORed onto zeros, so lanes may add them in
// any order.
#pragma once

#include "dense/bases/payload.cuh"

constexpr u32 TILE_BASES = 8192;
constexpr u32 WORD_BASES = 16;

// Packed bases in global memory that go to a place in the tile.
struct Copy {
    const u8* bytes;
    u32 first;  // the lowest base, counted from `bytes`
    u32 at, len;
    bool is_reverse;

    DEVICE Copy of_lane(u32 lane) const {
        const u64 address = __shfl_sync(ALL_LANES, u64(bytes), lane);
        return {reinterpret_cast<const u8*>(address), from_lane(first, lane), from_lane(at, lane),
                from_lane(len, lane), from_lane(is_reverse, lane) != 0};
    }
};

// What the stretch of `len` bases from `start` shares with `from..to`.
struct Overlap {
    u32 before, len, behind;  // bases of the stretch

    DEVICE Overlap(u32 start, u32 whole, u32 from, u32 to) {
        before = min(max(from, start) - start, whole);
        len = max(min(max(to, start) - start, whole), before) - before;
        behind = whole - before - len;
    }
};

DEVICE u32 reverse_complement(u32 bases) {
    const u32 bits = __brev(~bases);
    return (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
}

template <u32 LEN>
DEVICE void clear(u32 (&words)[LEN]) {
    uint4* vectors = reinterpret_cast<uint4*>(words);
    for (u32 i = lane_id(); i < LEN / 4; i += WARP) vectors[i] = {};
    __syncwarp();
}

struct Tile {
    // Each has a vector to spare, for reads of two words.
    alignas(16) u32 bases[TILE_BASES / WORD_BASES + 4];
    alignas(16) u32 lower[TILE_BASES / 32 + 4];  // a bit for each base

    // Fills it with `len` bases of `bytes`, from number `first` on.
    DEVICE void set(const u8* bytes, u32 first, u32 len) {
        constexpr u32 IN_FLIGHT = 8;
        const Words source(in_global(bytes), (first + len + 3) / 4);
        for (u32 own = lane_id(); own * WORD_BASES < len; own += IN_FLIGHT * WARP) {
#pragma unroll
            for (u32 i = 0; i < IN_FLIGHT; i++) {
                const u32 word = own + i * WARP;
                bases[word] = source.bits_from(2 * (first + word * WORD_BASES));
            }
        }
    }

    DEVICE void patch(u32 at, u32 change) {
        atomicXor(&bases[at / WORD_BASES], change << at % WORD_BASES * 2);
    }

    // All lanes make one copy.
    DEVICE void add(const Copy& copy) { add_words(copy, lane_id(), WARP); }

    // Each lane has a copy, which may be empty. It makes a short one alone.
    DEVICE void add_each(const Copy& own) {
        const bool is_long = own.len > 4 * WORD_BASES;
        if (own.len > 0 && !is_long) add_words(own, 0, 1);
        for (u32 lanes = lanes_with(is_long); lanes != 0; lanes &= lanes - 1) {
            add(own.of_lane(__ffs(lanes) - 1));
        }
    }

    DEVICE void change_case(u32 at) { atomicXor(&lower[at / 32], 1u << at % 32); }

    // Turns the changes of case into the case of each base.
    DEVICE void spread_case(bool starts_lower) {
        constexpr u32 EACH = TILE_BASES / 32 / WARP;
        __syncwarp();
        u32 *own = lower + EACH * lane_id(), words[EACH], flip = 0;
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            u32 word = own[i];
#pragma unroll
            for (u32 step = 1; step < 32; step *= 2) word ^= word << step;
            words[i] = word ^ flip;
            flip = i32(words[i]) >> 31;
        }
        flip = -((rank_in(lanes_with(flip != 0)) + starts_lower) % 2);
#pragma unroll
        for (u32 i = 0; i < EACH; i++) own[i] = words[i] ^ flip;
    }

    // The 16 bases from `at`, and the bits of their case.
    DEVICE u32 bases_from(u32 at) const { return bits_from(bases, 2 * at); }
    DEVICE u32 lower_from(u32 at) const { return bits_from(lower, at); }

private:
    DEVICE static u32 bits_from(const u32* words, u32 at) {
        return __funnelshift_r(words[at / 32], words[at / 32 + 1], at);
    }

    DEVICE void add_words(const Copy& copy, u32 own, u32 step) {
        constexpr u32 IN_FLIGHT = 4;
        const Words source(in_global(copy.bytes), (copy.first + copy.len + 3) / 4);
        const u32 end = copy.at + copy.len;
        for (u32 word = copy.at / WORD_BASES + own; word * WORD_BASES < end;) {
            u32 loaded[IN_FLIGHT];
#pragma unroll
            for (u32 i = 0; i < IN_FLIGHT; i++) {
                const u32 start = (word + i * step) * WORD_BASES;
                const u32 skipped = copy.is_reverse ? end - min(start + WORD_BASES, end)
                                                    : max(start, copy.at) - copy.at;
                loaded[i] = source.bits_from(2 * (copy.first + skipped));
            }
#pragma unroll
            for (u32 i = 0; i < IN_FLIGHT; i++, word += step) {
                const u32 from = max(word * WORD_BASES, copy.at);
                if (from >= end) continue;
                const u32 bits = 2 * (min((word + 1) * WORD_BASES, end) - from);
                const u32 taken = copy.is_reverse ? reverse_complement(loaded[i]) >> (32 - bits)
                                                  : loaded[i] & low_bits(bits);
                patch(from, taken);
            }
        }
    }
};
