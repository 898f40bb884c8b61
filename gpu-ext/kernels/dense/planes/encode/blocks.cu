// Encodes blocks of the `planes` kind. A thread block has a block, and reads its values from memory
// once. The planes go to the block's room, from where `write_records` gathers them. One that is to
// be coded is staged first, in shared memory if there is enough, and a warp codes each of its
// segments.
//
// ptx: 75 80

#include "common/cache.cuh"
#include "common/mailbox.cuh"
#include "dense/planes/encode/choice.cuh"
#include "dense/planes/encode/rans.cuh"

namespace {

// From this generation on, a multiprocessor's shared memory holds the planes of several blocks.
constexpr bool STAGES_IN_SHARED = __CUDA_ARCH__ >= 800;

// The run that has `block`. All threads make the call.
DEVICE const Run& find_run(const Batch& batch, u32 block) {
    const Run* first = batch.runs;
    for (u32 count = batch.run_count; count > 1;) {
        const u32 step = (count + ENCODER_THREADS - 1) / ENCODER_THREADS, own = threadIdx.x * step;
        const u32 passed =
            step * (__syncthreads_count(own < count && first[own].first_block <= block) - 1);
        first += passed, count = min(step, count - passed);
    }
    return *first;
}

// A block and its room.
struct Job {
    Run run;
    const u8* values;
    u32 count;
    u8* room;
    Part* parts;

    DEVICE static Job of(const Batch& batch, const Run& run, u32 block) {
        const u32 number = block - run.first_block;
        const u64 start = u64(number) * run.block_size;
        return {run, in_global(run.values) + start,
                u32(min(u64(run.block_size), run.size - start)) / run.width,
                in_global(batch.work) + run.work_at + u64(number) * run.block_room,
                batch.parts + run.first_part + number * run.width * PLANE_PARTS};
    }

    DEVICE u8* head(u32 plane) const { return in_global(room) + plane * run.plane_room; }
    DEVICE u8* body(u32 plane) const { return head(plane) + HEAD_ROOM; }

    DEVICE u8* stage() const {
        extern __shared__ uint4 staged[];
        return STAGES_IN_SHARED ? reinterpret_cast<u8*>(staged) : head(run.width);
    }
};

struct Shared {
    Job job;
    Choice choice;
    union {
        Sample sample;
        Codes codes;
    };
    u32 words[MAX_SEGMENTS];
};

// Writes each plane to its body, but for the one that is `staged`.
template <u32 W>
DEVICE void split(const Job& job, const Transform& transform, u32 staged) {
    constexpr u32 VALUES = Vector<W>::VALUES, ROUND = ENCODER_THREADS * VALUES, LOADS = 4;
    u8 *const stage = job.stage(), *const bodies = job.body(0);
    const Values<W> values{in_global(job.values), job.count};
    const u32 plane_room = job.run.plane_room;
    const auto store = [&](Vector<W> vector, u32 i) {
        vector.split();
#pragma unroll
        for (u32 p = 0; p < W; p++) {
            if (p == staged) {
                vector.store_plane(p, stage + i);
            } else {
                vector.store_plane(p, bodies + (p * plane_room + i));
            }
        }
    };
    u32 i = threadIdx.x * VALUES;
    if (transform.deltas == 0 && misalignment(values.bytes, VECTOR_LEN) == 0) {
#pragma unroll 1
        for (; i + (LOADS - 1) * ROUND + VALUES <= values.count; i += LOADS * ROUND) {
            uint4 loaded[LOADS];
#pragma unroll
            for (u32 j = 0; j < LOADS; j++) {
                loaded[j] = __ldcs(reinterpret_cast<const uint4*>(values.bytes + W * i) +
                                   j * ENCODER_THREADS);
            }
#pragma unroll
            for (u32 j = 0; j < LOADS; j++) {
                Vector<W> vector{{loaded[j].x, loaded[j].y, loaded[j].z, loaded[j].w}};
                if (transform.is_rotated) vector.rotate();
                store(vector, i + j * ROUND);
            }
        }
    }
#pragma unroll 1
    for (; i < values.count; i += ROUND) {
        Vector<W> vector;
        if (transform.deltas == 0) {
            vector = Vector<W>::load(values.bytes + W * i, W * (values.count - i));
            if (transform.is_rotated) vector.rotate();
        } else {
#pragma unroll 1
            for (u32 j = 0; j < VALUES; j++) {
                vector.push(values.residual(transform, i + j));
            }
        }
        store(vector, i);
    }
}

// Copies a plane between places that are aligned to 16.
DEVICE void copy_plane(u8* to, const u8* from, u32 len) {
    for (u32 i = threadIdx.x; 16 * i < len; i += ENCODER_THREADS) {
        reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
    }
}

struct Stored {
    u32 size;
    u32 in_head = 0;  // the bytes that lie from `TABLE_AT` on: none if the plane is raw
};

// Codes the plane that is staged, and notes its segments as parts.
DEVICE Stored code_plane(Shared& shared, const Job& job, u32 plane) {
    const u8* const stage = job.stage();
    u8* const table = job.head(plane) + TABLE_AT;
    shared.codes.counts[threadIdx.x] = 0;
    __syncthreads();
    shared.codes.count(stage, job.count);
    __syncthreads();
    if (shared.codes.counts[*stage] == job.count) {
        if (threadIdx.x == 0) *table = *stage;
        return {1, 1};
    }
    const u32 table_len = shared.codes.write_table(job.count, table);
    const u32 segments = (job.count + SEGMENT_LEN - 1) / SEGMENT_LEN;
    const u32 most = min(job.count, SEGMENT_LEN) / 2;
    if (const u32 start = warp_id() * SEGMENT_LEN; start < job.count) {
        u8* const end = job.body(plane) + (warp_id() + 1) * job.run.segment_room;
        const u32 words = shared.codes.encode(stage + start, min(job.count - start, SEGMENT_LEN),
                                              reinterpret_cast<u16*>(end), most);
        if (lane_id() < 2) table[table_len + 2 * warp_id() + lane_id()] = words >> 8 * lane_id();
        if (lane_id() == 0) {
            shared.words[warp_id()] = words;
            job.parts[plane * PLANE_PARTS + 1 + warp_id()] = {end - 2 * words - 4 * WARP,
                                                              2 * words + 4 * WARP};
        }
    }
    __syncthreads();
    const u32 in_head = table_len + 2 * segments;
    u32 size = in_head;
    for (u32 i = 0; i < segments; i++) {
        size += shared.words[i] > most ? job.count : 4 * WARP + 2 * shared.words[i];
    }
    if (size < job.count - job.count / RANS_GAIN) return {size, in_head};
    copy_plane(job.body(plane), stage, job.count);
    return {job.count};
}

// Writes `value` as a LEB that ends at `end`, and returns its start.
DEVICE u8* prepend_leb(u8* end, u32 value) {
    const u32 len = highest_bit(value) / 7 + 1;
    for (u32 i = 0; i < len; i++) (end - len)[i] = (value >> 7 * i & 0x7F) | u32(i + 1 < len) << 7;
    return end - len;
}

// Writes the fields before a plane, and completes its parts. Returns all that it
// adds to the payload. One thread makes the call.
DEVICE u32 finish_plane(const Job& job, const Transform& transform, u32 plane, Stored stored) {
    const auto [size, in_head] = stored;
    u8* const table = job.head(plane) + TABLE_AT;
    u8* start = prepend_leb(table, size);
    if (plane == 0) {
#pragma unroll
        for (u32 i = MAX_DELTAS; i > 0; i--) {
            if (i <= transform.deltas) start = prepend_leb(start, transform.strides[i - 1]);
        }
        *--start = highest_bit(job.run.width) | transform.deltas << DELTAS_SHIFT |
                   (transform.is_rotated ? ROTATED : 0);
    }
    const bool is_raw = in_head == 0;
    Part* const parts = job.parts + plane * PLANE_PARTS;
    parts[0] = {start, u32(table - start) + in_head};
    const u32 segments = is_raw || size == 1 ? 0 : (job.count + SEGMENT_LEN - 1) / SEGMENT_LEN;
    for (u32 i = segments; i < MAX_SEGMENTS; i++) parts[1 + i] = {};
    if (is_raw) parts[1] = {job.body(plane), size};
    return table - start + size;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(ENCODER_THREADS, 3) encode_planes(const Batch batch) {
    static_assert(ENCODER_THREADS == 256 && ENCODER_THREADS / WARP >= MAX_WIDTH);
    __shared__ Shared shared;
    const Run& run = find_run(batch, blockIdx.x);
    if (threadIdx.x == 0) shared.job = Job::of(batch, run, blockIdx.x);
    __syncthreads();
    const Job& job = shared.job;
    const Choice& choice = shared.choice;
    prefetch_all(job.values, job.count * job.run.width);
    with_width(job.run.width, [&](auto width) {
        constexpr u32 W = decltype(width)::value;
        const Values<W> values{in_global(job.values), job.count};
        const Choice best = Choice::best(shared.sample, job.run, values, batch.weights);
        if (threadIdx.x == 0) shared.choice = best;
        split<W>(job, best.transform, highest_bit(best.promising));
    });
    __syncthreads();
    u32 payload_len = 0;
#pragma unroll 1
    for (u32 plane = job.run.width; plane-- > 0;) {
        Stored stored{job.count};
        if (choice.promising >> plane & 1) {
            if (choice.promising >> plane > 1) {
                __syncthreads();
                copy_plane(job.stage(), job.body(plane), job.count);
            }
            stored = code_plane(shared, job, plane);
        }
        if (threadIdx.x == 0) payload_len += finish_plane(job, choice.transform, plane, stored);
    }
    if (threadIdx.x == 0) tell_host(batch.stored + blockIdx.x, payload_len);
}
