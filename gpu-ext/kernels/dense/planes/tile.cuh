// Turns the planes of a tile of values into those values. A warp makes each call.
#pragma once

#include "common/cache.cuh"
#include "common/checksum.cuh"
#include "dense/planes/payload.cuh"
#include "dense/planes/vector.cuh"

// The values that a warp decodes and then writes.
constexpr u32 TILE = WARP * VECTOR_LEN;

// This lane's checksum terms of a tile of a raw plane, which starts `at` this place in the `record`.
// The tile's words begin with the one that holds its first byte. Sixteen more bytes must follow them.
DEVICE u64 tile_terms(const u8* record, u32 at) {
    const u32 word = at / 8 + 2 * lane_id();
    const uint4 all = Straddle::load(record + 8 * word).from(misalignment(record + 8 * word, 16));
    return checksum_term(word, u64(all.y) << 32 | all.x) +
           checksum_term(word + 1, u64(all.w) << 32 | all.z);
}

// The raw planes of a block of floats whose exponents alone are coded. Weights are such blocks.
template <u32 W>
struct Mantissas {
    static constexpr u32 VALUES = Vector<W>::VALUES;

    const u8* record;
    u32 places[W - 1];

    DEVICE static bool suit(const Payload& payload) {
        constexpr u32 TOP = 1 << (W - 1);
        return payload.width == W && payload.transform.is_rotated && payload.coded == TOP &&
               payload.raw == TOP - 1;
    }

    DEVICE Mantissas(const Payload& payload, const u8* record) : record(record) {
#pragma unroll
        for (u32 p = 0; p < W - 1; p++) places[p] = payload.planes[p].at;
    }

    DEVICE void prefetch(u32 start) const {
#ifndef NO_PREFETCH
#pragma unroll
        for (const u32 at : places) ::prefetch(record + (at + start + VECTOR_LEN * lane_id()));
#endif
    }

    DEVICE u64 terms(u32 start) const {
        u64 sum = 0;
#pragma unroll
        for (const u32 at : places) sum += tile_terms(record, at + start);
        return sum;
    }

    // Writes the whole tile at `start` to `out`, which is aligned to 8.
    DEVICE void write(const u8* exponents, u32 start, u8* out) const {
        Vector<W> vectors[W];
#pragma unroll
        for (u32 p = 0; p < W - 1; p++) {
            // The coded plane follows, so no load passes the record's end.
            const u8* own = record + (places[p] + start + VALUES * lane_id());
            const u32 skew = misalignment(own, 4);
            const u32* words = reinterpret_cast<const u32*>(own - skew);
#pragma unroll
            for (u32 i = 0; i < W; i++, words += VALUES * WARP / 4) {
                vectors[i].set_plane(p, [&](u32 j) { return __funnelshift_r(words[j], words[j + 1], 8 * skew); });
            }
        }
        const auto* tops = reinterpret_cast<const Value<VALUES>*>(exponents) + lane_id();
        out += W * start + VECTOR_LEN * lane_id();
#pragma unroll
        for (u32 i = 0; i < W; i++, out += TILE) {
            const Value<VALUES> top = tops[i * WARP];
            vectors[i].set_plane(W - 1, [&](u32 j) { return u32(u64(top) >> 32 * j); });
            vectors[i].join();
            vectors[i].unrotate();
            const auto [a, b, c, d] = vectors[i].words;
            if (misalignment(out, 16) == 0) {
                *reinterpret_cast<uint4*>(out) = make_uint4(a, b, c, d);
            } else {
                reinterpret_cast<uint2*>(out)[0] = make_uint2(a, b);
                reinterpret_cast<uint2*>(out)[1] = make_uint2(c, d);
            }
        }
    }
};

// One of the passes over the values of any block.
struct Pass {
    const Payload& payload;
    const u8* record;
    u8* out;
    u32 coded;  // the bit of the plane that it decodes, if any
    bool is_first, is_last;

    // Writes the `len` values from `start` on. `decoded` has their bytes of the coded plane.
    template <u32 W>
    DEVICE void write(const u8* decoded, u32 start, u32 len) const {
        constexpr u32 VALUES = Vector<W>::VALUES;
#pragma unroll 1
        for (u32 i = VALUES * lane_id(); i < len; i += VALUES * WARP) {
            Vector<W> vector;
#pragma unroll
            for (u32 p = 0; p < W; p++) {
                const u8* plane = record + payload.planes[p].at;
                if (coded >> p & 1) {
                    const u32* words = reinterpret_cast<const u32*>(decoded) + i / 4;
                    vector.set_plane(p, [&](u32 j) { return words[j] >> 8 * (i % 4); });
                } else if (is_first && payload.raw >> p & 1) {
                    const Words words(plane + start + i, len - i);
                    vector.set_plane(p, [&](u32 j) { return words[j]; });
                } else if (is_first && !(payload.coded >> p & 1)) {
                    vector.set_plane(p, [&](u32) { return *plane * 0x01010101u; });
                }
            }
            vector.join();
            u8* place = out + W * (start + i);
            if (!is_first) {
                const auto earlier = Vector<W>::load(place, W * (len - i));
#pragma unroll
                for (u32 j = 0; j < 4; j++) vector.words[j] |= earlier.words[j];
            }
            if (is_last && payload.transform.is_rotated) vector.unrotate();
            vector.store(place, W * (len - i));
        }
    }
};
