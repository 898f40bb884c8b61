// The fast path for floats whose exponents alone are coded, as those of a model's weights are.
#pragma once

#include "common/checksum.cuh"
#include "dense/planes/payload.cuh"
#include "dense/planes/vector.cuh"

// The values that a warp writes at a time. Each lane has eight in a row.
constexpr u32 ROW = 8 * WARP;

DEVICE bool is_weights(const Payload& payload, const u8* out) {
    const u32 top = 1 << (payload.width - 1);
    return (payload.width == 2 || payload.width == 4) && payload.transform.is_rotated &&
           payload.coded == top && payload.raw == top - 1 && payload.count % ROW == 0 &&
           misalignment(out, 8) == 0;
}

// The first of the record's 8-byte words that `Mantissas` sums for the plane `at` this place. It
// sums as many bytes as the plane has.
DEVICE u32 first_summed_word(const u8* record, u32 at) {
    return (at + misalignment(record, 8)) / 8;
}

// A warp's way through the raw planes. Two aligned words hold a lane's bytes of a plane and also a
// word of the record, so one load serves the values and the checksum.
template <u32 W>
class Mantissas {
    const u8* record;
    u32 places[W - 1];
    uint2 loaded[W - 1][2];

    // The eight bytes from this one on, of the sixteen that were loaded.
    DEVICE uint2 bytes_from(u32 plane, u32 skew) const {
        const auto [low, high] = loaded[plane];
        const u32 a = skew & 4 ? low.y : low.x, b = skew & 4 ? high.x : low.y,
                  c = skew & 4 ? high.y : high.x;
        return make_uint2(__funnelshift_r(a, b, 8 * skew), __funnelshift_r(b, c, 8 * skew));
    }

public:
    // From value `start` on.
    DEVICE Mantissas(const Payload& payload, const u8* record, u32 start) : record(record) {
#pragma unroll
        for (u32 p = 0; p < W - 1; p++) {
            places[p] = misalignment(record, 8) + payload.planes[p].at + start + 8 * lane_id();
        }
    }

    // Starts the loads for a row. The coded plane follows, so none passes the record's end.
    DEVICE void load() {
#pragma unroll
        for (u32 p = 0; p < W - 1; p++) {
            const uint2* words = reinterpret_cast<const uint2*>(record - misalignment(record, 8));
            loaded[p][0] = __ldg(words + places[p] / 8),
            loaded[p][1] = __ldg(words + places[p] / 8 + 1);
        }
    }

    // Writes this lane's values of that row to `out`, and returns its checksum terms.
    DEVICE u64 write(uint2 exponents, u8* out) {
        uint2 planes[W];
        u64 terms = 0;
#pragma unroll
        for (u32 p = 0; p < W - 1; p++) {
            const uint2 word = bytes_from(p, u32(u64(record)));
            terms += checksum_term(places[p] / 8, u64(word.y) << 32 | word.x);
            planes[p] = bytes_from(p, places[p]);
            places[p] += ROW;
        }
        planes[W - 1] = exponents;
#pragma unroll
        for (u32 i = 0; i < W / 2; i++) {
            Vector<W> vector;
#pragma unroll
            for (u32 p = 0; p < W; p++) {
                vector.set_plane(p, [&](u32 j) { return i + j == 0 ? planes[p].x : planes[p].y; });
            }
            vector.join();
            vector.unrotate();
            vector.store_words(out + i * VECTOR_LEN);
        }
        return terms;
    }
};
