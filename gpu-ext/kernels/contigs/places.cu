// Finds the text of each window of a batch, by its coordinates or by the draw of spec/windows.md.

#include "abi/contigs.cuh"
#include "call/jobs.cuh"
#include "common/checksum.cuh"

namespace {

// Says where row `number` is to find the window at `start` of `contig`.
DEVICE void place(const Index& index, const Batch& batch, u32 number, const Contig& contig,
                  i64 start, bool is_reverse) {
    const u32 padding = start < 0 ? min(-u64(start), u64(batch.length)) : 0;
    const u64 first = min(u64(max(start, i64(0))), contig.len);
    Row row{padding,
            u32(min(u64(batch.length - padding), contig.len - first)),
            0,
            0,
            batch.length,
            0,
            NONE,
            is_reverse};
    u64 offset = 0;
    if (row.len > 0) {
        const u64 line = first / contig.width, column = first % contig.width;
        if (contig.stride == 0) {
            offset = index.marks[contig.start + line], row.unwanted = column;
        } else {
            offset = contig.start + line * contig.stride + column;
            // A line that is longer than a row ends at most once in it, as one of that length
            // would.
            row.width = min(contig.width, u64(batch.length));
            row.column = row.width - min(contig.width - column, u64(row.width));
            row.gap = contig.stride - contig.width;
        }
    }
    const u64 fetched = min(offset, batch.last_offset);
    row.lead = offset - fetched;
    batch.rows[number] = row, batch.offsets[number] = fetched, batch.others[number] = 0;
}

struct Generator {
    u64 state;

    DEVICE u64 next() { return checksum_mix(state += KEY_STEP); }

    DEVICE u64 below(u64 bound) {
        for (;;) {
            const u64 number = next(), low = number * bound;
            if (low >= bound || low >= -bound % bound) return __umul64hi(number, bound);
        }
    }
};

}  // namespace

// A thread for each window. A bad one is all padding.
extern "C" __global__ void place_rows(const Index index, const Batch batch, const Columns columns,
                                      Status* status) {
    const u32 number = blockIdx.x * blockDim.x + threadIdx.x;
    if (number >= batch.count) return;
    const u64 member = columns.member[number], own = columns.contig[number];
    const i64 start = columns.start[number];
    Contig contig{};
    if (member >= index.member_count || own >= index.firsts[member + 1] - index.firsts[member]) {
        report(status, Stage::WINDOW, number, UNKNOWN);
    } else {
        contig = index.contigs[index.firsts[member] + own];
        if (!batch.pads && (start < 0 || u64(start) + batch.length > contig.len)) {
            report(status, Stage::WINDOW, number, OUTSIDE);
            contig.len = 0;
        }
    }
    place(index, batch, number, contig, start, columns.reverse && columns.reverse[number]);
}

// A thread for each window. After the first attempt it moves only one that has too many N.
extern "C" __global__ void draw_rows(const Index index, const Batch batch, const Columns columns,
                                     const Draw draw, u32 attempt) {
    const u32 number = blockIdx.x * blockDim.x + threadIdx.x;
    if (number >= batch.count) return;
    const u64 key = Generator{draw.seed}.next() + draw.first_number + number;
    Generator generator{Generator{key}.next()};
    const bool is_reverse = generator.next() >> 11 < draw.reverse_below;
    if (attempt > 0) generator.state = draw.generators[number];
    // The state that is kept gives the row's place again.
    if (attempt > 0 && batch.others[number] > draw.most_others) generator.below(draw.starts);
    draw.generators[number] = generator.state;

    const u64 drawn = generator.below(draw.starts);
    const auto before = [&](u32 rank) {
        return index.ranks[rank].before - u64(rank) * (batch.length - 1);
    };
    u32 rank = 0;
    for (u32 count = draw.contigs; count > 1; count -= count / 2) {
        if (before(rank + count / 2) <= drawn) rank += count / 2;
    }
    const Contig contig = index.contigs[index.ranks[rank].place];
    const i64 start = drawn - before(rank);
    place(index, batch, number, contig, start, is_reverse);
    if (columns.member) {
        columns.member[number] = contig.member, columns.contig[number] = contig.number;
        columns.start[number] = start;
    }
    if (columns.reverse) columns.reverse[number] = is_reverse;
}
