// Turns runs of literals and matches into bytes, for every LZ format here.
//
// A parser appends checked runs, a batch at a time. Whenever they cover a tile of output, each
// lane looks up the run of one byte in each row of the tile and fetches that byte, so all loads of
// a tile are in flight together however short the runs are. Bytes whose source lies in the tile
// itself are settled in shared memory. Tiles that lie inside one run are copied as vectors.
#pragma once

#include "common/checksum.cuh"
#include "common/bytes.cuh"

struct Run {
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

// The output begins with literals unless a run starts at 0. Two neighbouring runs must cover four
// bytes or more, and 16 bytes past the literals must be readable.
template <u32 MIN_DISTANCE>
class Executor {
    static constexpr u32 ROWS = 16, TILE = ROWS * WARP;
    static constexpr u32 TILES_IN_FLIGHT = 3;
    // A cell holds a byte, or ROW_START plus where its source is from the start of its own row.
    static constexpr i32 ROW_START = 2 * TILE;

public:
    struct Shared {
        uint4 tile[WARP + 1];
        uint2 rows[ROWS];           // the row's `starts`, and how many runs start in earlier rows
        u32 starts[ROWS];           // a bit for each byte of the tile where a run starts
        u32 sources[TILE / 2 + 4];  // of the run that reaches into the tile, then of those runs
    };

    DEVICE Executor(Shared& shared, u8* out, const u8* literals, bool is_summed)
        : shared(shared), out(out), literals(literals), is_summed(is_summed) {
        __syncwarp();
        if (lane_id() < ROWS) shared.starts[lane_id()] = 0;
        __syncwarp();
    }

    // Takes the runs up to output position `end`, ordered by lane and then by index.
    template <u32 N>
    DEVICE void append(const Run (&runs)[N], u32 end, bool is_last) {
        u32 rank = pending + 1;
#pragma unroll
        for (const Run& run : runs) {
            const u32 lanes = lanes_with(run.start != NONE);
            rank += rank_in(lanes);
            pending += __popc(lanes);
        }
        while (base < end) {
            enter(runs, rank);
            const u32 left = end - base;
            if (left < TILE) {
                if (!is_last) return;
                // The rest of the tile is filled with a match that loads nothing.
                const u32 filler = max(left, WARP);
                if (lane_id() == 0) enter_run(left, pending + 1, filler);
            }
            __syncwarp();
            const u32 starts = lane_id() < ROWS ? shared.starts[lane_id()] : 0;
            if (any_lane(starts != 0) || source < TILE) {
                const u32 started = gather_tile(starts, min(left, TILE));
                rank -= started;
                pending -= started;
            } else {
                copy_tiles((next_start(runs, end) - base) / TILE);
            }
        }
    }

    // The sum of the checksum's terms over all output.
    DEVICE u64 checksum_terms() const { return warp_sum(sum); }

private:
    Shared& shared;
    u8* out;
    const u8* literals;
    bool is_summed;
    u32 base = 0;               // where the open tile starts
    u32 source = Run::LITERAL;  // of the run that reaches into it
    u32 pending = 0;            // the runs that start at `base` or later
    u64 sum = 0;

    DEVICE void enter_run(u32 offset, u32 rank, u32 source) {
        shared.sources[rank] = source;
        atomicOr(&shared.starts[offset / WARP], 1u << offset % WARP);
    }

    // Lists the runs that start in the open tile.
    template <u32 N>
    DEVICE void enter(const Run (&runs)[N], u32 rank) {
#pragma unroll
        for (const Run& run : runs) {
            const u32 offset = run.start - base;
            if (offset < TILE) enter_run(offset, rank, run.source);
            rank += run.start != NONE;
        }
    }

    template <u32 N>
    DEVICE u32 next_start(const Run (&runs)[N], u32 end) const {
        u32 next = end;
#pragma unroll
        for (const Run& run : runs) next = run.start >= base ? min(next, run.start) : next;
        const u32 lanes = lanes_with(next < end);
        return from_lane(next, __ffs(lanes) - 1);
    }

    // Writes the open tile byte by byte, and returns how many runs start in it.
    DEVICE u32 gather_tile(u32 starts, u32 len) {
        const u32 so_far = warp_prefix_sum<u32>(__popc(starts)), started = from_last_lane(so_far);
        if (lane_id() < ROWS) {
            shared.rows[lane_id()] = make_uint2(starts, so_far - __popc(starts));
            shared.starts[lane_id()] = 0;
        }
        if (lane_id() == 0) shared.sources[0] = source;
        __syncwarp();

        i32 cells[ROWS];
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
            const uint2 row = shared.rows[r];
            cells[r] =
                ROW_START + lane_id() - shared.sources[row.y + __popc(row.x & lanes_up_to())];
        }
        const u8* of_matches = out + base - ROW_START;
        const u8* of_literals = literals + base + Run::LITERAL - ROW_START;
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
            const bool is_literal = cells[r] < -i32(Run::LITERAL / 2);
            const u8* byte = (is_literal ? of_literals : of_matches) + cells[r] + r * WARP;
            const bool is_outside = cells[r] < ROW_START - i32(r * WARP);
            if (is_outside && (r > 0 || lane_id() < len)) cells[r] = *byte;
        }
        if (lane_id() >= len) cells[0] = 0;
        source = shared.sources[started];
        // A match that fills a tile repeats itself, so a multiple of its distance does as well.
        if (started == 0 && source < TILE) source *= (TILE + source - 1) / source;

        u8* tile = reinterpret_cast<u8*>(shared.tile);
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
            i32 cell = cells[r];
            // Sources in their own row halve their chains in each round.
            while (MIN_DISTANCE < WARP && any_lane(cell >= ROW_START)) {
                const i32 further = from_lane(cell, cell);
                if (cell >= ROW_START) cell = further;
            }
            if (r > 0 && cell > 0xFF) cell = tile[i32(r * WARP) + cell - ROW_START];
            tile[r * WARP + lane_id()] = cell;
            __syncwarp();
        }
        if (len < TILE) {
            // The checksum fills up its last word with zeros.
            if (lane_id() < 8) tile[len + lane_id()] = 0;
            __syncwarp();
        }
        emit(shared.tile[lane_id()], len);
        __syncwarp();
        return started;
    }

    // Writes `count` tiles that lie inside the current run, whose source is not in them.
    DEVICE void copy_tiles(u32 count) {
        for (u32 repeated = 0; count > 0;) {
            const u32 step = min(min(count, TILES_IN_FLIGHT), source / TILE);
            const u8* from = source >= Run::LITERAL ? literals + Run::LITERAL : out;
            from += i64(base + 16 * lane_id()) - source;
            Straddle loaded[TILES_IN_FLIGHT];
#pragma unroll
            for (u32 i = 0; i < TILES_IN_FLIGHT; i++) {
                loaded[i] = Straddle::load(from + min(i, step - 1) * TILE);
            }
            __syncwarp();
#pragma unroll
            for (u32 i = 0; i < TILES_IN_FLIGHT; i++) {
                if (i < step) emit(loaded[i].from(misalignment(from, 16)), TILE);
            }
            __syncwarp();
            count -= step;
            // A match that has repeated its source once can reach twice as far back.
            repeated += step * TILE;
            if (source < TILES_IN_FLIGHT * TILE && repeated >= source) source *= 2, repeated = 0;
        }
    }

    // Stores the first `len` bytes of a tile, of which each lane has 16, and opens the next.
    DEVICE void emit(uint4 bytes, u32 len) {
        const u32 at = 16 * lane_id(), word = (base + at) / 8;
        if (is_summed) {
            if (at < len) sum += checksum_term(word, u64(bytes.y) << 32 | bytes.x);
            if (at + 8 < len) sum += checksum_term(word + 1, u64(bytes.w) << 32 | bytes.z);
        }
        if (len == TILE && misalignment(out, 16) == 0) {
            *reinterpret_cast<uint4*>(out + base + at) = bytes;
        } else {
            __syncwarp();
            shared.tile[lane_id()] = bytes;
            __syncwarp();
#pragma unroll 4
            for (u32 i = lane_id(); i < len; i += WARP) {
                out[base + i] = reinterpret_cast<const u8*>(shared.tile)[i];
            }
        }
        base += TILE;
    }
};

// Running totals of two lengths, over this lane and those below it.
struct Totals {
    u32 literals, output;

    // No lane may have more literals than output, nor 2^27 bytes of output.
    DEVICE static Totals scan(u32 literals, u32 output) {
        if (any_lane(output >= 0x10000 / WARP)) {
            return {warp_prefix_sum(literals), warp_prefix_sum(output)};
        }
        const u32 both = warp_prefix_sum(literals << 16 | output);
        return {both >> 16, both & 0xFFFF};
    }
};
