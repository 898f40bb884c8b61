// A warp codes a block of FASTA as `bases`, in one pass over its text. It leaves to the CPU a block
// that is irregular, or that the CPU would try to store as `bytes`.
// ptx: 75 90

#include "abi/dense/bases/encode.cuh"
#include "dense/bases/encode/lines.cuh"
#include "entropy/list_writer.cuh"

namespace {

// Whether the probe at `end` of the aligned `bytes` is also found before it.
DEVICE bool repeats(const u8* bytes, u32 end) {
    static_assert(PROBE_LEN == 8);
    const u32* words = reinterpret_cast<const u32*>(bytes);
    const auto word_at = [&](u32 at) {
        return __funnelshift_r(words[at / 4], words[at / 4 + 1], 8 * at);
    };
    const u32 low = word_at(end), high = word_at(end + 4);
    bool is_found = false;
#pragma unroll 4
    for (u32 start = 16 * lane_id(); start < end; start += 16 * WARP) {
        const uint4 vector = *reinterpret_cast<const uint4*>(bytes + start);
        const u32 w[] = {vector.x, vector.y, vector.z, vector.w, words[start / 4 + 4]};
        bool is_near = false;
#pragma unroll
        for (u32 i = 0; i < 16; i++)
            is_near |= __funnelshift_r(w[i / 4], w[i / 4 + 1], 8 * i) == low;
#pragma unroll 1
        for (u32 at = start; is_near && at < start + 16 && at + PROBE_LEN <= end; at++) {
            is_found |= word_at(at) == low && word_at(at + 4) == high;
        }
    }
    return any_lane(is_found);
}

// Whether at least `least` probes repeat in `len` bytes of bases.
DEVICE bool is_repetitive(const u8* literals, u32 len, u32 least) {
    u32 misses = 0;
#pragma unroll 1
    for (u32 probe = 1; probe <= PROBES && misses <= PROBES - least; probe++) {
        const u32 at = len * probe / (PROBES + 1);
        misses += at + PROBE_LEN > len || !repeats(literals, at);
    }
    return misses <= PROBES - least;
}

// Writes the fields between the literals and the raw bytes, and returns their length.
DEVICE u32 write_lists(BitWriter out, const Letters& letters, const Lines& lines, i32* terms) {
#pragma unroll 1
    for (u32 i = 0; i < 3; i++) {
        const Table table = i == 0 ? letters.changes : i == 1 ? letters.runs : lines.breaks;
        const u32 wanted = (i == 2 ? 3 : 0) | (table.len > 0 ? 4 : 0);
        if (wanted != 0) push_lebs(out, {lines.first.code, lines.column, table.len}, wanted);
#pragma unroll 1
        for (u32 column = 0; table.len > 0 && column < (i == 0 ? 1 : 3); column++) {
            ListWriter(table.column(column), table.len, terms).write(out);
        }
    }
    return out.pad();
}

DEVICE Finding encode_block(const Batch& batch, Staging& stage) {
    const Layout& layout = batch.layout;
    const u64 start = u64(blockIdx.x) * batch.block_size;
    const Text text{batch.text + start, u32(min(batch.len - start, u64(batch.block_size)))};
    u8* const work = batch.work + u64(blockIdx.x) * layout.len;
    u8* const literals = work + FRONT_LEN;
    const auto array = [&](u32 at) { return reinterpret_cast<u32*>(work + at); };
    const Table runs{array(layout.rows), layout.most_rows};
    Letters letters(stage, literals, {array(layout.changes), layout.most_changes}, runs);
    Lines lines(text, {runs.column(3), layout.most_rows});
    if (!lines.split(letters) || letters.changes.len > layout.most_changes ||
        letters.runs.len > (letters.bases + letters.others) / ROW_SHARE + 1 ||
        lines.breaks.len > text.len / ROW_SHARE + 1) {
        return {};
    }
    letters.finish();
    const u32 packed_len = letters.bases / 4, front_len = 1 + BitWriter::leb_len(letters.bases);
    if (is_repetitive(literals, packed_len, batch.least_repeats)) return {};

    u8* const lists = work + layout.lists;
    i32* const terms = reinterpret_cast<i32*>(array(layout.terms));
    const u32 lists_len = write_lists({lists, layout.lists_len}, letters, lines, terms);
    const u32 first_len = front_len + (letters.bases + 3) / 4;
    const u32 stored = first_len + lists_len + lines.raw_len;
    if (stored >= text.len || stored > packed_len + packed_len / EXTRA_SHARE + EXTRA_LEN) return {};

    const u32 flags = batch.flags | (letters.changes.len > 0 ? CASE : 0) |
                      (letters.runs.len > 0 ? OTHERS : 0) | (lines.breaks.len > 0 ? BREAKS : 0);
    u8* const front = literals - front_len;
    if (lane_id() < front_len)
        front[lane_id()] = (leb_bytes(letters.bases) << 8 | flags) >> 8 * lane_id();
    const u32 notes_len = 3 * lines.breaks.len + (lines.raw_len + 3) / 4;
    const u32 notes =
        uniform(lane_id() == 0 && notes_len > 0 ? atomicAdd(batch.notes_len, notes_len) : 0);
    u8* const raw = reinterpret_cast<u8*>(batch.notes + notes + 3 * lines.breaks.len);
    lines.note(batch.notes + notes, raw);
    if (lane_id() == 0) {
        Part* const parts = batch.parts + PARTS * blockIdx.x;
        parts[0] = {front, first_len}, parts[1] = {lists, lists_len},
        parts[2] = {raw, lines.raw_len};
    }
    return {stored, lines.first.code, lines.column, lines.breaks.len, notes};
}

}  // namespace

extern "C" __global__ void __launch_bounds__(WARP, 32)
    encode_bases(const __grid_constant__ Batch batch) {
    __shared__ Staging stage;
    const Finding finding = encode_block(batch, stage);
    if (lane_id() == 0) batch.findings[blockIdx.x] = finding;
}
