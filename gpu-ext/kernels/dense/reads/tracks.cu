// Decodes the bases and the qualities of `reads` blocks into their scratch.
// ptx: 75 90

#include "dense/reads/symbols.cuh"

namespace {

DEVICE void unpack(const BlockParser& block, const TrackModel& model, const Track& track,
                   u8* values) {
    const uint2 letters = letters_of(model);
    // Moves each two of 16 bits to a nibble.
    const auto nibbles = [](u32 bits) {
        bits = (bits | bits << 4) & 0x0F0F0F0F;
        return (bits | bits << 2) & 0x33333333;
    };
    constexpr u32 IN_FLIGHT = 8;
    for (u32 first = lane_id(); 16 * first < track.len; first += IN_FLIGHT * WARP) {
        u32 ranks[IN_FLIGHT];
#pragma unroll
        for (u32 i = 0; i < IN_FLIGHT; i++) {
            ranks[i] = block.words.bits_from(track.ranks_at + 32 * (first + i * WARP));
        }
#pragma unroll
        for (u32 i = 0; i < IN_FLIGHT; i++) {
            const u32 low = nibbles(__byte_perm(ranks[i], 0, 0x4140));
            const u32 high = nibbles(__byte_perm(ranks[i], 0, 0x4342));
            // A branch here would hold back the loads. Vectors past the end share a spare one.
            reinterpret_cast<uint4*>(values)[min(first + i * WARP, track.len / 16 + 1)] =
                make_uint4(spell(letters, low), spell(letters, low >> 16), spell(letters, high),
                           spell(letters, high >> 16));
        }
    }
}

// Sets a bit for each symbol that starts a later record, after `taken` values of the first. The
// text kernel refuses lengths that are bad, or that do not suit the track.
DEVICE void mark_starts(const BlockParser& block, u32 shift, u32 len, u32 taken, u32* marks) {
    for (u32 word = lane_id(); word <= len >> shift >> 5; word += WARP) marks[word] = 0;
    __syncwarp();
    List lengths = block.lengths;
    for (u32 done = 0; done < block.later && taken < len; done += WARP) {
        bool is_bad = false;
        const u32 count = min(WARP, block.later - done);
        const u32 length = min(lengths.next(block.words, count, is_bad), len);
        const u32 end = taken + warp_prefix_sum(length), start = end - length;
        const u32 symbol = (start + shift) >> shift;
        if (lane_id() < count && symbol << shift < len) {
            atomicOr(&marks[symbol / 32], 1u << symbol % 32);
        }
        taken = from_last_lane(end);
    }
    __syncwarp();
}

DEVICE Rule write_runs(const Words& words, Track& track, u8* values) {
    constexpr u32 SHORT = 4;
    __syncwarp();
    for (u32 done = 0, at = 0; done < track.runs; done += WARP) {
        const u32 count = min(WARP, track.runs - done);
        bool is_bad = false;
        u32 gap, size = 0, byte = 0;
        auto& [gaps, sizes, bytes] = track.lists;
#pragma unroll 1
        for (u32 i = 0; i < 3; i++) {
            List list = gaps;
            const u32 value = list.next(words, count, is_bad);
            gap = size, size = byte, byte = lane_id() < count ? min(value, 2 * MAX_BLOCK_LEN) : 0;
            gaps = sizes, sizes = bytes, bytes = list;
        }
        const u32 end = at + warp_prefix_sum(gap + size), start = end - size;
        if (any_lane(is_bad)) return N2;
        if (any_lane(end > track.len || byte > 0xFF)) return N9;
        for (u32 i = 0; i < size && size <= SHORT; i++) values[start + i] = byte;
        for (u32 lanes = lanes_with(size > SHORT); lanes != 0; lanes &= lanes - 1) {
            const u32 lane = __ffs(lanes) - 1;
            fill_bytes(values + from_lane(start, lane), from_lane(byte, lane),
                       from_lane(size, lane));
        }
        at = from_last_lane(end);
    }
    return OK;
}

// `staged` is a copy of `model` in shared memory, or null.
DEVICE Rule decode_block(SymbolStream::Shared& shared, const BlockJob& job, const u32* model,
                         const u32* staged) {
    const auto of_track = [](const u32* model, u32 track) -> const TrackModel& {
        return reinterpret_cast<const TrackModel*>(model)[track];
    };
    BlockParser block(job, nullptr);
    if (const Rule broken = block.broken()) return broken;
    Track tracks[2];
#pragma unroll 1
    for (u32 i = 0; i < 2; i++) {
        tracks[i] = block.track(of_track(model, i), job.len - (i == 0 ? 0 : tracks[0].len));
        if (const Rule broken = block.broken()) return broken;
    }
    const Slice rest = block.fields.rest();
    const bool is_coded = of_track(model, 0).width + of_track(model, 1).width > 0;
    if (is_coded ? rest.len < SymbolStream::STATES_LEN : rest.len > 0) return N1;
    // Without a coded track the stream is never used, and any readable bytes can stand for it.
    SymbolStream stream(shared, {in_global(is_coded ? rest.bytes : job.work),
                                 max(rest.len, SymbolStream::STATES_LEN)});
    if (is_coded && stream.has_low_state()) return N10;

    u8* values = base_values(job);
    u32* marks = column_marks(job);
#pragma unroll 1
    for (u32 i = 0; i < 2; i++) {
        const TrackModel& own = of_track(model, i);
        Track track = tracks[i];
        if (own.width == 0) {
            unpack(block, own, track, values);
        } else {
            const u32 shift = own.width - 1, count = (track.len + shift) >> shift;
            const u32 lane_len = (count + STEPS * WARP - 1) / (STEPS * WARP) * STEPS;
            const u32 hidden = block.first.values_before(i, block.skip);
            if (own.has_classes) {
                mark_starts(block, shift, track.len, block.first.length - hidden, marks);
            }
            const Columns columns(own.has_classes ? marks : nullptr, count, lane_len,
                                  hidden >> shift);
            // Two copies of the loop, so that the usual one has the short addresses of shared
            // memory.
            if (staged) {
                __builtin_assume(__isShared(staged));
                stream.decode(of_track(staged, i), staged, columns, lane_len, values);
            } else {
                stream.decode(own, model, columns, lane_len, values);
            }
        }
        if (const Rule broken = write_runs(block.words, track, values)) return broken;
        values = values_after(values, track.len);
    }
    return !is_coded || stream.is_spent() ? OK : N10;
}

}  // namespace

// The warps of a thread block mostly have the same tables. Those of one of them are staged in the
// `staged_len` words of dynamic shared memory, if they fit.
extern "C" __global__ void __launch_bounds__(TRACK_WARPS* WARP, WARPS_EACH / TRACK_WARPS)
    decode_tracks(const Blocks blocks, const Models models, u32 staged_len, Status* status) {
    extern __shared__ __align__(16) u32 staged[];
    __shared__ SymbolStream::Shared streams[TRACK_WARPS];
    __shared__ ModelPlace offers[TRACK_WARPS];

    BlockJob job(blocks, blockIdx.x * TRACK_WARPS + warp_id());
    const ModelPlace own = job.is_of(READS) ? find_model(job, models) : ModelPlace{};
    if (lane_id() == 0) offers[warp_id()] = own;
    __syncthreads();
    ModelPlace chosen{};
    for (const ModelPlace& offer : offers) {
        if (offer.len > 0 && offer.len <= staged_len) chosen = offer;
    }
    const uint4* vectors = reinterpret_cast<const uint4*>(models.words + chosen.at);
    for (u32 i = threadIdx.x; i < chosen.len / 4; i += blockDim.x) {
        reinterpret_cast<uint4*>(staged)[i] = vectors[i];
    }
    __syncthreads();

    if (!job.is_of(READS)) return;
    if (own.broken != OK) return job.refuse(own.broken, status);
    const bool is_staged = chosen.len > 0 && chosen.at == own.at;
    const Rule broken =
        decode_block(streams[warp_id()], job, models.words + own.at, is_staged ? staged : nullptr);
    if (broken != OK) job.refuse(broken, status);
}
