// Turns runs of literals and matches into bytes, for any of the LZ formats.
//
// A parser appends checked runs, a batch at a time. Whenever they cover a tile of output, each warp
// of the team takes one span of it. Each lane looks up the run of one byte in each row of the span
// and fetches that byte, so all loads of a tile are in flight together however short the runs are.
// Bytes whose source lies in the tile itself are settled in shared memory: first within each span,
// and then across spans, where no chain is longer than the team. Tiles that lie inside one run are
// copied as vectors.
#pragma once

#include "common/team.cuh"
#include "lz/output.cuh"
#include "lz/runs.cuh"

// The output begins with literals unless a run starts at 0. The 16 bytes after the literals must be
// readable.
template <u32 WARPS, u32 MIN_DISTANCE = 1>
class Executor {
    using Warps = Team<WARPS>;
    static constexpr u32 ROWS = WARP_SPAN / WARP, TILE = WARPS * WARP_SPAN;
    static constexpr u32 TILES_IN_FLIGHT = 3;
    // A cell holds a byte, or IN_TILE plus where its source is from the start of the tile.
    static constexpr i32 IN_TILE = 256;

public:
    struct Shared {
        union {
            u32 sources[TILE];  // of the runs, where they start
            SpanBuffer spans[WARPS];
        };
        alignas(16) u32 starts[WARPS * ROWS];  // a bit for each byte of the tile where a run starts
        u16 cells[WARPS > 1 ? TILE : 1];
        Output out;
        const u8* literals;
    };

    DEVICE Executor(Shared& state, Output out, const u8* literals) : shared(kept_shared(state)) {
        Warps::sync();
        if (threadIdx.x == 0) shared.out = out, shared.literals = literals;
        if (lane_id() < ROWS) own_starts()[lane_id()] = 0;
        Warps::sync();
    }

    // Takes the runs up to output position `end`. None may be empty.
    template <u32 N>
    DEVICE void append(const Run (&runs)[N], u32 end, bool is_last) {
        while (base < end) {
#pragma unroll
            for (const Run& run : runs) enter(run.start - base, run.source);
            const u32 left = end - base;
            if (left < TILE) {
                if (!is_last) return;
                // The rest of the tile is filled with a match that loads nothing.
                if (threadIdx.x == 0) enter(left, max(left, WARP));
            }
            Warps::sync();
            const u32 latest = latest_start();
            if (from_last_lane(latest) != NONE || source < TILE) {
                gather_tile(latest, min(left, TILE));
            } else {
                copy_tiles((next_start(runs, end) - base) / TILE);
            }
        }
    }

    // The sum of the checksum's terms over all output.
    DEVICE u64 checksum_terms() const { return Warps::sum(sum); }

private:
    Shared& shared;
    u32 base = 0;               // where the open tile starts
    u32 source = Run::LITERAL;  // of the run that reaches into it
    u64 sum = 0;

    // Where this warp's span starts in a tile.
    DEVICE static u32 span() { return WARP_SPAN * Warps::warp(); }
    DEVICE u32* own_starts() const { return shared.starts + ROWS * Warps::warp(); }
    DEVICE u32* own_sources() const { return shared.sources + span(); }
    DEVICE SpanBuffer& own_span() const { return shared.spans[Warps::warp()]; }

    // Lists a run if it starts in the open tile.
    DEVICE void enter(u32 offset, u32 source) {
        if (offset >= TILE) return;
        shared.sources[offset] = source;
        atomicOr(&shared.starts[offset / WARP], 1u << offset % WARP);
    }

    // Where in the tile the last run starts, or NONE. For each row of the span, the lane of that
    // number counts only the runs of earlier rows.
    DEVICE u32 latest_start() const {
        const u32 rows = lane_id() < ROWS ? span() / WARP + lane_id() : WARPS * ROWS;
        u32 row = NONE;
#pragma unroll
        for (u32 first = 0; first < WARPS * ROWS; first += WARP) {
            const u32 own = first + lane_id();
            const u32 busy = lanes_with(own < WARPS * ROWS && shared.starts[own] != 0);
            const u32 earlier = busy & low_bits(max(rows, first) - first);
            if (earlier != 0) row = first + highest_bit(earlier);
        }
        return row == NONE ? NONE : row * WARP + highest_bit(shared.starts[row]);
    }

    template <u32 N>
    DEVICE u32 next_start(const Run (&runs)[N], u32 end) const {
#pragma unroll
        for (const Run& run : runs) end = run.start >= base ? min(end, run.start) : end;
        return Warps::least(end);
    }

    // Writes the first `len` bytes of the open tile, one by one.
    DEVICE void gather_tile(u32 latest, u32 len) {
        // Each row gets a source at its first byte.
        const u32 reaching = latest == NONE ? source : shared.sources[latest];
        if (lane_id() < ROWS && own_starts()[lane_id()] % 2 == 0) {
            own_sources()[WARP * lane_id()] = reaching;
        }
        source = from_last_lane(reaching);
        // A match that fills a tile repeats itself, so a multiple of its distance does as well.
        if (from_last_lane(latest) == NONE) source *= (TILE + source - 1) / source;
        __syncwarp();

        i32 cells[ROWS];
        fetch(cells, len);
        __syncwarp();
        if constexpr (WARPS == 1) settle_span(cells, own_span().bytes);
        if constexpr (WARPS > 1) settle_span(cells, shared.cells);
        Warps::sync();
        if (lane_id() < ROWS) own_starts()[lane_id()] = 0;
        if constexpr (WARPS > 1) settle_tile(cells);

        len = min(max(len, span()) - span(), WARP_SPAN);
        emit(own_span().close(len), len);
        Warps::sync();
    }

    // Gives this lane a cell for each row of the span, and loads those from outside the tile.
    DEVICE void fetch(i32 (&cells)[ROWS], u32 len) {
        const u8* of_matches = in_global(shared.out.bytes) + base - IN_TILE;
        const u8* of_literals = in_global(shared.literals) + (base + Run::LITERAL - IN_TILE);
        const u32* sources = &kept_shared(*own_sources());
        const u32 place = opaque(IN_TILE + span() + lane_id());
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
            const u32 start = highest_bit((own_starts()[r] | 1) & lanes_up_to());
            cells[r] = place + r * WARP - sources[r * WARP + start];
        }
        const bool is_filler = span() + lane_id() >= len;
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
            const bool is_literal = cells[r] < -i32(Run::LITERAL / 2);
            const u8* byte = (is_literal ? of_literals : of_matches) + cells[r];
            if (cells[r] < IN_TILE && (r > 0 || !is_filler)) cells[r] = *byte;
        }
        if (is_filler) cells[0] = 0;
    }

    // Follows each cell until it holds a byte or points before the span, and puts it in `tile`.
    template <typename Cell>
    DEVICE static void settle_span(i32 (&cells)[ROWS], Cell* tile) {
        const i32 in_span = IN_TILE + span();
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) {
            i32& cell = cells[r];
            if (MIN_DISTANCE < WARP) settle_row(cell, in_span + r * WARP);
            if (r > 0 && cell >= in_span) cell = tile[cell - IN_TILE];
            tile[span() + r * WARP + lane_id()] = cell;
            __syncwarp();
        }
    }

    // Follows the cells through earlier spans to their bytes.
    DEVICE void settle_tile(i32 (&cells)[ROWS]) {
        for (;;) {
            i32 any = 0;
#pragma unroll
            for (const i32 cell : cells) any |= cell;
            if (!any_lane(any >= IN_TILE)) break;
#pragma unroll
            for (i32& cell : cells) {
                if (cell >= IN_TILE) cell = shared.cells[cell - IN_TILE];
            }
        }
#pragma unroll
        for (u32 r = 0; r < ROWS; r++) own_span().bytes[r * WARP + lane_id()] = cells[r];
    }

    // Writes `count` tiles that lie inside the current run, whose source is not in them.
    DEVICE void copy_tiles(u32 count) {
        for (u32 repeated = 0; count > 0;) {
            const u32 step = min(min(count, TILES_IN_FLIGHT), source / TILE);
            const u8* from =
                source >= Run::LITERAL ? shared.literals + Run::LITERAL : shared.out.bytes;
            from = in_global(from) + (i64(base + span() + 16 * lane_id()) - source);
            Straddle loaded[TILES_IN_FLIGHT];
#pragma unroll
            for (u32 i = 0; i < TILES_IN_FLIGHT; i++) {
                loaded[i] = Straddle::load(from + min(i, step - 1) * TILE);
            }
            __syncwarp();
#pragma unroll
            for (u32 i = 0; i < TILES_IN_FLIGHT; i++) {
                if (i < step) emit(loaded[i].from(misalignment(from, 16)), WARP_SPAN);
            }
            Warps::sync();
            count -= step;
            // A match that has repeated its source once can reach twice as far back.
            repeated += step * TILE;
            if (source < TILES_IN_FLIGHT * TILE && repeated >= source) source *= 2, repeated = 0;
        }
    }

    // Stores the first `len` bytes of this warp's span, and opens the next tile.
    DEVICE void emit(uint4 own, u32 len) {
        shared.out.store(base + span(), own, len, own_span(), sum);
        base += TILE;
    }
};
