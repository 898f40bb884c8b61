// Batches of reads by number. Each is fetched as a window around its group of the sequence index,
// and found there by the rules of spec/sequences.md, section 1.

#include "abi/sequence.cuh"
#include "call/jobs.cuh"

namespace {

// The group with this read, which must exist.
DEVICE const Group* group_of(const Reads& reads, u64 number) {
    const Group* group = reads.groups;
    for (u32 count = reads.group_count; count > 1; count -= count / 2) {
        if (group[count / 2].first_read <= number) group += count / 2;
    }
    return group;
}

DEVICE u64 window_of(const Reads& reads, const Group& group) {
    return min(group.start, reads.last_offset);
}

// A row of the output. What does not fit is dropped.
struct Row {
    u8* bytes;
    u32 width;

    DEVICE void pad(u32 len) const {
        if (len < width) fill_bytes(bytes + len, 0, width - len);
    }
};

// Walks through FASTQ, 32 bytes at a time.
class Text {
    Slice text;
    u32 at = 0;

    DEVICE u32 own_byte() const {
        return at + lane_id() < text.len ? text.bytes[at + lane_id()] : '\n';
    }
    DEVICE static bool is_base(u32 byte) { return byte >= 0x21 && byte <= 0x7E; }

    // Moves to the first base of the next line that has one, and returns it, or else 0.
    DEVICE u32 lead() {
        for (; at < text.len; at += WARP) {
            const u32 byte = own_byte();
            if (const u32 bases = lanes_with(is_base(byte))) {
                at += __ffs(bases) - 1;
                return from_lane(byte, __ffs(bases) - 1);
            }
        }
        return 0;
    }

    // Moves to the end of the line, and adds its bases to the `len` that `row` has.
    DEVICE u32 take_line(Row row, u32 len) {
        for (;; at += WARP) {
            const u32 byte = own_byte(), ends = lanes_with(byte == '\n' || byte == '\r');
            const u32 bases = lanes_with(is_base(byte)) & (ends - 1) & ~ends;
            const u32 place = len + rank_in(bases);
            if (bases >> lane_id() & 1 && place < row.width) row.bytes[place] = byte;
            len += __popc(bases);
            if (ends == 0) continue;
            at += __ffs(ends) - 1;
            return len;
        }
    }

public:
    DEVICE explicit Text(Slice text) : text(text) {}

    // Takes the next read, and returns its length, or NONE if there is no such read.
    DEVICE u32 take_read(Row bases, Row qualities) {
        if (lead() != '@') return NONE;
        take_line({}, 0);
        u32 len = 0, scores = 0;
        for (u32 first; (first = lead()) != '+';) {
            if (first == 0 || first == '@') return NONE;
            len = take_line(bases, len);
        }
        take_line({}, 0);
        while (scores < len && lead() != 0) scores = take_line(qualities, scores);
        return scores == len ? len : NONE;
    }
};

}  // namespace

// A thread for each read.
extern "C" __global__ void find_reads(const Reads reads, u64* offsets, Status* status) {
    const u32 row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= reads.rows) return;
    const u64 number = reads.numbers[row];
    if (number >= reads.count) report(status, Stage::NUMBER, row, OK);
    offsets[row] = number < reads.count ? window_of(reads, *group_of(reads, number)) : 0;
}

// A warp for each read. The row of one that is not found is empty.
extern "C" __global__ void __launch_bounds__(WARP)
    cut_reads(const Reads reads, const u8* windows, u8* bases, u8* qualities, u32* lengths,
              Status* status) {
    const u64 row = blockIdx.x, number = reads.numbers[row];
    const Row rows[] = {{bases + row * reads.width, reads.width},
                        {qualities + row * reads.width, reads.width}};
    u32 len = 0;
    if (number < reads.count) {
        const Group& group = *group_of(reads, number);
        const u32 lead = group.start - window_of(reads, group);
        Text text({windows + row * reads.window_len + lead, u32(group.len)});
        for (u64 read = group.first_read; read <= number && len != NONE; read++) {
            len =
                text.take_read(read == number ? rows[0] : Row{}, read == number ? rows[1] : Row{});
        }
        if (len == NONE && lane_id() == 0) report(status, Stage::READ, row, OK);
        if (len == NONE) len = 0;
    }
    __syncwarp();
    for (const Row& own : rows) own.pad(len);
    if (lane_id() == 0) lengths[row] = len;
}
