// Fills tiles with the bases of a block, from front to back.
#pragma once

#include "dense/bases/sources.cuh"

// Those of a `bases` block are its literals.
struct Literals {
    static constexpr u32 KIND = BASES;

    DEVICE Literals(const Sources&, const Blocks&, const BlockJob&, Columns&) {}

    DEVICE static void fill(Payload& payload, Tile& tile, u32 from, u32 to) {
        tile.set(payload.input.bytes + payload.literals_at, from, to - from);
    }

    DEVICE void finish(Payload&) {}
};

// Those of a `copies` block come from its steps, of which each lane holds one. It takes a block
// without steps too.
class Script {
    static constexpr u32 SHIFT = 0, REPLACE = 2, JUMP = 3;
    static constexpr u32 REVERSE = 1, IN_FOUNDERS = 2;

    Lenders lenders;
    Columns& columns;
    Places<true> patches;

    // This lane's step: `literals` up to `taken`, then `len` bases up to `end`. The cursor is that
    // behind them. Lanes without a step have an empty one, so the last lane has the totals.
    u32 literals = 0, taken = 0, len = 0, end = 0;
    u64 cursor = 0;
    u32 way = 0;
    const Source* source = nullptr;  // found when the copy is first needed
    u32 jumps = 0;

public:
    static constexpr u32 KIND = COPIES;

    DEVICE Script(const Sources& sources, const Blocks& blocks, const BlockJob& job,
                  Columns& columns)
        : lenders(sources, blocks, job), columns(columns), patches(columns.patches) {}

    DEVICE void fill(Payload& payload, Tile& tile, u32 from, u32 to) {
        if (!payload.has_script) return Literals::fill(payload, tile, from, to);
        clear(tile.bases);
        while (payload.broken == OK) {
            const u32 reached = from_last_lane(end);
            if (reached > from) add_steps(payload, tile, from, to);
            if (reached >= to) break;
            advance(payload);
        }
        patches.pass(payload, to, [&](u32 at, u32 patch) {
            if (at >= from) tile.patch(at - from, patch % 3 + 1);
        });
    }

    // Checks what no tile has needed.
    DEVICE void finish(Payload& payload) {
        if (!payload.has_script) return;
        while (payload.broken == OK && columns.moves.left > 0) advance(payload);
        const bool is_spent = from_last_lane(taken) == payload.literal_count;
        payload.require(is_spent && jumps == payload.jump_count, G7);
        patches.skip(payload, NONE);
    }

private:
    // Takes the next 32 steps. The last of all reaches the end of the bases.
    DEVICE void advance(Payload& payload) {
        const u32 total = payload.base_count;
        const Batch moves = payload.read(columns.moves);
        const Batch lengths = payload.read(columns.lengths);
        const u32 kind = moves.value % 4, argument = moves.value / 4;
        literals = min(kind == SHIFT ? 0 : kind == JUMP ? argument / 4 : argument, total + 1);
        len = min(lengths.value, total + 1);
        taken = from_last_lane(taken) + warp_prefix_sum(literals);
        end = from_last_lane(end) + warp_prefix_sum(literals + len);
        const u32 jumpers = lanes_with(kind == JUMP), jump = jumps + rank_in(jumpers);
        jumps += __popc(jumpers);
        const bool is_over = end > total || taken > payload.literal_count;
        payload.require(!any_lane(is_over) && jumps <= payload.jump_count, G7);
        if (lane_id() == lengths.count && lane_id() < moves.count) len = total - end;
        if (lane_id() >= lengths.count && lengths.count < moves.count) end = total;

        // A cursor is that of the latest jump, or else of the batch before, and what came since.
        const i64 move = kind == SHIFT ? i32(unzigzag(argument)) : kind == REPLACE ? argument : 0LL;
        const i64 advanced = warp_prefix_sum<i64>(move + len);
        const u32 leaders = jumpers & lanes_up_to(), leader = highest_bit(leaders | 1);
        const u64 target = kind == JUMP ? address(payload, jump) : 0;
        const u64 origins[] = {__shfl_sync(ALL_LANES, cursor, WARP - 1),
                               __shfl_sync(ALL_LANES, target, leader)};
        const u32 ways[] = {from_last_lane(way), from_lane(argument % 4, leader)};
        const i64 before = __shfl_sync(ALL_LANES, advanced - len, leader);
        const i64 since = leaders ? advanced - before : advanced;
        way = leaders ? ways[1] : ways[0];
        cursor = (leaders ? origins[1] : origins[0]) + (way & REVERSE ? -since : since);
        source = nullptr;
        payload.require(!any_lane(way & IN_FOUNDERS && payload.flags & FOUNDER), G8);
    }

    DEVICE static u64 address(const Payload& payload, u32 jump) {
        const u32 width = payload.address_bits, at = payload.addresses_at + jump * width;
        const Words input = payload.words();
        const u64 bits = u64(input.bits_from(at + 32)) << 32 | input.bits_from(at);
        return bits & ((u64(1) << width % 64) - 1);
    }

    DEVICE void add_steps(Payload& payload, Tile& tile, u32 from, u32 to) {
        const u32 start = end - len;
        const bool is_reverse = way & REVERSE, is_founder = way & IN_FOUNDERS;
        const Overlap own(start - literals, literals, from, to), copied(start, len, from, to);
        const u64 lowest = is_reverse ? cursor : cursor - len;
        const bool is_new = copied.len > 0 && !source;
        const Rule broken =
            first_broken(is_new ? lenders.find(lowest, len, is_founder, source) : OK);
        payload.require(broken == OK, broken);
        if (broken != OK) return;

        const u32 at = start + copied.before - from;
        const u32 first =
            copied.len > 0 ? lowest - source->start + (is_reverse ? copied.behind : copied.before)
                           : 0;
        // One copy of the code serves the literals and the pool.
#pragma unroll 1
        for (u32 turn = 0; turn < 2; turn++) {
            Copy copy{payload.input.bytes + payload.literals_at, taken - literals + own.before,
                      start - literals + own.before - from, turn == 0 ? own.len : 0, false};
            if (turn == 1 && copied.len > 0 && !is_founder) {
                copy = lenders.from_pool(source->page + first, at, copied.len, is_reverse);
            }
            tile.add_each(copy);
        }
        for (u32 lanes = lanes_with(copied.len > 0 && is_founder); lanes != 0; lanes &= lanes - 1) {
            const u32 lane = __ffs(lanes) - 1;
            const Source& founder =
                lenders.list[from_lane(source ? source - lenders.list : 0, lane)];
            lenders.add_founder(tile, founder, from_lane(first, lane), from_lane(at, lane),
                                from_lane(copied.len, lane), from_lane(is_reverse, lane));
        }
    }
};
