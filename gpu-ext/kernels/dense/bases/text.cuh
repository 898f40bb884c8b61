// Decodes any part of a `bases` or `copies` block with one warp, and with no scratch.
//
//   payload → script (sources) → tile → letters → lines
//
// Each layer reads its lists from the start, and passes over what lies before the part. The warp
// that has the block's last byte also checks that everything adds up.
#pragma once

#include "dense/bases/lines.cuh"
#include "dense/bases/script.cuh"
#include "dense/records.cuh"

struct TextShared {
    Tile tile;
    Columns columns;
    Table::Shared runs, breaks;
};

// Writes the bytes `from..to` of a block to `out`.
template <typename Bases>
DEVICE Rule write_text(const Blocks& blocks, const Sources& sources, const BlockJob& job, u32 from,
                       u32 to, u8* out, TextShared& shared) {
    const bool has_script = Bases::KIND == COPIES && job.kind == COPIES;
    Payload payload(job.payload, job.len, has_script, shared.columns);
    if (payload.broken != OK) return payload.broken;
    Letters<Bases> letters(payload, Bases(sources, blocks, job, shared.columns), shared.columns,
                           shared.tile, shared.runs);
    Table breaks(shared.columns.breaks, shared.breaks);
    u32 style = payload.style, column = payload.column;
    for (u32 start = 0; start < to || to == job.len;) {
        const bool is_listed = breaks.advance(payload);
        const u32 rest = job.len - start;
        const u32 len = is_listed ? breaks[0] : rest, gap = is_listed ? breaks[1] : payload.raw.len;
        const bool fits = len <= rest && gap <= rest - len && gap <= payload.raw.len;
        payload.require(fits && Ruler::is_valid(style, column), G4);
        if (payload.broken != OK) break;

        const Ruler ruler(style);
        const Overlap wanted(start, len, from, to);
        u32 place = column + wanted.before, letter = ruler.letters_before(place);
        const u32 end = place + wanted.len, last_letter = ruler.letters_before(end);
        letters.skip(payload, letter - ruler.letters_before(column));
        while (place < end && payload.broken == OK) {
            const u32 at = start + place - column;
            const Stroke stroke = letter < last_letter
                                      ? letters.take(payload, last_letter - letter, to - at)
                                      : Stroke{};
            if (payload.broken != OK) break;
            letter += stroke.len;
            const u32 next = letter < last_letter ? ruler.place_of(letter) : end;
            ruler.write(out + (at - from), place, next - place, stroke, shared.tile);
            place = next;
        }

        const Overlap raw(start + len, gap, from, to);
        for (u32 i = raw.before + lane_id(); i < raw.before + raw.len; i += WARP) {
            out[start + len + i - from] = payload.raw.bytes[i];
        }
        if (!is_listed) break;
        payload.raw.skip(gap);
        start += len + gap, style = breaks[2], column = 0;
    }
    if (to == job.len && payload.broken == OK) letters.finish(payload);
    return payload.broken;
}

// Some bytes of the original, and where they go.
struct Part {
    u64 offset = 0;
    u32 len = 0;
    u8* out = nullptr;
};

// Up to `each` bytes of a block, from number `first` on. It is empty for a block of another kind.
DEVICE Part part_of_block(const Blocks& blocks, u32 slot, u32 first, u32 each, u32 kind) {
    const BlockJob job(blocks, slot);
    if (job.index == NONE || !job.is_of(kind)) return {};
    const u64 offset = max(job.start + first, blocks.start);
    const u64 end = max(min(job.start + min(first + each, job.len), blocks.end), offset);
    return {offset, u32(end - offset), blocks.out + (offset - blocks.start)};
}

// A warp writes up to `part_len` bytes of a window, or without windows of a block. With checks to
// make, each window or block has one more warp, which starts first and makes them. So a record is
// read from memory once, and its check delays nothing.
//
// The selection of `blocks` has no list, and with windows it has every block. The kernel of
// `copies` then takes `bases` as well, which saves a launch.
template <typename Bases>
DEVICE void write_part(const Blocks& blocks, const Windows& windows, const Sources& sources,
                       Checks checks, u32 part_len, Status* status) {
    __shared__ TextShared shared;
    const u32 checkers = checks.known != 0;
    Part part;
    if (windows.count > 0) {
        if (blockIdx.x < checkers * windows.count) {
            return check_window(blocks, windows, blockIdx.x, checks, status);
        }
        const WindowPart own(windows, blockIdx.x - checkers * windows.count, part_len);
        part = {own.offset, own.len, own.out};
    } else {
        const u32 warps = checkers + (blocks.block_size + part_len - 1) / part_len;
        const u32 slot = blockIdx.x / warps, warp = blockIdx.x % warps;
        if (warp < checkers) return check_record(blocks, slot, checks, status);
        part = part_of_block(blocks, slot, (warp - checkers) * part_len, part_len, Bases::KIND);
    }
    for (u32 done = 0; done < part.len;) {
        const Spot spot(blocks, part.offset + done);
        const u32 len = min(spot.rest, part.len - done);
        const BlockJob job(blocks, spot.block - blocks.selection.first);
        if (job.is_of(Bases::KIND) || (windows.count > 0 && job.is_of(BASES))) {
            u8* out = in_global(part.out + done);
            const Rule broken = write_text<Bases>(blocks, sources, job, spot.before,
                                                  spot.before + len, out, shared);
            if (broken == LOST && lane_id() == 0) report(status, Stage::RECORD, job.index, OK);
            if (broken != LOST && broken != OK) job.refuse(broken, status);
        }
        done += len;
    }
}
