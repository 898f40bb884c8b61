// Joins the names of `reads` blocks with their decoded tracks, 32 records at a time.
// ptx: 75 90

#include "dense/reads/names.cuh"

namespace {

// The lines of values that lie in a tile, by its words. A row is a word for each lane.
struct Lines {
    static constexpr u32 ROWS_IN_FLIGHT = 8;
    static_assert(Tile::LEN <= 4 * WARP * WARP && Tile::LEN % (4 * WARP * ROWS_IN_FLIGHT) == 0);

    uint2 rows[WARP];           // a bit where a line starts, and how many start in earlier rows
    i32 sources[1 + 2 * WARP];  // from 1 on: the value that the tile's first byte would be
};

struct Shared {
    Tile::Shared tile;
    Lines lines;
    List shapes[2];  // the lengths and the styles
    NameField fields[MAX_FIELDS];
};

// This lane's record.
struct Record {
    Shape shape;
    bool exists;
    i32 start;       // in the block
    i32 origins[2];  // where each track would have the record's first value, from the first base

    // Whether its lines may be copied as words. Those overrun by three bytes, which must fall on
    // the record's name and line ends.
    DEVICE bool is_plain() const { return shape.wrap() == 0 && shape.name_len >= 2; }
};

// Copies the values of the records that `shows` picks, from `count` values in all. What lies
// between and after their lines is overwritten too. Each lane finds the lines of its own words, so
// that many loads are in flight however short the lines are.
DEVICE void write_plain(Tile& tile, Lines& lines, const Record& record, bool shows,
                        const u8* values, u32 count) {
    constexpr u32 ROWS_IN_FLIGHT = Lines::ROWS_IN_FLIGHT;
    lines.rows[lane_id()].x = 0;
    __syncwarp();
    i32 first[2], end[2], source[2];
#pragma unroll
    for (u32 track = 0; track < 2; track++) {
        const i32 start = record.start + record.shape.start(track);
        const i32 from = max(start, tile.from()) - tile.start;
        const i32 to = min(start + i32(record.shape.length), tile.to()) - tile.start;
        first[track] = from >> 2;
        end[track] = shows && from < to ? (to + 3) >> 2 : 0;
        source[track] = record.origins[track] + tile.start - start;
    }
    const u32 bases = lanes_with(end[0] > 0), qualities = lanes_with(end[1] > 0);
    if ((bases | qualities) == 0) return;
    u32 rank = rank_in(bases) + rank_in(qualities);
#pragma unroll
    for (u32 track = 0; track < 2; track++) {
        if (end[track] == 0) continue;
        atomicOr(&lines.rows[first[track] / WARP].x, 1u << first[track] % WARP);
        lines.sources[++rank] = source[track];
    }
    __syncwarp();
    const u32 own = __popc(lines.rows[lane_id()].x);
    lines.rows[lane_id()].y = warp_prefix_sum(own) - own;
    __syncwarp();

    const u32 first_word =
        from_lane(end[0] > 0 ? first[0] : first[1], __ffs(bases | qualities) - 1);
    const u32 end_word = from_lane(max(end[0], end[1]), highest_bit(bases | qualities));
    // Lines may start a little before the values.
    const u32* aligned = in_global(reinterpret_cast<const u32*>(values) - 1);
    for (u32 row = first_word / WARP / ROWS_IN_FLIGHT * ROWS_IN_FLIGHT; row * WARP < end_word;
         row += ROWS_IN_FLIGHT) {
        uint2 loaded[ROWS_IN_FLIGHT];
        u32 shifts[ROWS_IN_FLIGHT];
#pragma unroll
        for (u32 i = 0; i < ROWS_IN_FLIGHT; i++) {
            const uint2 starts = lines.rows[row + i];
            const u32 at = lines.sources[starts.y + __popc(starts.x & lanes_up_to())] +
                           4 * ((row + i) * WARP + lane_id() + 1);
            const u32* from = aligned + min(at / 4, count / 4 + 1);
            loaded[i] = make_uint2(from[0], from[1]), shifts[i] = 8 * at;
        }
        // This keeps the compiler from waiting for each load before it starts the next.
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < ROWS_IN_FLIGHT; i++) {
            const u32 word = (row + i) * WARP + lane_id();
            const u32 four = __funnelshift_r(loaded[i].x, loaded[i].y, shifts[i]);
            if (word >= first_word) reinterpret_cast<u32*>(tile.bytes)[word] = four;
        }
    }
    __syncwarp();
}

// Copies the values of any records, with the line ends that wrap them.
DEVICE void write_wrapped(Tile& tile, const Record& record, const u8* values, u32 lanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
        const auto its = [=](u32 own) { return from_lane(own, __ffs(lanes) - 1); };
        const Shape shape{its(record.shape.name_len), its(record.shape.length),
                          its(record.shape.style)};
        const u32 wrap = shape.wrap() == 0 ? shape.length : shape.wrap();
        const u32 line = wrap + shape.eol_len();
#pragma unroll 1
        for (u32 track = 0; track < 2; track++) {
            const i32 start = its(record.start) + shape.start(track);
            const i32 origin = its(track == 0 ? record.origins[0] : record.origins[1]);
            const i32 end = min(start + i32(shape.span()), tile.to());
            for (i32 place = max(start, tile.from()) + lane_id(); place < end; place += WARP) {
                const u32 row = (place - start) / line, column = (place - start) % line;
                const u32 eol = column == line - 1 ? '\n' : '\r';
                tile.put(place, column < wrap ? values[origin + i32(row * wrap + column)] : eol);
            }
        }
    }
}

// Has this lane alone put all of its record but the values.
DEVICE void write_frame(Tile& tile, const Record& record, const Names& names,
                        const Names::Parts& parts) {
    const Shape& shape = record.shape;
    const i32 eol_len = shape.eol_len(), span = shape.span();
    const i32 bases = record.start + shape.start(0), qualities = record.start + shape.start(1);
    const i32 plus = bases + span + eol_len;
#pragma unroll 1
    for (u32 copy = 0; copy <= shape.repeats_name(); copy++) {
        const i32 place = copy == 0 ? record.start : plus;
        if (tile.shows(place, shape.name_len)) names.write(tile, parts, place);
    }
    tile.put(plus, '+');
    const i32 line_ends[] = {bases, plus, qualities, qualities + span + eol_len};
#pragma unroll
    for (const i32 end : line_ends) {
        if (eol_len == 2) tile.put(end - 2, '\r');
        tile.put(end - 1, '\n');
    }
}

DEVICE Rule write_block(Shared& shared, const BlockJob& job, const TrackModel* models) {
    BlockParser block(job, shared.fields);
    if (const Rule broken = block.broken()) return broken;
    u32 base_count = 0, quality_count = 0;
#pragma unroll 1
    for (u32 i = 0; i < 2; i++) {
        base_count = quality_count;
        quality_count = block.track(models[i], job.len - base_count).len;
        if (const Rule broken = block.broken()) return broken;
    }
    u8* values = base_values(job);
    const i32 window = job.len - block.tail.len,
              qualities = values_after(values, base_count) - values;
    const i32 track_ends[] = {i32(base_count), qualities + i32(quality_count)};
    for (u32 i = lane_id(); i < block.tail.len; i += WARP) {
        job.out[window + i] = block.payload.bytes[block.tail.at + i];
    }

    if (lane_id() == 0) shared.shapes[0] = block.lengths, shared.shapes[1] = block.styles;
    __syncwarp();
    Tile tile(shared.tile, job.out, window);
    Names names(block, shared.fields);
    Names::Parts parts;
    // The first record is a batch of its own. These say where the next batch starts.
    i32 start = -block.skip;
    i32 origins[] = {-i32(block.first.values_before(0, block.skip)),
                     qualities - i32(block.first.values_before(1, block.skip))};
    Shape shape = block.first;
    for (u32 count = 1, left = block.later;; left -= count) {
        const bool exists = lane_id() < count, is_last = left == 0 && lane_id() == count - 1;
        const u32 size = exists ? shape.size() : 0, length = exists ? shape.length : 0;
        const i32 end = start + warp_prefix_sum(size), taken = warp_prefix_sum(length) - length;
        const Record record{
            shape, exists, end - i32(size), {origins[0] + taken, origins[1] + taken}};
        if (any_lane(exists && (record.start >= window || (is_last && end < window)))) return N5;
#pragma unroll
        for (u32 track = 0; track < 2; track++) {
            const i32 used =
                record.origins[track] + shape.values_before(track, window - record.start);
            const bool fits = is_last ? used == track_ends[track] : used <= track_ends[track];
            if (any_lane(exists && !fits)) return N6;
            origins[track] += from_last_lane(taken + length);
        }

        start = from_last_lane(end);
        while (tile.from() < min(start, window)) {
            const bool shows = exists && tile.shows(record.start, size);
            write_plain(tile, shared.lines, record, shows && record.is_plain(), values,
                        track_ends[1]);
            write_wrapped(tile, record, values, lanes_with(shows && !record.is_plain()));
            if (shows) write_frame(tile, record, names, parts);
            if (start < tile.to()) break;
            tile.flush();
        }
        if (left == 0) return OK;

        count = min(left, WARP);
        bool has_bad_list = false;
#pragma unroll 1
        for (List& list : shared.shapes) {
            shape.length = shape.style;
            shape.style = list.next_shared(block.words, count, has_bad_list);
        }
        if (any_lane(has_bad_list)) return N2;
        if (const Rule broken = names.read(block, count, parts, shape.name_len)) return broken;
        if (any_lane(lane_id() < count && !shape.is_in_range())) return N4;
    }
}

}  // namespace

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH * 3 / 4)
    write_text(const Blocks blocks, const Models models, Status* status) {
    __shared__ Shared shared;
    BlockJob job(blocks, blockIdx.x);
    if (!job.is_of(READS)) return;
    const ModelPlace model = find_model(job, models);
    if (model.broken != OK) return;
    const auto* tracks = reinterpret_cast<const TrackModel*>(models.words + model.at);
    const Rule broken = write_block(shared, job, tracks);
    // Finding the job again is cheaper than keeping it in registers.
    BlockJob(blocks, blockIdx.x).finish(blocks, broken, status);
}
