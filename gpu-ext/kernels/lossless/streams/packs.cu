// Rebuilds literal chunks from the decoded parts of their DNA packs, one tile at a time: bases and
// case in registers, exceptions in shared memory, and one store of the result.
// ptx: 75 90

#include "common/numbers.cuh"
#include "lossless/streams/pieces.cuh"

namespace {

constexpr u32 ROW = 16 * WARP, ROWS = 4, TILE = ROWS * ROW;
constexpr u32 UPPER_CASE = 'A' | 'C' << 8 | 'G' << 16 | 'T' << 24;

// The 16 letters of four bytes of bases.
DEVICE uint4 expand_bases(u32 packed) {
    const u32 even = packed >> 2 & 0x33333333, odd = packed & 0x33333333;
    const u32 even_low = __byte_perm(UPPER_CASE, 0, even),
              odd_low = __byte_perm(UPPER_CASE, 0, odd);
    const u32 even_high = __byte_perm(UPPER_CASE, 0, even >> 16);
    const u32 odd_high = __byte_perm(UPPER_CASE, 0, odd >> 16);
    return make_uint4(
        __byte_perm(even_low, odd_low, 0x4051), __byte_perm(even_low, odd_low, 0x6273),
        __byte_perm(even_high, odd_high, 0x4051), __byte_perm(even_high, odd_high, 0x6273));
}

// Puts letter i in lower case if `bits` has bit i.
DEVICE void apply_case(uint4& letters, u32 bits) {
    letters.x |= spread_nibble(bits) << 5;
    letters.y |= spread_nibble(bits >> 4) << 5;
    letters.z |= spread_nibble(bits >> 8) << 5;
    letters.w |= spread_nibble(bits >> 12) << 5;
}

// Rising positions in a chunk, one a lane, from the gaps between them. They stop at `limit`.
struct Positions {
    u32 limit;
    u32 own = NONE, last = 0;
    u32 index = 0, count = 0;  // of this lane's position, and of all so far

    DEVICE void advance(Numbers gaps) {
        const u32 sum =
            min(last + warp_prefix_sum(gaps.is_here ? min(gaps.value, limit) : 0), limit);
        own = gaps.is_here ? sum : NONE;
        last = from_last_lane(sum);
        index = count + rank_in(gaps.lanes);
        count += __popc(gaps.lanes);
    }
};

// Positions from LEB128 gaps, of which only the first may be 0.
struct LebPositions : Positions {
    Lebs<> gaps;
    bool is_bad;

    DEVICE LebPositions(Slice part, u32 limit, u32* shared) : Positions{limit}, gaps(part, shared) {
        is_bad = part.len > 0 && part.bytes[part.len - 1] >= 0x80;
    }

    DEVICE bool is_done() const { return gaps.is_done(); }

    DEVICE void next() {
        const Numbers numbers = gaps.next();
        advance(numbers);
        const bool repeats = numbers.is_here && numbers.value == 0 && index > 0;
        is_bad |= repeats;
        // Not even in a damaged pack do two lanes get the same position.
        if (repeats || own == limit) own = NONE;
    }
};

// Positions from 32-bit gaps. Of equal positions the last one counts.
struct WordPositions : Positions {
    const u32* gaps;
    u32 total, ahead;

    DEVICE WordPositions(Slice part, u32 limit)
        : Positions{limit}, gaps(reinterpret_cast<const u32*>(part.bytes)), total(part.len / 4) {
        ahead = lane_id() < total ? gaps[lane_id()] : 0;
    }

    DEVICE bool is_done() const { return count == total; }

    DEVICE void next() {
        advance({count + lane_id() < total, ahead});
        ahead = count + lane_id() < total ? gaps[count + lane_id()] : 0;
        const u32 following = __shfl_down_sync(ALL_LANES, own, 1);
        if (following == own && lane_id() < WARP - 1) own = NONE;
    }
};

// Mode 2's case: each run's end flips it.
class CaseRuns {
    LebPositions ends;
    u32* flips;  // a bit for each position of the tile
    u32 is_lower = 0;
    bool has_flips = true;

public:
    struct Shared {
        u32 flips[TILE / 32];
        ByteView::Shared bytes;
    };

    DEVICE CaseRuns(Slice part, u32 len, Shared& shared)
        : ends(part, len + 1, shared.bytes), flips(shared.flips) {}

    DEVICE void skip_to(u32 start) {
        while (ends.last < start && !ends.is_done()) ends.next();
        is_lower = (ends.count - __popc(lanes_with(ends.own != NONE && ends.own >= start))) % 2;
    }

    DEVICE void open_tile(u32 base) {
        if (has_flips) {
            for (u32 i = lane_id(); i < TILE / 32; i += WARP) flips[i] = 0;
            __syncwarp();
        }
        has_flips = false;
        for (;; ends.next()) {
            const u32 at = ends.own - base;
            if (at < TILE) atomicXor(&flips[at / 32], 1u << at % 32);
            has_flips |= at < TILE;
            if (ends.last >= base + TILE || ends.is_done()) break;
        }
        has_flips = any_lane(has_flips);
        __syncwarp();
    }

    DEVICE void apply(uint4& letters, u32 row) {
        if (has_flips) {
            u32 bits = reinterpret_cast<const u16*>(flips)[row * WARP + lane_id()];
#pragma unroll
            for (u32 step = 1; step < 16; step *= 2) bits ^= bits << step;
            const u32 odd_lanes = lanes_with(bits >> 15 & 1);
            apply_case(letters, (rank_in(odd_lanes) ^ is_lower) & 1 ? ~bits : bits);
            is_lower ^= __popc(odd_lanes) & 1;
        } else if (is_lower) {
            apply_case(letters, 0xFFFF);
        }
    }

    DEVICE bool is_valid(u32 len) {
        while (!ends.is_done()) ends.next();
        return ends.last == len && !any_lane(ends.is_bad);
    }
};

// Mode 1's case: a bit for each position, the first in a byte's top bit.
class CaseBits {
    const u16* pairs;
    u32 last, loaded[ROWS];

public:
    DEVICE CaseBits(Slice part) : pairs(reinterpret_cast<const u16*>(part.bytes)) {
        last = (part.len - 1) / 2;
    }

    DEVICE void skip_to(u32) {}

    DEVICE void open_tile(u32 base) {
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            loaded[row] = pairs[min(base / 16 + row * WARP + lane_id(), last)];
        }
    }

    DEVICE void apply(uint4& letters, u32 row) const {
        apply_case(letters, __brev(__byte_perm(loaded[row], 0, 0x0144)));
    }
};

// The tiles `start..end` of a chunk's output, which has room up to a multiple of 16 bytes.
struct Share {
    u8* out;
    u32 start, end;
};

template <typename Case, typename Exceptions>
DEVICE void unpack(Slice packed, Case& cases, Exceptions& exceptions, ByteView values, uint4* tile,
                   Share share) {
    const Words bases(packed.bytes, packed.len);
    uint2 ahead[ROWS];
#pragma unroll
    for (u32 row = 0; row < ROWS; row++)
        ahead[row] = bases.load(share.start / 16 + row * WARP + lane_id());
    cases.skip_to(share.start);
    u32 value = 0;

    for (u32 base = share.start; base < share.end; base += TILE) {
        cases.open_tile(base);
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            uint4 letters = expand_bases(bases.join(ahead[row]));
            ahead[row] = bases.load((base + TILE) / 16 + row * WARP + lane_id());
            cases.apply(letters, row);
            tile[row * WARP + lane_id()] = letters;
        }
        for (;;) {
            __syncwarp();
            const u32 at = exceptions.own - base;
            if (at < TILE) reinterpret_cast<u8*>(tile)[at] = value;
            if (exceptions.last >= base + TILE || exceptions.is_done()) break;
            const u32 first = exceptions.count;
            exceptions.next();
            value = values.take(exceptions.count - first)[exceptions.index - first];
        }
        __syncwarp();
#pragma unroll
        for (u32 row = 0; row < ROWS; row++) {
            const u32 at = base + row * ROW + 16 * lane_id();
            if (at < share.end)
                *reinterpret_cast<uint4*>(share.out + at) = tile[row * WARP + lane_id()];
        }
    }
}

}  // namespace

// `split` warps share each chunk, which makes a call that has few chunks quicker.
extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    unpack_dna(const ChunkStream stream, u32 split, Status* status) {
    __shared__ uint4 tile[TILE / 16];
    __shared__ CaseRuns::Shared runs;
    __shared__ ByteView::Shared staged_gaps, staged_values;
    const u32 slot = blockIdx.x / split, unit = unit_in(stream.selection, slot);
    if (unit == NONE || stream.chunks[unit].kind == ChunkKind::PLAIN) return;
    const Chunk& chunk = stream.chunks[unit];
    const auto part = [&](u32 index) {
        const Piece& piece = chunk.pieces[index];
        const bool is_raw = piece.kind == PieceKind::RAW;
        return Slice{is_raw ? stream.file + piece.at : piece_out(stream, slot, chunk, piece),
                     piece.len};
    };
    const u32 len = chunk.len, each = (len + split * TILE - 1) / (split * TILE) * TILE;
    const u32 start = blockIdx.x % split * each;
    if (start >= len) return;
    const Share share{chunk_out(stream, slot), start, min(start + each, len)};
    const ByteView values(part(3), staged_values);

    if (chunk.kind == ChunkKind::DNA_PACK) {
        CaseBits cases(part(1));
        WordPositions exceptions(part(2), len);
        return unpack(part(0), cases, exceptions, values, tile, share);
    }
    CaseRuns cases(part(1), len, runs);
    LebPositions exceptions(part(2), len, staged_gaps);
    unpack(part(0), cases, exceptions, values, tile, share);
    if (share.end < len) return;
    // Gaps are left over only once a position has reached the chunk's end.
    const bool gaps_fit = exceptions.last < len && exceptions.count == part(3).len;
    const Rule broken = !cases.is_valid(len)                       ? O2
                        : !gaps_fit || any_lane(exceptions.is_bad) ? O3
                                                                   : OK;
    if (broken != OK && lane_id() == 0) report(status, Stage::PACK, unit, broken);
}
