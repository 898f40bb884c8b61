// Turns the text of each window into its row (spec/windows.md, section 2).

#include "abi/contigs.cuh"
#include "call/jobs.cuh"
#include "common/divisor.cuh"

// A warp for each row. Where the lines are uneven, it moves the row's letters together.
extern "C" __global__ void __launch_bounds__(WARP) join_lines(const Batch batch, Status* status) {
    const Row row = batch.rows[blockIdx.x];
    if (row.unwanted == NONE) return;
    u8* text = batch.texts + u64(blockIdx.x) * batch.text_len;
    u64 seen = 0;
    for (u32 at = row.lead; at < batch.text_len && seen < u64(row.unwanted) + row.len; at += WARP) {
        const u32 byte = at + lane_id() < batch.text_len ? text[at + lane_id()] : 0;
        const u32 letters = lanes_with(byte > ' ' && byte <= '~');
        const u64 own = seen + rank_in(letters);
        __syncwarp();
        if (letters >> lane_id() & 1 && own >= row.unwanted) {
            text[row.lead + own - row.unwanted] = byte;
        }
        seen += __popc(letters);
    }
    if (seen < u64(row.unwanted) + row.len && lane_id() == 0) {
        report(status, Stage::READ, blockIdx.x, SHORT);
    }
}

// A thread block for each part of each row, and a thread for four letters at a time.
extern "C" __global__ void __launch_bounds__(ROW_THREADS)
    write_rows(const Batch batch, const Form form, u8* out) {
    constexpr u32 TURNS = ROW_PART / ROW_THREADS / 4;
    const u32 parts = (batch.length + ROW_PART - 1) / ROW_PART, number = blockIdx.x / parts;
    const Row row = batch.rows[number];
    const u8* __restrict__ text = batch.texts + u64(number) * batch.text_len;
    const u16* __restrict__ alphabet = form.alphabets + (row.is_reverse ? 256 : 0);
    const Divisor width(max(row.width, 1u));
    const u32 first = blockIdx.x % parts * ROW_PART + 4 * threadIdx.x;

    u32 words[TURNS] = {}, others = 0;
#pragma unroll
    for (u32 i = 0; i < 4 * TURNS; i++) {
        const u32 place = first + i / 4 * 4 * ROW_THREADS + i % 4;
        const u32 letter = (row.is_reverse ? batch.length - 1 - place : place) - row.padding;
        const u32 at = row.lead + letter + width.divide(letter + row.column).quotient * row.gap;
        const u32 seen = alphabet[text[min(at, batch.text_len - 1)]];
        const u32 value = letter < row.len ? seen : form.padding;
        words[i / 4] |= value % IS_OTHER << i % 4 * 8;
        others += value / IS_OTHER;
    }
    if (batch.others) {
        others = warp_sum(others);
        if (lane_id() == 0 && others > 0) atomicAdd(&batch.others[number], others);
    }

    const u32 size = form.is_one_hot ? 4 : 1;
#pragma unroll
    for (u32 turn = 0; turn < TURNS; turn++) {
        const u32 place = first + turn * 4 * ROW_THREADS, word = words[turn];
        if (place >= batch.length) break;
        u8* to = out + (u64(number) * batch.length + place) * size;
        const auto hot = [&](u32 i) { return __funnelshift_lc(0, 1, 8 * (word >> 8 * i & 0xFF)); };
        const u32 count = min(batch.length - place, 4u);
        if (count < 4 || misalignment(to, 4 * size) != 0) {
#pragma unroll 1
            for (u32 i = 0; i < count * size; i++)
                to[i] = (size == 4 ? hot(i / 4) : word) >> i % 4 * 8;
        } else if (size == 4) {
            *reinterpret_cast<uint4*>(to) = make_uint4(hot(0), hot(1), hot(2), hot(3));
        } else {
            *reinterpret_cast<u32*>(to) = word;
        }
    }
}
