// Finite state entropy tables (RFC 8878, 4.1.1).
#pragma once

#include "lossless/streams/zstd/bits.cuh"

// The fields lie so that the sum of three states holds the sums of their bit counts.
struct FseState {
    u32 packed;

    DEVICE static FseState of(u32 symbol, u32 extra_bits, u32 state_bits, u32 base) {
        return {state_bits | extra_bits << 8 | symbol << 16 | base << 22};
    }
    DEVICE u32 state_bits() const { return packed & 0xFF; }
    DEVICE u32 extra_bits() const { return packed >> 8 & 0xFF; }
    DEVICE u32 symbol() const { return packed >> 16 & 63; }
    // The state that follows, given a word that starts with its bits.
    DEVICE u32 next(u32 bits) const { return (packed >> 22) + low_bits(bits, packed & 31); }
};

// The shares of up to 64 symbols in a table of 2^log states. -1 is less than one.
struct Distribution {
    i32 shares[2] = {};  // of symbols `lane` and `lane + 32`
    u32 log = 0;

    // Takes a description from the front of `input`.
    DEVICE bool read(Slice& input, u32 symbols, u32 max_log) {
        if (input.len == 0) return false;
        const Words words(input.bytes, input.len);
        log = 5 + (input.bytes[0] & 15);
        if (log > max_log) return false;
        u32 at = 4, symbol = 0;
        for (u32 left = 1 << log; left > 0;) {
            if (symbol >= symbols) return false;
            // Values 0 to left + 1 are possible, and the small ones are a bit shorter.
            const u32 width = highest_bit(left + 1), short_ones = (2 << width) - 2 - left;
            const u32 bits = words.bits_from(at);
            u32 value = low_bits(bits, width);
            at += width;
            if (value >= short_ones) {
                if (bits >> width & 1) value += (1 << width) - short_ones;
                at++;
            }
            if (symbol == lane_id()) shares[0] = value - 1;
            if (symbol == lane_id() + WARP) shares[1] = value - 1;
            symbol++;
            left -= value == 0 ? 1 : value - 1;
            for (u32 zeros = 3; value == 1 && zeros == 3 && symbol < symbols; at += 2) {
                zeros = words.bits_from(at) & 3;
                symbol += zeros;
            }
        }
        if (at > 8 * input.len) return false;
        input.skip((at + 7) / 8);
        return true;
    }
};

struct FseWork {
    u16 ends[2 * WARP];  // running totals of the shares of one or more
    u16 counters[2 * WARP];
};

// Fills `table`. `extra_bits` gives the bits that follow a symbol in the stream.
template <typename ExtraBits>
DEVICE void build_fse(const Distribution& distribution, FseState* table, FseWork& work,
                      ExtraBits extra_bits) {
    const u32 size = 1 << distribution.log, step = size / 2 + size / 8 + 3;
    u32 spread = size, total = 0;
    __syncwarp();
#pragma unroll
    for (u32 half = 0; half < 2; half++) {
        const i32 share = distribution.shares[half];
        const u32 symbol = half * WARP + lane_id(), rare = lanes_with(share < 0);
        if (share < 0) table[spread - 1 - rank_in(rare)].packed = symbol;
        spread -= __popc(rare);
        total += warp_prefix_sum<u32>(max(share, 0));
        work.ends[symbol] = total;
        work.counters[symbol] = abs(share);
        total = from_last_lane(total);
    }
    __syncwarp();
    for (u32 i = lane_id(), dealt = 0; i < size; i += WARP) {
        const u32 state = i * step & (size - 1), lanes = lanes_with(state < spread);
        const u32 turn = dealt + rank_in(lanes);
        dealt += __popc(lanes);
        u32 symbol = 0;
#pragma unroll
        for (u32 bit = WARP; bit > 0; bit /= 2)
            symbol += work.ends[symbol + bit - 1] <= turn ? bit : 0;
        if (state < spread) table[state].packed = symbol;
    }
    __syncwarp();
    for (u32 state = lane_id(); state < size; state += WARP) {
        const u32 symbol = table[state].packed, peers = __match_any_sync(ALL_LANES, symbol);
        const u32 counter = work.counters[symbol] + rank_in(peers);
        const u32 bits = distribution.log - highest_bit(counter);
        table[state] = FseState::of(symbol, extra_bits(symbol), bits, (counter << bits) - size);
        __syncwarp();
        if (lane_id() == highest_bit(peers)) work.counters[symbol] = counter + 1;
        __syncwarp();
    }
}
