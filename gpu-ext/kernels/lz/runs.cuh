// What the parsers and executors of every LZ format share.
#pragma once

#include "common/lanes.cuh"

struct alignas(8) Run {
    static constexpr u32 LITERAL = 0x40000000;

    u32 start;   // NONE if there is no run
    u32 source;  // a match's distance, or LITERAL and how far the output is ahead of the literals

    DEVICE static Run literals(bool exists, u32 start, u32 first_literal) {
        return {exists ? start : NONE, LITERAL | (start - first_literal)};
    }
    DEVICE static Run match(bool exists, u32 start, u32 distance) {
        return {exists ? start : NONE, distance};
    }
};

// Each lane has a cell. One from `in_row` on, a multiple of 32, names a lower lane as its source,
// and gets that lane's cell. The chains halve in each round.
DEVICE void settle_row(i32& cell, i32 in_row) {
    while (any_lane(cell >= in_row)) {
        const i32 further = from_lane(cell, cell);
        if (cell >= in_row) cell = further;
    }
}

// Running totals of two lengths, over this lane and those below it.
struct Totals {
    u32 literals, output;

    // No lane may have 2^27 bytes of output, nor 2048 literals unless it has as much output.
    DEVICE static Totals scan(u32 literals, u32 output) {
        if (any_lane(output >= 0x10000 / WARP)) {
            return {warp_prefix_sum(literals), warp_prefix_sum(output)};
        }
        const u32 both = warp_prefix_sum(literals << 16 | output);
        return {both >> 16, both & 0xFFFF};
    }
};
