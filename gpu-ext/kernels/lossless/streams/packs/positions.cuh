// Turns the gaps and runs of a DNA pack into lists of positions, so that any row of the chunk can
// be unpacked on its own. The warp that decodes such a part lists it as well.
#pragma once

#include "common/numbers.cuh"
#include "lossless/streams/pieces.cuh"

// Rising positions in a chunk. One that does not count is NONE.
struct Positions {
    u32* before;  // for each row and for the end: how many positions lie in earlier rows
    u32* all;
    u32 most;

    Positions() = default;

    DEVICE Positions(const ChunkJob& job, u32 part) {
        const Piece& piece = job.chunk().pieces[part];
        all = reinterpret_cast<u32*>(job.room() + piece.list);
        most = piece.most;
        before = all + most;
    }

    struct Indexes {
        u32 first, end;
    };

    // Those of `count` rows. The list lies in scratch, so it is not trusted.
    DEVICE Indexes in_rows(u32 first, u32 count) const {
        if (most == 0) return {0, 0};
        const u32* own = in_global(before) + first;
        return {min(own[0], most), min(own[count], most)};
    }

    DEVICE u32 operator[](u32 index) const { return in_global(all)[index]; }
};

// Writes a list from gaps, of which each lane brings one at a time. It stops at the chunk's end.
// Even a damaged pack gets a whole list, in which no position comes twice.
class PositionWriter {
    Positions list;
    u32 len;
    u32 last = 0;  // the last position that this lane listed

public:
    u32 count = 0;  // of the listed positions
    u32 sum = 0;    // of all gaps, up to one more than the chunk's length

    DEVICE explicit PositionWriter(const PieceJob& job)
        : list(job, job.number), len(job.chunk().len) {
        // The part has just been written.
        __syncwarp();
    }

    DEVICE void add(Numbers gaps, bool counts) {
        const u32 gap = gaps.is_here ? min(gaps.value, len + 1) : 0;
        const u32 own = sum + warp_prefix_sum(gap), inside = lanes_with(own < len);
        if (gaps.is_here && own < len) put(count + rank_in(gaps.lanes), own - gap, own, counts);
        sum = min(from_last_lane(own), len + 1);
        count += __popc(gaps.lanes & inside);
    }

    // Takes four gaps of one byte from each lane, unless some are not that or would pass the end.
    DEVICE bool add_bytes(u32 gaps) {
        const u32 own_sum = __dp4a(gaps, 0x01010101u, 0u), own_end = sum + warp_prefix_sum(own_sum);
        const bool is_long_or_zero = (gaps | (gaps - 0x01010101)) & 0x80808080;
        if (any_lane(is_long_or_zero || own_end >= len)) return false;
        u32 position = own_end - own_sum;
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            const u32 before = position;
            position += gaps >> 8 * i & 0xFF;
            put<true>(count + 4 * lane_id() + i, before, position, true);
        }
        sum = from_last_lane(own_end), count += 4 * WARP;
        return true;
    }

    DEVICE void finish() {
        if (lane_id() == 0) list.before[0] = 0;
        const u32 last_of_all = ~warp_min(~last), first = last_of_all / PACK_ROW + 1;
        for (u32 row = first + lane_id(); row < len / PACK_ROW + 2; row += WARP) {
            list.before[row] = count;
        }
    }

private:
    // Lists a position, and the rows that start since the one `before` it. If that IS_NEAR, there
    // is at most one.
    template <bool IS_NEAR = false>
    DEVICE void put(u32 index, u32 before, u32 position, bool counts) {
        if (index < list.most) list.all[index] = counts ? position : NONE;
#pragma unroll 1
        for (u32 row = position / PACK_ROW; row > before / PACK_ROW; row--) {
            list.before[row] = index;
            if (IS_NEAR) break;
        }
        last = position;
    }
};

// Lists the ends of an open pack's runs, or its exceptions, and checks their rule.
DEVICE Rule list_lebs(const PieceJob& job, u32* shared) {
    const bool is_case = job.number == CASE_PART;
    const u32 len = job.chunk().len;
    const Slice part = job.part(job.number);
    PositionWriter writer(job);
    Lebs<> lebs(part, shared);
    bool is_bad = part.bytes[part.len - 1] >= 0x80;
    const Words words(part.bytes, part.len);
    while (!lebs.is_done()) {
        // Line ends make gaps of one byte, which go faster.
        if (lebs.at % (4 * WARP) == 0 && part.len - lebs.at >= 4 * WARP) {
            const bool is_between = lebs.at == 0 || part.bytes[lebs.at - 1] < 0x80;
            if (is_between && writer.add_bytes(words[lebs.at / 4 + lane_id()])) {
                lebs.skip(4 * WARP);
                continue;
            }
        }
        const Numbers gaps = lebs.next();
        const bool repeats =
            gaps.value == 0 && (writer.sum > 0 || writer.count + rank_in(gaps.lanes) > 0);
        is_bad |= gaps.is_here && repeats;
        writer.add(gaps, !repeats);
    }
    writer.finish();
    const u32 exceptions = job.chunk().pieces[VALUES_PART].len;
    const bool fits = is_case ? writer.sum == len : writer.sum < len && writer.count == exceptions;
    return fits && !any_lane(is_bad) ? OK : is_case ? O2 : O3;
}

// Lists a pack's exceptions from their 32-bit gaps. Of equal positions the last one counts.
DEVICE void list_words(const PieceJob& job) {
    const Slice part = job.part(GAPS_PART);
    const u32 *gaps = reinterpret_cast<const u32*>(part.bytes), total = part.len / 4;
    PositionWriter writer(job);
    for (u32 first = 0; first < total; first += WARP) {
        const u32 i = first + lane_id();
        writer.add({i < total, i < total ? gaps[i] : 0}, i + 1 >= total || gaps[i + 1] != 0);
    }
    writer.finish();
}
