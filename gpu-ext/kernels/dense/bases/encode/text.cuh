// The text of a block, which a warp reads 32 bytes a lane, and what is found in those at once.
#pragma once

#include "entropy/list.cuh"

constexpr u32 CHUNK_LEN = 32;
constexpr u32 EACH_BYTE = 0x01010101;

// The masks have a bit for each byte.
struct Chunk {
    uint4 low, high;

    // Bit `BIT` of each byte of what `of` makes of each word.
    template <u32 BIT, typename Of>
    DEVICE u32 mask(Of of) const {
        const u32 words[] = {high.w, high.z, high.y, high.x, low.w, low.z, low.y, low.x};
        u32 all = 0;
#pragma unroll
        for (u32 word : words) {
            all = __funnelshift_l((of(word) & EACH_BYTE << BIT) * (0x10204080 >> BIT), all, 4);
        }
        return all;
    }

    DEVICE u32 alphabetic() const {
        return mask<7>([](u32 word) {
            const u32 upper = word & 0x5F * EACH_BYTE;
            const u32 from_a = upper + (0x80 - 'A') * EACH_BYTE;
            return from_a & ~(upper + (0x7F - 'Z') * EACH_BYTE) & ~word;
        });
    }

    // The bytes that are none of `ACGTacgt`. Bits 1 and 2 tell those apart, and bit 5 is their
    // case. In the others, only T differs from A.
    DEVICE u32 non_bases() const {
        return mask<7>([](u32 word) {
            const u32 is_t = word >> 2 & ~(word >> 1) & EACH_BYTE;
            const u32 wrong = word & 0x59 * EACH_BYTE ^ 0x41 * EACH_BYTE + 0x0F * is_t;
            return wrong + 0x7F * EACH_BYTE | word;
        });
    }

    DEVICE bool has_lower_case() const {
        return (low.x | low.y | low.z | low.w | high.x | high.y | high.z | high.w) & 0x20202020;
    }

    DEVICE u32 lower_case() const {
        return mask<5>([](u32 word) { return word; });
    }

    // Two bits for each byte, which are its code if it is a base.
    DEVICE u64 codes() const { return u64(codes_of(high)) << 32 | codes_of(low); }

private:
    DEVICE static u32 codes_of(uint4 vector) {
        const u32 words[] = {vector.w, vector.z, vector.y, vector.x};
        u32 all = 0;
#pragma unroll
        for (u32 word : words) {
            all = __funnelshift_l(((word >> 1 ^ word >> 2) & 3 * EACH_BYTE) * 0x01041040, all, 8);
        }
        return all;
    }
};

// The bits of the chunk at `at` for the bytes before `end`.
DEVICE u32 bytes_before(u32 end, i32 at) { return low_bits(max(i32(end) - at, 0)); }

// Where the first byte lies that is `marked` in the lanes' chunks, which are at `at`, or NONE.
DEVICE u32 first_marked(u32 marked, i32 at) {
    const u32 lanes = lanes_with(marked != 0);
    return lanes == 0 ? NONE : from_lane(at + __ffs(marked) - 1, __ffs(lanes) - 1);
}

DEVICE bool is_line_end(u32 byte) { return byte == '\n' || byte == '\r'; }

// All that lies outside it reads as 0.
struct Text {
    const u8* bytes;
    u32 len;

    DEVICE u32 operator[](u32 at) const { return at < len ? __ldg(bytes + at) : 0; }

    // Where this lane's chunk lies, among aligned ones of which the first has byte `start`.
    DEVICE i32 chunk_from(u32 start) const {
        return start - misalignment(bytes + start, 16) + CHUNK_LEN * lane_id();
    }

    DEVICE Chunk chunk(i32 at) const {
        if (at >= 0 && at + CHUNK_LEN <= len) {
            const uint4* vectors = reinterpret_cast<const uint4*>(bytes + at);
            return {__ldg(vectors), __ldg(vectors + 1)};
        }
        u32 w[9] = {};
#pragma unroll 1
        for (u32 i = 0; i < CHUNK_LEN && at < i32(len); i++) {
            w[8] = (*this)[at + i];
#pragma unroll
            for (u32 j = 0; j < 8; j++) w[j] = __funnelshift_r(w[j], w[j + 1], 8);
        }
        return {{w[0], w[1], w[2], w[3]}, {w[4], w[5], w[6], w[7]}};
    }

    // The first byte from `start` on that is not alphabetic.
    DEVICE u32 end_of_letters(u32 start) const {
        u32 end = NONE;
#pragma unroll 1
        for (i32 at = chunk_from(start); end == NONE; at += CHUNK_LEN * WARP) {
            end = first_marked(~chunk(at).alphabetic() & ~bytes_before(start, at), at);
        }
        return end;
    }

    // The first byte from `start` on that `matches`, or else `end`. It is quick only if that is
    // near.
    template <typename Test>
    DEVICE u32 find(u32 start, u32 end, Test matches) const {
        u32 found = NONE;
#pragma unroll 1
        for (u32 at = start + lane_id(); found == NONE; at += WARP) {
            found = first_marked(at >= end || matches((*this)[at]), at);
        }
        return found;
    }
};
