// Rebuilds rows of a literal chunk in shared memory, from the decoded parts of its DNA pack.
#pragma once

#include "common/cache.cuh"
#include "lossless/streams/packs/positions.cuh"

static_assert(PACK_ROW == 16 * WARP, "each lane has one vector of a row");

// The 16 letters of four bytes of bases.
DEVICE uint4 expand_bases(u32 packed) {
    constexpr u32 UPPER_CASE = 'A' | 'C' << 8 | 'G' << 16 | 'T' << 24;
    const u32 even = packed >> 2 & 0x33333333, odd = packed & 0x33333333;
    const u32 even_low = permute(UPPER_CASE, 0, even), odd_low = permute(UPPER_CASE, 0, odd);
    const u32 even_high = permute(UPPER_CASE, 0, even >> 16);
    const u32 odd_high = permute(UPPER_CASE, 0, odd >> 16);
    return make_uint4(
        __byte_perm(even_low, odd_low, 0x4051), __byte_perm(even_low, odd_low, 0x6273),
        __byte_perm(even_high, odd_high, 0x4051), __byte_perm(even_high, odd_high, 0x6273));
}

// Puts letter i in lower case if `bits` has bit i.
DEVICE uint4 with_case(uint4 letters, u32 bits) {
    return make_uint4(
        letters.x | spread_nibble(bits) << 5, letters.y | spread_nibble(bits >> 4) << 5,
        letters.z | spread_nibble(bits >> 8) << 5, letters.w | spread_nibble(bits >> 12) << 5);
}

// Some rows of a chunk, and the room for them.
struct Rows {
    u32 first, count;
    uint4* letters;
    u32* flips;  // a bit for each letter

    DEVICE u32 start() const { return first * PACK_ROW; }
    DEVICE u32 len() const { return count * PACK_ROW; }
    DEVICE u8* bytes() const { return reinterpret_cast<u8*>(letters); }
    DEVICE uint4& own(u32 row) const { return letters[row * WARP + lane_id()]; }
};

// Where the parts of a chunk are. A chunk that is no pack has all its bytes in the first.
class Pack {
    const u8* parts[PARTS];
    Positions lists[PARTS];
    u32 len;
    ChunkKind kind;

public:
    // By a warp, whose first lanes each look at one part.
    DEVICE void find(const ChunkJob& job) {
        const bool exists = job.unit != NONE;
        if (lane_id() == 0) len = exists ? job.chunk().len : 0;
        if (!exists || lane_id() >= PARTS) return;
        parts[lane_id()] = job.part(lane_id()).bytes;
        lists[lane_id()] = {job, lane_id()};
        if (lane_id() == 0) kind = job.chunk().kind;
    }

    // Writes those of the `rows` that the chunk has. They are at most MOST.
    template <u32 MOST>
    DEVICE void unpack(Rows rows) const {
        if (rows.start() >= len) return;
        const u32 left = len - rows.start();
        rows.count = min(rows.count, (left + PACK_ROW - 1) / PACK_ROW);
        if (kind == ChunkKind::PLAIN) {
            return copy_bytes(rows.bytes(), part(BASES_PART) + rows.start(), min(rows.len(), left));
        }

        const auto ends = lists[CASE_PART].in_rows(rows.first, rows.count);
        const auto changed = lists[GAPS_PART].in_rows(rows.first, rows.count);
        write_bases<MOST>(rows);
        if (kind == ChunkKind::DNA_PACK) apply_bits(rows);
        if (ends.end > 0) apply_runs(rows, ends);
        __syncwarp();
        apply_exceptions(rows, changed);
    }

private:
    DEVICE const u8* part(u32 number) const { return in_global(parts[number]); }

    template <u32 MOST>
    DEVICE void write_bases(Rows rows) const {
        const Words words(part(BASES_PART), (len + 3) / 4);
        uint2 loaded[MOST];
#pragma unroll
        for (u32 row = 0; row < MOST; row++) {
            loaded[row] = words.load((rows.first + row) * WARP + lane_id());
        }
        const u32 ahead = (rows.first + MOST) * (PACK_ROW / 4) + 4 * MOST * lane_id();
        if (ahead < len / 4) prefetch(part(BASES_PART) + ahead);
#pragma unroll
        for (u32 row = 0; row < MOST; row++) {
            if (row < rows.count) rows.own(row) = expand_bases(words.join(loaded[row]));
        }
    }

    // Mode 1's case is a bit for each position, the first in a byte's top bit.
    DEVICE void apply_bits(Rows rows) const {
        const u16* pairs = reinterpret_cast<const u16*>(part(CASE_PART));
#pragma unroll 1
        for (u32 row = 0; row < rows.count; row++) {
            const u32 pair = pairs[min((rows.first + row) * WARP + lane_id(), (len - 1) / 16)];
            rows.own(row) = with_case(rows.own(row), __brev(__byte_perm(pair, 0, 0x0144)));
        }
    }

    // In mode 2, each run's end flips the case.
    DEVICE void apply_runs(Rows rows, Positions::Indexes ends) const {
        u16* own_flips = reinterpret_cast<u16*>(rows.flips) + lane_id();
#pragma unroll 1
        for (u32 row = 0; row < rows.count; row++) own_flips[row * WARP] = 0;
        __syncwarp();
#pragma unroll 1
        for (u32 i = ends.first + lane_id(); i < ends.end; i += WARP) {
            const u32 at = lists[CASE_PART][i] - rows.start();
            if (at < rows.len()) atomicXor(&rows.flips[at / 32], 1u << at % 32);
        }
        __syncwarp();
        u32 flipped = ends.first;
#pragma unroll 1
        for (u32 row = 0; row < rows.count; row++) {
            u32 bits = own_flips[row * WARP];
#pragma unroll
            for (u32 step = 1; step < 16; step *= 2) bits ^= bits << step;
            const u32 odd_lanes = lanes_with(bits >> 15 & 1);
            rows.own(row) =
                with_case(rows.own(row), (flipped + rank_in(odd_lanes)) % 2 ? ~bits : bits);
            flipped += __popc(odd_lanes);
        }
    }

    // Most are line ends, of which there are a few dozen.
    DEVICE void apply_exceptions(Rows rows, Positions::Indexes changed) const {
        constexpr u32 IN_FLIGHT = 2;
        const Positions list = lists[GAPS_PART];
        const u8* values = part(VALUES_PART);
        const u32 ahead = changed.end + IN_FLIGHT * lane_id();
        if (ahead < list.most) prefetch(list.all + ahead), prefetch(values + ahead);
#pragma unroll 1
        for (u32 first = changed.first; first < changed.end; first += IN_FLIGHT * WARP) {
            u32 places[IN_FLIGHT], bytes[IN_FLIGHT];
#pragma unroll
            for (u32 i = 0; i < IN_FLIGHT; i++) {
                // Spare lanes load the last one again, and drop it.
                const u32 index = first + i * WARP + lane_id(), own = min(index, changed.end - 1);
                places[i] = list[own] - rows.start(), bytes[i] = opaque(values[own]);
                if (index != own) places[i] = NONE;
            }
#pragma unroll
            for (u32 i = 0; i < IN_FLIGHT; i++) {
                if (places[i] < rows.len()) rows.bytes()[places[i]] = bytes[i];
            }
        }
    }
};
