// Coding a sequence so that every value is checked as it will decode (spec/fsz.md, 6.2).
#pragma once

#include "float/predict.cuh"
#include "float/tiles.cuh"

// Rounding to integers below Z, which are kept with BIAS added. Anything else, NaN included, gives
// an integer outside that range.
template <typename F>
struct Rounding;

// Adding 1.5 × 2^23 rounds, and leaves the integer in the low bits. That spares the conversion
// unit, which runs at an eighth of the adder's rate.
template <>
struct Rounding<float> {
    static constexpr u32 Z = 1 << 22, BIAS = 0x4B400000;
    static DEVICE u32 round(float x) { return __float_as_uint(x + 0x1.8p23f); }
    static DEVICE float difference(u32 a, u32 b) { return __uint_as_float(a) - __uint_as_float(b); }
};

template <>
struct Rounding<double> {
    static constexpr u32 Z = 1 << 29, BIAS = 0;
    static DEVICE u32 round(double x) { return __double2int_rn(x); }
    static DEVICE double difference(u32 a, u32 b) { return i32(a - b); }
};

// Codes the warp's tiles. The attempt has succeeded for a tile if its eight threads return true.
template <typename F>
DEVICE bool code_strictly(const Tiles<F>& tiles, F step, F inv, F limit, Coded<F>& coded) {
    using R = Rounding<F>;
    constexpr u32 LOWEST = R::BIAS - (R::Z - 1), SPAN = 2 * (R::Z - 1);
    Block& q = coded.q;

    const F anchor = tiles[0];
    const u32 m = R::round(anchor * inv);
    const bool is_near = m - LOWEST <= SPAN;
    coded.mu = is_near ? R::difference(m, R::BIAS) * step : anchor;

    u32 highest = 0;
    tiles.read_block([&](u32 k, F x) {
        q[k] = R::round((x - coded.mu) * inv);
        highest = max(highest, q[k] - LOWEST);
    });
    bool passes = highest <= SPAN;

    const u32 plain_origin = 2 * R::BIAS - m;
    coded.choice = choose<F>(q, plain_origin, R::BIAS, is_near);
    u32 origin = coded.choice.is_centred ? R::BIAS : plain_origin;
    coded.history = history_from_neighbour(q, origin);

    F offset = coded.choice.is_centred ? coded.mu : F(0);
    if (coded.choice.is_order2 && coded.choice.width == 0) {
        // A ramp is the same formula over 0, 1, 2, …, and its integers are not needed again.
        offset = fma(R::difference(q[0], origin), step, offset);
        step *= R::difference(q[1], q[0]);
        origin = R::BIAS;
#pragma unroll
        for (u32 k = 0; k < BLOCK_VALUES; ++k) q[k] = R::BIAS + k;
    }
    tiles.read_block([&](u32 k, F x) {
        passes &= fabs(x - fma(R::difference(q[k], origin), step, offset)) < limit;
    });
    return passes;
}

// Bit k is set if value k of this thread's block is NaN, infinite or `fill`, or if
// |value × inv| reaches `far`.
template <typename F>
DEVICE u32 find_holes(const Tiles<F>& tiles, F fill, F inv = 1, F far = INFINITY) {
    u32 holes = 0;
    tiles.read_block([&](u32 k, F x) {
        if (!(fabs(x * inv) < far) || x == fill) holes |= 1u << k;
    });
    return holes;
}
