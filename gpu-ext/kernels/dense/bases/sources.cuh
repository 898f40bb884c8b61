// The pool and the founders, which the host has checked and laid out.
#pragma once

#include "dense/bases/tile.cuh"

// How many of `count` rising keys are at most `value`. The warp tries 32 at a time.
template <typename Key>
DEVICE u32 count_up_to(u32 count, u32 value, Key key) {
    u32 first = 0;
    while (count > 0) {
        const u32 step = (count + WARP - 1) / WARP, own = (lane_id() + 1) * step - 1;
        const u32 passed = step * __popc(lanes_with(own < count && key(first + own) <= value));
        first += passed;
        count = min(count - passed, step - 1);
    }
    return first;
}

// What one block may copy from.
struct Lenders {
    const Sources& all;
    const Source* list;  // those of its archive
    u32 count;
    u64 start;  // of the block, in its archive's original

    DEVICE Lenders(const Sources& all, const Blocks& blocks, const BlockJob& job) : all(all) {
        const Scope& scope = all.scopes[job.member - blocks.members];
        list = all.sources + scope.first_source, count = scope.source_count;
        start = scope.start + (job.start - job.member->origin);
    }

    // Finds the source of `len` bases from the address `lowest`. Lanes may differ.
    DEVICE Rule find(u64 lowest, u32 len, bool is_founder, const Source*& source) const {
        if (count == 0 || lowest >= start) return G8;
        source = list;
        for (u32 left = count; left > 1; left -= left / 2) {
            if (source[left / 2].start <= lowest) source += left / 2;
        }
        const Loan& loan = source->loans[is_founder];
        const u64 at = lowest - source->start;
        if (at >= loan.len) return G8;
        return loan.broken != OK ? loan.broken : len <= loan.len - at ? OK : G8;
    }

    DEVICE Copy from_pool(u64 place, u32 at, u32 len, bool is_reverse) const {
        return {all.pool + place / 4, u32(place % 4), at, len, is_reverse};
    }

    // Adds `len` bases of `founder` from `lowest` on to the tile at `at`. All lanes agree.
    DEVICE void add_founder(Tile& tile, const Source& founder, u32 lowest, u32 at, u32 len,
                            bool is_reverse) const {
        const u32 end = lowest + len;
        // Where `count` bases of the founder from `first` on go.
        const auto place = [&](u32 first, u32 count) {
            return at + (is_reverse ? end - first - count : first - lowest);
        };
        const Piece* pieces = all.pieces + founder.first_piece;
        const u32* patches = all.patches + founder.first_patch;
        const u32 piece_count = founder.piece_count, patch_count = founder.patch_count;

        u32 next = count_up_to(piece_count, lowest, [&](u32 i) { return pieces[i].end; });
        for (bool goes_on = true; goes_on; next += WARP) {
            const u32 own = next + lane_id();
            Copy copy{};
            Piece piece{0, NONE, 0};
            if (own < piece_count) {
                piece = pieces[own];
                const u32 start = own > 0 ? pieces[own - 1].end : 0;
                const Overlap part(start, piece.end - start, lowest, end);
                copy = from_pool(piece.lowest + (piece.is_reverse ? part.behind : part.before),
                                 place(start + part.before, part.len), part.len,
                                 bool(piece.is_reverse) != is_reverse);
            }
            tile.add_each(copy);
            goes_on = !any_lane(piece.end >= end);
        }

        next = count_up_to(patch_count, 4 * lowest, [&](u32 i) { return patches[i]; });
        for (bool goes_on = true; goes_on; next += WARP) {
            const u32 patch = next + lane_id() < patch_count ? patches[next + lane_id()] : NONE;
            if (patch / 4 < end) tile.patch(place(patch / 4, 1), patch % 4);
            goes_on = !any_lane(patch / 4 >= end);
        }
    }
};
