// Turns the planes of a tile of values into those values. A warp makes each call.
#pragma once

#include "dense/planes/payload.cuh"
#include "dense/planes/vector.cuh"

// The values that a warp decodes and then writes.
constexpr u32 TILE = WARP * VECTOR_LEN;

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
