// The encoder that writes what FSZ writes (spec/fsz.md, section 7).
// ptx: 75 80

#include "float/encode.cuh"

// The card's conversions saturate, and give for NaN just what the format asks.
DEVICE u32 quantise(float y) { return u32(__float2int_rz(y + 0.5f)) - !(y >= -0.5f); }
DEVICE u32 quantise(double y) { return __double2int_rn(y); }

// The tile's sum in the format's order, from each block's eight sums of four.
template <typename F>
DEVICE F sum_in_order(const F (&fours)[BLOCK_VALUES / 4]) {
    F sum = 0;
#pragma unroll
    for (u32 block = 0; block < TILE_BLOCKS; ++block) {
#pragma unroll
        for (const F four : fours) sum += four;
        sum = from_block(sum, block);
    }
    return sum;
}

// What a decoder holds before this block. It differs from the true values only where a block of
// width 0 has dropped a residual of −2^31.
DEVICE History decoders_history(const Block& q, Choice choice, u32 origin) {
    const u32 coded_before = tile_ballot(choice.width > 0) & low_bits(block_in_tile());
    const u32 blocks_through = 32 - __clz(coded_before);
    const u32 last = from_block(q[BLOCK_VALUES - 1], blocks_through - 1);
    const u32 slope = last - from_block(q[BLOCK_VALUES - 2], blocks_through - 1);
    if (coded_before == 0) return {origin, origin};
    const u32 skipped = choice.is_order2 ? (block_in_tile() - blocks_through) * BLOCK_VALUES : 0;
    return {last + skipped * slope, last + (skipped - 1) * slope};
}

template <typename F>
struct CompatibleCoder : V1Coder<F> {
    static constexpr Padding PADDING = Padding::ZERO;

    DEVICE void code(const Task<F>& task, const Tiles<F>& tiles) {
        Coded<F>& coded = this->coded;
        const F inv = task.inv();
        F fours[BLOCK_VALUES / 4] = {};
        tiles.read_block([&](u32 k, F x) {
            coded.q[k] = quantise(x * inv);
            fours[k / 4] = k % 4 == 0 ? x : fours[k / 4] + x;
        });
        const u32 m = quantise(sum_in_order(fours) * F(1.0 / TILE_VALUES) * inv);
        coded.mu = F(double(i32(m)) * double(task.step()));
        coded.choice = choose<F>(coded.q, 0, m, true);
        coded.history = decoders_history(coded.q, coded.choice, coded.choice.is_centred ? m : 0);
        if (!task.has_tile()) coded.clear();
    }
};

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 3)
    encode_compatible_f32(const __grid_constant__ EncodeWork work, EncodePass pass) {
    encode_units<float, CompatibleCoder<float>>(work, pass);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 2)
    encode_compatible_f64(const __grid_constant__ EncodeWork work, EncodePass pass) {
    encode_units<double, CompatibleCoder<double>>(work, pass);
}
