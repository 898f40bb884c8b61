// Huffman-coded literals (RFC 8878, 4.2). Eight lanes fetch and store for each of the four streams.
#pragma once

#include "lossless/streams/zstd/fse.cuh"

class Huffman {
    static constexpr u32 MAX_LOG = 11, WEIGHT_LOG = 6;
    static constexpr u32 STREAM_COUNT = 4, GROUP = WARP / STREAM_COUNT, STAGED = 64;
    static constexpr u32 ROUND = 4 * GROUP;  // symbols of a stream between two stores

public:
    struct Table {
        u16 codes[1 << MAX_LOG];  // symbol << 8 | length
    };

    union Work {
        struct {
            FseState states[1 << WEIGHT_LOG];
            FseWork fse;
            u32 staged[STAGED];
            u8 weights[256], sorted[256];
        } tree;
        u32 staged[STREAM_COUNT][STAGED + 1];
    };

    DEVICE Huffman(Table& table, Work& work) : table(table), work(work) {}

    DEVICE bool has_tree() const { return log != 0; }

    // Takes a tree description from the front of `input`.
    DEVICE bool read_tree(Slice& input) {
        if (input.len == 0) return false;
        const u32 head = input.bytes[0], is_direct = head >= 128;
        const u32 stored = is_direct ? (head - 126) / 2 : head;
        input.skip(1);
        if (stored > input.len) return false;
        u32 count = head - 127;
        __syncwarp();
        if (is_direct) {
            for (u32 i = lane_id(); i < count; i += WARP) {
                work.tree.weights[i] = input.bytes[i / 2] >> (i % 2 ? 0 : 4) & 15;
            }
        } else {
            count = decode_weights(input.first(stored));
        }
        __syncwarp();
        input.skip(stored);
        return count != 0 && build(count);
    }

    DEVICE bool decode(Slice input, bool is_single, u8* out, u32 count) {
        u32 least = count;
        if (!is_single) {
            const u32 stream = lane_id() / GROUP, quarter = (count + 3) / 4;
            if (input.len < 6 || 3 * quarter > count) return false;
            u32 start = 6;
            for (u32 i = 0; i < stream; i++) start += load_le(input.bytes + 2 * i, 2);
            const u32 end = stream < 3 ? start + load_le(input.bytes + 2 * stream, 2) : input.len;
            if (any_lane(start >= end)) return false;
            input = {input.bytes + start, end - start};
            out += stream * quarter;
            least = count - 3 * quarter;
            count = stream < 3 ? quarter : least;
        }
        return input.len != 0 && decode_streams(input, out, count, least);
    }

private:
    Table& table;
    Work& work;
    u32 log = 0;

    // Two states take turns until the bits run out. Returns the count, or 0.
    DEVICE u32 decode_weights(Slice input) {
        Distribution distribution;
        if (!distribution.read(input, 2 * WARP, WEIGHT_LOG) || input.len == 0) return 0;
        const FseState* states = work.tree.states;
        build_fse(distribution, work.tree.states, work.tree.fse, [](u32) { return 0; });
        BackwardBits<STAGED, WARP> bits(input, work.tree.staged);
        bits.ensure(8 * input.len + 2 * WEIGHT_LOG);
        FseState turn = states[bits.take(distribution.log)];
        FseState other = states[bits.take(distribution.log)];
        if (bits.left < 0) return 0;
        for (u32 count = 0; count < 255; count++) {
            if (lane_id() == 0) work.tree.weights[count] = turn.symbol();
            if (bits.left < 0) return count + 1;
            const FseState next = states[turn.next(bits.bits_from(bits.left -= turn.state_bits()))];
            turn = other;
            other = next;
        }
        return 0;
    }

    // Makes the table from the weights of all symbols but the last.
    DEVICE bool build(u32 count) {
        u32 weights[256 / WARP], total = 0;
#pragma unroll
        for (u32 i = 0; i < 256 / WARP; i++) {
            const u32 symbol = i * WARP + lane_id();
            weights[i] = symbol < count ? min(u32(work.tree.weights[symbol]), MAX_LOG + 1) : 0;
            total += (1 << weights[i]) / 2;
        }
        total = warp_sum(total);
        if (total == 0 || total >= 1 << MAX_LOG) return false;
        log = highest_bit(total) + 1;
        const u32 rest = (1 << log) - total;
        if (__popc(rest) != 1) return false;

        // Codes go by weight and then by symbol.
        for (u32 weight = 1, filled = 0; weight <= log; weight++) {
            u32 symbols = 0;
#pragma unroll
            for (u32 i = 0; i < 256 / WARP; i++) {
                const u32 symbol = i * WARP + lane_id();
                const bool has_it =
                    symbol == count ? 2 * rest == 1 << weight : weights[i] == weight;
                const u32 lanes = lanes_with(has_it);
                if (has_it) work.tree.sorted[symbols + rank_in(lanes)] = symbol;
                symbols += __popc(lanes);
            }
            if (weight == 1 && symbols == 0) return false;
            __syncwarp();
            const u32 entries = symbols << (weight - 1);
            for (u32 i = lane_id(); i < entries; i += WARP) {
                table.codes[filled + i] =
                    work.tree.sorted[i >> (weight - 1)] << 8 | (log + 1 - weight);
            }
            filled += entries;
            __syncwarp();
        }
        return true;
    }

    // Every stream has at least `least` symbols, and at most three more.
    DEVICE bool decode_streams(Slice stream, u8* out, u32 count, u32 least) {
        BackwardBits<STAGED, GROUP> bits(stream, work.staged[lane_id() / GROUP]);
        const u32 member = lane_id() % GROUP, shift = 32 - log;
        u32 done = 0;
        for (; done + ROUND <= least; done += ROUND) {
            bits.ensure(ROUND * MAX_LOG + 64);
            u32 own = 0;
#pragma unroll
            for (u32 turn = 0; turn < GROUP; turn++) {
                uint2 window = bits.peek();
                u32 codes[4];
#pragma unroll
                for (u32& code : codes) {
                    code = table.codes[window.y >> shift];
                    window.y = __funnelshift_l(window.x, window.y, code);
                    window.x = __funnelshift_l(0, window.x, code);
                }
                bits.left -= (codes[0] + codes[1] + codes[2] + codes[3]) & 0xFF;
                const u32 front = __byte_perm(codes[0], codes[1], 0x51);
                if (turn == member)
                    own = __byte_perm(front, __byte_perm(codes[2], codes[3], 0x51), 0x5410);
            }
#pragma unroll
            for (u32 i = 0; i < 4; i++) out[done + 4 * member + i] = own >> 8 * i;
        }
        bits.ensure((ROUND + 3) * MAX_LOG + 64);
        for (; done < count; done++) {
            const u32 code = table.codes[bits.peek().y >> shift];
            bits.left -= code & 0xFF;
            if (member == 0) out[done] = code >> 8;
        }
        return !any_lane(bits.left != 0);
    }
};
