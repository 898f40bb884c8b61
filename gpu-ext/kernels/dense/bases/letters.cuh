// The letters of a block, from front to back: bases in their case, and runs of other bytes.
#pragma once

#include "dense/bases/tile.cuh"

// Some letters that are all one other byte, or that lie in the tile from `at` on.
struct Stroke {
    u32 len;
    u32 byte;  // NONE for bases
    u32 at;
    bool has_case;  // without it, the tile's bits of case mean nothing
};

// `Bases` fills the tiles.
template <typename Bases>
class Letters {
    Bases bases;
    Tile& tile;
    Table runs;
    Places<false> changes;
    u32 at = 0;  // the next base
    u32 tile_start = 0, tile_end = 0;
    u32 run_at = 0, run_left = 0;  // the next run stands before this base; after the last, none

public:
    DEVICE Letters(Payload& payload, Bases bases, Columns& columns, Tile& tile, Table::Shared& rows)
        : bases(bases), tile(tile), runs(columns.runs, rows), changes(columns.changes_of_case) {
        next_run(payload);
    }

    DEVICE void skip(Payload& payload, u32 count) {
        while (count > 0 && payload.broken == OK) count -= pass(payload, count).len;
    }

    // Takes from 1 to `most` letters. No more than `ahead`, at least as many, will be asked for.
    DEVICE Stroke take(Payload& payload, u32 most, u32 ahead) {
        if (at < run_at) {
            if (at >= tile_end) load(payload, min(min(ahead, TILE_BASES), payload.base_count - at));
            most = min(most, tile_end - at);
        }
        return pass(payload, most);
    }

    // Checks that nothing is left.
    DEVICE void finish(Payload& payload) {
        payload.require(at == payload.base_count && run_left == 0, G5);
        changes.skip(payload, NONE);
        bases.finish(payload);
    }

private:
    DEVICE Stroke pass(Payload& payload, u32 most) {
        if (at < run_at) {
            const bool has_case = payload.flags & CASE;
            const Stroke stroke{min(most, run_at - at), NONE, at - tile_start, has_case};
            at += stroke.len;
            return stroke;
        }
        payload.require(run_left > 0, G5);
        if (run_left == 0) return {};
        const Stroke stroke{min(most, run_left), runs[2], 0, false};
        run_left -= stroke.len;
        if (run_left == 0) next_run(payload);
        return stroke;
    }

    DEVICE void next_run(Payload& payload) {
        if (!runs.advance(payload)) {
            run_at = payload.base_count;
            return;
        }
        const bool fits = runs[0] <= payload.base_count - run_at && runs[1] - 1 < payload.span;
        payload.require(fits && runs[2] < 256, G3);
        run_at += runs[0], run_left = runs[1];
    }

    DEVICE void load(Payload& payload, u32 len) {
        tile_start = at, tile_end = at + len;
        __syncwarp();
        bases.fill(payload, tile, tile_start, tile_end);
        if (payload.flags & CASE) {
            clear(tile.lower);
            changes.skip(payload, tile_start);
            const bool starts_lower = changes.passed % 2;
            changes.pass(payload, tile_end, [&](u32 place, u32) { tile.change_case(place - at); });
            tile.spread_case(starts_lower);
        }
        __syncwarp();
    }
};
