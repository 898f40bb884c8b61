// Divides the letters of a block into bases, their case, and runs of other letters.
#pragma once

#include "dense/bases/encode/style.cuh"

// Some lists of one length. Rows beyond their room are counted, but not kept.
struct Table {
    u32* cells;
    u32 room, len = 0;

    DEVICE u32* column(u32 number) const { return cells + number * room; }

    DEVICE void set(u32 number, u32 row, u32 value) const {
        if (row < room) column(number)[row] = value;
    }

    // Adds `count` rows for each lane in turn, and returns this lane's first.
    DEVICE u32 add_rows(u32 count) {
        const u32 end = len + warp_prefix_sum(count);
        len = from_last_lane(end);
        return end - count;
    }

    // Turns a column of running totals into their steps.
    DEVICE void take_differences(u32 number) const {
        u32 carried = 0;
#pragma unroll 1
        for (u32 i = lane_id(); i - lane_id() < len; i += WARP) {
            const u32 own = i < len ? column(number)[i] : 0, before = from_lane(own, lane_id() - 1);
            if (i < len) column(number)[i] = own - (lane_id() == 0 ? carried : before);
            carried = before;
        }
    }
};

// The shared memory of a warp.
struct Staging {
    uint4 chunks[2][WARP];
    // The bases that are not yet in the workspace. One half is sent while the other fills.
    alignas(8) u32 ring[4 * WARP];
};

class Letters {
    Staging& stage;
    uint2* literals;
    u32 last_other = 0;  // the latest letter, unless that is a base

    DEVICE u32 own_byte(u32 at) const {
        return reinterpret_cast<const u8*>(&stage.chunks[at / 16][lane_id()])[at % 16];
    }

    // Those of the `feeds` and `returns` in the lane's chunk that are something else.
    DEVICE u32 missing_ends(u32 feeds, u32 returns) const {
        u32 missing = 0;
#pragma unroll 1
        for (u32 left = feeds | returns; left != 0;) {
            const u32 at = highest_bit(left), bit = 1u << at;
            if (own_byte(at) != (feeds & bit ? '\n' : '\r')) missing |= bit;
            left ^= bit;
        }
        return missing;
    }

    // The lane's chunk has the letters `kept`, which are bases from number `first` on, and
    // `strange`.
    DEVICE void add_runs(u32 kept, u32 strange, u32 first) {
        const u32 letters = kept | strange, holders = lanes_with(letters != 0);
        const u32 last = letters != 0 ? own_byte(highest_bit(letters)) : 0;
        const u32 below = holders & lanes_below(), passed = from_lane(last, highest_bit(below));
        u32 starts = 0, before = below != 0 ? passed : last_other;
        if (holders != 0) last_other = from_lane(last, highest_bit(holders));
#pragma unroll 1
        for (u32 left = strange != 0 ? letters : 0; left != 0; left &= left - 1) {
            const u32 at = __ffs(left) - 1, letter = own_byte(at);
            starts |= u32(letter != before) << at, before = letter;
        }
        starts &= strange;
        const u32 end = others + warp_prefix_sum<u32>(__popc(strange));
#pragma unroll 1
        for (u32 row = runs.add_rows(__popc(starts)); starts != 0; starts &= starts - 1, row++) {
            const u32 at = __ffs(starts) - 1;
            runs.set(0, row, first + __popc(kept & low_bits(at)));
            runs.set(1, row - 1, end - __popc(strange >> at));
            runs.set(2, row, own_byte(at));
        }
        others = from_last_lane(end);
    }

    // For each of the `kept` bits, the one before it is in `set`. A carry skips those between.
    DEVICE static u32 behind(u32 set, u32 kept, u32 carry) {
        return (2 * set + carry + ~kept) & kept;
    }

    DEVICE void add_changes(u32 kept, u32 lower, u32 first) {
        const u32 lower_ends = lanes_with(lower > (kept ^ lower));
        const u32 carry =
            behind(lower_ends, lanes_with(kept != 0), changes.len % 2) >> lane_id() & 1;
        u32 changed = behind(lower, kept, carry) ^ lower;
        if (!any_lane(changed != 0)) return;
#pragma unroll 1
        for (u32 row = changes.add_rows(__popc(changed)); changed != 0; changed &= changed - 1) {
            changes.set(0, row++, first + __popc(kept & low_bits(__ffs(changed) - 1)));
        }
    }

    // Closes the gaps between the `kept` codes.
    DEVICE static u64 squeeze(u64 codes, u32 kept) {
        const u32 count = __popc(kept);
#pragma unroll 1
        for (u32 gaps = ~kept & low_bits(32 - __clz(kept)); gaps != 0;) {
            const u32 end = 32 - __clz(gaps), start = 32 - __clz(kept & low_bits(end));
            codes = codes & (u64(1) << 2 * start) - 1 | codes >> 2 * end << 2 * start;
            gaps &= low_bits(start);
        }
        return count == CHUNK_LEN ? codes : codes & (u64(1) << 2 * count) - 1;
    }

    // Sends the half of the ring that has base number `base`.
    DEVICE void send(u32 base) const {
        const u32 at = base / (CHUNK_LEN * WARP) * WARP + lane_id();
        uint2& own = reinterpret_cast<uint2*>(stage.ring)[at % (2 * WARP)];
        __syncwarp();
        literals[at] = own, own = {};
        __syncwarp();
    }

    // The lanes have the `codes` of the bases from `first` on, and the warp those up to `end`.
    DEVICE void add_bases(u64 codes, u32 first, u32 end) {
        const u32 low = codes, high = codes >> 32, shift = 2 * first;
        const u32 words[] = {low << shift % 32, __funnelshift_l(low, high, shift),
                             __funnelshift_l(high, 0, shift)};
#pragma unroll
        for (u32 i = 0; i < 3; i++) atomicOr(&stage.ring[(first / 16 + i) % (4 * WARP)], words[i]);
        if ((bases ^ end) >= CHUNK_LEN * WARP) send(bases);
        bases = end;
    }

public:
    u32 bases = 0, others = 0;
    // Until `finish`, these have running totals in place of gaps and sizes.
    Table changes, runs;

    DEVICE Letters(Staging& stage, u8* literals, Table changes, Table runs)
        : stage(stage), literals(reinterpret_cast<uint2*>(literals)), changes(changes), runs(runs) {
        for (u32 i = 0; i < 4; i++) stage.ring[i * WARP + lane_id()] = 0;
        __syncwarp();
    }

    // Takes the letters from `start` on, which is in this `column`, for as long as they are
    // alphabetic and the lines keep their style. Returns where the first byte lies that does not
    // fit.
    DEVICE u32 take(const Text& text, u32 start, Style style, u32 column) {
        i32 at = text.chunk_from(start);
        LineEnds ends(style, column, at - start);
        Chunk next = text.chunk(at);
        u32 stop = NONE;
#pragma unroll 1
        for (u32 wanted = ~bytes_before(start, at); stop == NONE; wanted = ALL_LANES) {
            const Chunk own = next;
            next = text.chunk(at + CHUNK_LEN * WARP);
            stage.chunks[0][lane_id()] = own.low, stage.chunks[1][lane_id()] = own.high;
            const u32 feeds = ends.feeds() & wanted, returns = ends.returns() & wanted;
            const u32 missing = missing_ends(feeds, returns), non_bases = own.non_bases();
            u32 letters = wanted & ~feeds & ~returns;
            const bool is_odd = any_lane((letters & non_bases | missing) != 0);
            if (is_odd) {
                stop = first_marked(letters & ~own.alphabetic() | missing, at);
                if (stop != NONE) letters &= bytes_before(stop, at);
            }
            const u32 kept = letters & ~non_bases, count = __popc(kept);
            const u32 end = bases + warp_prefix_sum(count), first = end - count;
            if (is_odd) add_runs(kept, letters & non_bases, first);
            last_other = is_odd ? last_other : 0;
            if (any_lane(own.has_lower_case() || changes.len % 2)) {
                add_changes(kept, own.lower_case() & kept, first);
            }
            add_bases(squeeze(own.codes(), kept), first, from_last_lane(end));
            at += CHUNK_LEN * WARP, ends.advance();
        }
        return stop;
    }

    // Completes the literals and the tables, which must have had room.
    DEVICE void finish() const {
        if (lane_id() == 0) runs.set(1, runs.len - 1, others);
        send(bases);
        changes.take_differences(0), runs.take_differences(0), runs.take_differences(1);
        __syncwarp();
    }
};
