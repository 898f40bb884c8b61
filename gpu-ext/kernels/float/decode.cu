// Decoding a unit (spec/fsz.md, sections 2 to 4).
//
// The records are untrusted. No unit reads any of them unless `measure` has found that the table
// describes no more bytes than there are, which puts every offset in bounds.
// ptx: 75 80

#include "float/decode.cuh"
#include "float/group_sum.cuh"
#include "float/planes.cuh"
#include "float/scan.cuh"
#include "float/tiles.cuh"

// Shared memory has the warps' sums first, and the values behind them or, if need be, over them.
template <typename F>
DEVICE Place place_records(Place (*order)(u32, WarpSums&), u32 words) {
    const Place place = order(words, *reinterpret_cast<WarpSums*>(shared_memory()));
    if (IS_CRAMPED<F>) __syncthreads();
    return place;
}

// The first unit of a group checks all of it against the trailer's index. The others are decoding
// the same records meanwhile, so they come from memory only once.
DEVICE void verify_group(const DecodeWork& work, u32 job_number) {
    const DecodeJob& job = work.jobs[job_number];
    const u32 unit = blockIdx.x - job.array.first_unit;
    const GroupEntries entries(job.array, job.table, unit, job.slots);
    if (entries.tiles == 0) return;

    const u32 group = job.slots == 1 ? unit : unit / 4;
    const u64 start = 4 * (work.starts[blockIdx.x] - work.starts[job.array.first_unit]);
    const u32 words = work.starts[blockIdx.x + job.slots] - work.starts[blockIdx.x];
    const u8* const listed = job.index + INDEX_ENTRY_BYTES * u64(group);
    const bool is_last = unit + job.slots == job.array.units;
    const u64 end =
        is_last ? job.record_bytes : load<u64>(listed + INDEX_ENTRY_BYTES) - job.first_offset;
    const bool is_placed =
        load<u64>(listed) - job.first_offset == start && start + 4 * words == end;
    const u64 expected = load<u64>(listed + 8);

    // The sum does not wait for the index: the table alone says whether the records are in bounds.
    u64* const sums = reinterpret_cast<u64*>(shared_memory());
    const bool is_inside = start + 4 * words <= job.record_bytes;
    const u64 checksum = group_checksum(job.first_group + group, entries, job.records + start,
                                        is_inside ? words : 0, sums);
    if (threadIdx.x == 0 && !(is_inside && is_placed && checksum == expected))
        report(work, job_number, DAMAGED_GROUP_0 - group);
    __syncthreads();
}

// Decodes this thread's block from `from`, where block 0 of a centred tile has `mu` first.
template <typename F>
DEVICE void decode_sequence(const u8* from, u32 width, bool stores_mu, bool is_order2, F step,
                            const Tiles<F>& tiles) {
    F offset = stores_mu ? load<F>(from) : F(0);
    if (stores_mu) from += sizeof(F);
    Block sums;
    if (is_aligned(from, 4)) {
        unpack_planes<true>(from, width, sums);
    } else {
        unpack_planes<false>(from, width, sums);
    }
    offset = from_block(offset, 0);

    // Summing residuals once gives z in order 1 and d in order 2; summing d gives z.
    u32 sum_of_sums = sums[0];
#pragma unroll
    for (u32 k = 1; k < BLOCK_VALUES; ++k) {
        sums[k] += sums[k - 1];
        sum_of_sums += sums[k];
    }
    u32 before = tile_sum_before(sums[BLOCK_VALUES - 1]);
    u32 z = tile_sum_before(BLOCK_VALUES * before + sum_of_sums);

    if (is_order2 && width == 0) {
        // A ramp is the same formula over 0, 1, 2, …
        offset = fma(F(i32(z + before)), step, offset);
        step *= F(i32(before));
        z = ~0u;
        before = 1;
    }
    const u32 carry = opaque(is_order2);
    tiles.write_block([&](u32 k) {
        z = z * carry + (before + sums[k]);
        return fma(F(i32(z)), step, offset);
    });
}

template <typename F>
DEVICE void decode_v1(const DecodeJob& job, u64 tile, const u8* records, F step,
                      const Tiles<F>& tiles) {
    const u32 byte =
        tile < tiles_of(job.array) ? __ldg(job.table + ENTRY_BYTES * tile + block_in_tile()) : 0;
    const u32 width = byte & V1_WIDTH;
    const bool stores_mu = block_in_tile() == 0 && byte & V1_CENTRED;
    const Place place =
        place_records<F>(place_by_block, stores_mu * WORDS_OF<F> + block_words(width));
    decode_sequence(records + 4 * place.offset, width, stores_mu, from_block(byte, 0) & V1_ORDER2,
                    step, tiles);
}

// Spreads each tile's sequence around its holes. Returns false where rule S11 is broken.
template <typename F>
DEVICE bool open_holes(Entry entry, const u8* record, const Tiles<F>& tiles) {
    const u32 block = block_in_tile(), kind = entry.kind();
    u32 holes = 0;
    if (entry.a() >> block & 1) holes = load<u32>(record + 4 * __popc(entry.a() & low_bits(block)));
    if (kind == UNIFORM && entry.b() >> block & 1) holes = ~0u;
    if (kind == RAW) holes = low_bits(max(i32(entry.b() + 1 - block * BLOCK_VALUES), 0));
    const u32 before = tile_sum_before(__popc(holes)),
              count = from_block(before + __popc(holes), TILE_BLOCKS - 1);
    const bool is_valid = kind != LISTED || count == entry.b() + 1;

    const u8* exact = record + 4 * __popc(entry.a());
    const F uniform = kind == UNIFORM ? load<F>(exact) : F(0);
    F values[BLOCK_VALUES];
    u32 next = block * BLOCK_VALUES - before;
    __syncwarp();
#pragma unroll
    for (u32 k = 0; k < BLOCK_VALUES; ++k) values[k] = holes >> k & 1 ? uniform : tiles[next++];
    __syncwarp();
    tiles.write_block([&](u32 k) { return values[k]; });

    exact += before * sizeof(F);
    for (u32 left = kind >= LISTED && is_valid ? holes : 0; left != 0;
         left &= left - 1, exact += sizeof(F)) {
        tiles[block * BLOCK_VALUES + __ffs(left) - 1] = load<F>(exact);
    }
    return is_valid;
}

template <typename F>
DEVICE bool decode_v2(const DecodeJob& job, u64 tile, const u8* records, F step,
                      const Tiles<F>& tiles) {
    const Entry entry{tile < tiles_of(job.array) ? load<u64>(job.table + ENTRY_BYTES * tile) : 0};
    const u32 width = entry.width(block_in_tile());
    const u32 lead = block_in_tile() == 0 ? entry.lead_words(WORDS_OF<F>) : 0;
    const bool stores_mu = block_in_tile() == 0 && entry.has(V2_CENTRED);
    const Place place =
        place_records<F>(place_by_thread, lead + stores_mu * WORDS_OF<F> + block_words(width));
    if (entry.has(V2_FINE)) step = as<F>(job.eb);
    decode_sequence(records + 4 * (place.offset + lead), width, stores_mu, entry.has(V2_ORDER2),
                    step, tiles);
    if (!__any_sync(ALL_LANES, entry.kind() != NO_HOLES)) return true;
    return open_holes(entry, records + 4 * from_block(place.offset, 0), tiles);
}

template <typename F, bool IS_V2>
DEVICE void decode(const DecodeWork& work) {
    const u32 job_number = find_job(work.jobs, work.job_count, blockIdx.x);
    const DecodeJob& job = *global(work.jobs + job_number);
    if (job.is_v2 != IS_V2) return;
    if (job.index) verify_group(work, job_number);
    const u64* const starts = global(work.starts);
    const u64 first = starts[job.array.first_unit];
    const u64 described = 4 * (starts[job.array.first_unit + job.array.units] - first);

    const u32 unit = blockIdx.x - job.array.first_unit;
    const u64 tile = tile_of(unit, threadIdx.x / TILE_BLOCKS, job.slots);
    const u8* const records = job.records + 4 * (starts[blockIdx.x] - first);
    const F step = 2 * as<F>(job.eb);
    const Tiles<F> tiles(shared_memory() + (IS_CRAMPED<F> ? 0 : MESSAGE_BYTES));
    if (described > job.record_bytes || (described < job.record_bytes && !job.has_slack)) {
        if (threadIdx.x == 0) report(work, job_number, S9);
        // A caller of FSZ's C interface never asks for the verdict, so the values must show it.
        tiles.write_block([](u32) { return F(nanf("")); });
    } else if constexpr (IS_V2) {
        if (!decode_v2(job, tile, records, step, tiles)) report(work, job_number, S11);
    } else {
        decode_v1(job, tile, records, step, tiles);
    }
    tiles.store(job.array, unit, job.slots);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 4)
    decode_v1_f32(const __grid_constant__ DecodeWork work) {
    decode<float, false>(work);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 3)
    decode_v1_f64(const __grid_constant__ DecodeWork work) {
    decode<double, false>(work);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 4)
    decode_v2_f32(const __grid_constant__ DecodeWork work) {
    decode<float, true>(work);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 2)
    decode_v2_f64(const __grid_constant__ DecodeWork work) {
    decode<double, true>(work);
}
