// Choosing among a tile's four candidates, and the residuals of the winner (spec/fsz.md, 6.2).
//
// Both work on quantised values with an arbitrary offset. The *origin* of a candidate is the value
// that it codes as 0; only the first two residuals of a tile depend on it.
#pragma once

#include "float/planes.cuh"

// The two quantised values before a block.
struct History {
    u32 last;
    u32 second_last;
};

DEVICE History history_from_neighbour(const Block& q, u32 origin) {
    const u32 last = __shfl_up_sync(ALL_LANES, q[BLOCK_VALUES - 1], 1);
    const u32 second_last = __shfl_up_sync(ALL_LANES, q[BLOCK_VALUES - 2], 1);
    return block_in_tile() == 0 ? History{origin, origin} : History{last, second_last};
}

// How a tile is coded, and the width of this thread's block.
struct Choice {
    bool is_centred;
    bool is_order2;
    u32 width;
};

DEVICE u32 width_of(u32 magnitudes) { return 32 - __clz(magnitudes & 0x7FFFFFFF); }

template <typename F>
DEVICE Choice choose(const Block& q, u32 plain_origin, u32 centred_origin, bool has_plain) {
    u32 inner1 = magnitude(q[1] - q[0]), inner2 = 0;
#pragma unroll
    for (u32 k = 2; k < BLOCK_VALUES; ++k) {
        const u32 slope = q[k] - q[k - 1];
        inner1 |= magnitude(slope);
        inner2 |= magnitude(slope - (q[k - 1] - q[k - 2]));
    }

    // Four widths, a byte each, in the order of the candidates.
    const History neighbour = history_from_neighbour(q, 0);
    u32 widths = 0, words[2];
#pragma unroll
    for (u32 centred = 0; centred < 2; ++centred) {
        const u32 origin = centred ? centred_origin : plain_origin;
        const History h = block_in_tile() == 0 ? History{origin, origin} : neighbour;
        const u32 slope = q[0] - h.last;
        const u32 bends =
            magnitude(slope - (h.last - h.second_last)) | magnitude(q[1] - q[0] - slope);
        const u32 width1 = width_of(inner1 | magnitude(slope)), width2 = width_of(inner2 | bends);
        widths |= (width1 | width2 << 16) << 8 * centred;
        words[centred] = tile_sum(block_words(width1) | block_words(width2) << 16);
    }

    // The candidate's number below its cost settles ties.
    const u32 plain = has_plain ? min((words[0] & 0xFFFF) * 4, (words[0] >> 16) * 4 + 2) : ~0u;
    const u32 centred =
        min((words[1] & 0xFFFF) * 4 + 1, (words[1] >> 16) * 4 + 3) + 4 * WORDS_OF<F>;
    const u32 winner = min(plain, centred) % 4;
    return {winner % 2 == 1, winner >= 2, widths >> 8 * winner & 0xFF};
}

// One thread's share of a coded tile.
template <typename F>
struct Coded {
    Block q;
    History history;
    Choice choice;
    F mu;

    DEVICE bool stores_mu() const { return choice.is_centred && block_in_tile() == 0; }

    DEVICE u32 words() const { return (stores_mu() ? WORDS_OF<F> : 0) + block_words(choice.width); }

    // Leaves nothing to write, for a tile past the end or one that is stored raw.
    DEVICE void clear() { choice = {false, false, 0}; }

    // Writes its words() to shared memory, using `q` up.
    DEVICE void pack(u32* to) {
        if (stores_mu()) {
#pragma unroll
            for (u32 w = 0; w < WORDS_OF<F>; ++w) *to++ = u32(u64(bits_of(mu)) >> 32 * w);
        }
        const u32 minus_order2 = opaque(-u32(choice.is_order2));
        u32 last = history.last, slope = history.last - history.second_last;
#pragma unroll
        for (u32& value : q) {
            const u32 next_slope = value - last;
            last = value;
            value = next_slope + minus_order2 * slope;
            slope = next_slope;
        }
        pack_planes(q, choice.width, to);
    }
};
