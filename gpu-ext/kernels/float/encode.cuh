// The loop that all encoders run: draw a unit, code it, find its place, write it out.
//
// A unit's place is known once all units before it have announced their sizes, and waiting for the
// slowest of them at once would idle a block for a third of its time. So packed records stay in
// shared memory while the block codes its next unit, and go out after that. Shared memory is
//
//     messages | spare bytes | values
//
// and records start in the spare bytes. Those that reach into the values go out before the next
// unit comes in.
#pragma once

#include "float/encode_jobs.cuh"
#include "float/predict.cuh"
#include "float/scan.cuh"
#include "float/tiles.cuh"

// A unit of a job's array.
struct Assignment {
    static constexpr u32 NO_JOB = ~0u;
    u32 job;
    u32 unit;

    DEVICE bool exists() const { return job != NO_JOB; }
};

// What the threads of a block tell each other.
struct Messages {
    WarpSums sums;
    Assignment next;
    Assignment packed;  // whose records wait in shared memory
    u32 packed_words;
    u32 outgoing_words;
    u8* outgoing;  // where they go
};
static_assert(sizeof(Messages) <= MESSAGE_BYTES);

template <typename F>
class Task {
    const EncodeWork& work;
    const u32 job_number, attempt;

    DEVICE Chain chain() const { return Chain(work.links + job.array.first_unit, attempt); }

public:
    const EncodeJob& job;
    const u32 unit;

    DEVICE Task(const EncodeWork& work, u32 attempt, Assignment assignment)
        : work(work),
          job_number(assignment.job),
          attempt(attempt),
          job(*global(work.jobs + assignment.job)),
          unit(assignment.unit) {}

    DEVICE F step() const { return as<F>(job.attempts[attempt].step); }
    DEVICE F inv() const { return as<F>(job.attempts[attempt].inv); }
    DEVICE F limit() const { return as<F>(job.limit); }
    DEVICE F fill() const { return as<F>(job.fill); }
    DEVICE u32 slots() const { return attempt == V2_ATTEMPT ? 1 : job.slots; }

    // This thread's tile, which may lie past the end of the array.
    DEVICE u64 tile() const { return tile_of(unit, threadIdx.x / TILE_BLOCKS, slots()); }
    DEVICE bool has_tile() const { return tile() < tiles_of(job.array); }

    // Marks this attempt as failed, and the later ones in `also`.
    DEVICE void fail(u32 also = 0) const {
        atomicOr(&work.progress[job_number].failed, 1 << attempt | also);
        // With no other job to serve, no more units need be handed out.
        if (work.job_count == 1) atomicOr(work.tickets + attempt, 1u << 31);
    }

    // Warms L2 with as many values as a unit has, for a block that will come to them shortly.
    DEVICE void prefetch_ahead(u32 units) const {
        const u64 at = u64(unit + units) * Tiles<F>::UNIT_BYTES + threadIdx.x * CACHE_LINE;
#pragma unroll
        for (u32 more = 0; more < Tiles<F>::UNIT_BYTES; more += UNIT_THREADS * CACHE_LINE) {
            const bool exists = at + more < job.array.count * sizeof(F);
            if (__CUDA_ARCH__ >= 800 && exists) prefetch(job.array.values + at + more);
        }
    }

    // Makes the size of the unit's records known, and writes this thread's byte of the table.
    DEVICE void announce(u32 words, u32 entry_byte) const {
        if (threadIdx.x == 0) chain().announce(unit, words);
        const u64 at = job.attempts[attempt].header_bytes + ENTRY_BYTES * tile() + block_in_tile();
        if (has_tile() && at < job.capacity) global(job.file)[at] = u8(entry_byte);
    }

    // Warp 0 waits for the place of the records. It is null if the file has no room for them.
    DEVICE u8* locate(u32 words) const {
        const u64 start = chain().resolve(unit, words);
        if (lane_id() == 0 && attempt != V2_ATTEMPT && start + words >= job.v1_words_limit) fail();
        const u64 at = records_at(job, attempt) + 4 * start;
        return at + 4 * words <= job.capacity ? job.file + at : nullptr;
    }
};

// Whether a job is to make `attempt`. Failures of that very attempt do not count, since other
// blocks may be waiting for the sizes of its remaining units.
DEVICE bool is_due(const EncodeWork& work, u32 job, u32 attempt) {
    return current_attempt(work, job, (1 << attempt) - 1) == attempt;
}

// One thread takes the next unit that is due.
DEVICE Assignment draw(const EncodeWork& work, u32 attempt) {
    for (u32 ticket; (ticket = atomicAdd(work.tickets + attempt, 1)) < work.units;) {
        if (work.job_count == 1) return {0, ticket};
        const u32 job = find_job(work.jobs, work.job_count, ticket);
        if (is_due(work, job, attempt)) return {job, ticket - work.jobs[job].array.first_unit};
    }
    return {Assignment::NO_JOB, 0};
}

DEVICE void copy_out(const u32* from, u32 words, u8* to) {
    if (is_aligned(to, 4)) {
        u32* const aligned = global(reinterpret_cast<u32*>(to));
#pragma unroll 4
        for (u32 i = threadIdx.x; i < words; i += UNIT_THREADS) aligned[i] = from[i];
    } else {
#pragma unroll 1
        for (u32 i = threadIdx.x; i < 4 * words; i += UNIT_THREADS)
            to[i] = reinterpret_cast<const u8*>(from)[i];
    }
}

// A `Coder` is one thread's share of a unit, with:
//
//     PADDING             for the last tile
//     code(task, tiles)   which leaves the tiles unneeded
//     place(sums)         in the order of the format's version
//     entry_byte()
//     pack(task, records, offset)
template <typename F, typename Coder>
DEVICE void encode_units(const EncodeWork& work, EncodePass pass) {
    if (work.job_count == 1 && !is_due(work, 0, pass.attempt)) return;
    Messages& messages = *reinterpret_cast<Messages*>(
        IS_CRAMPED<F> ? work.messages + blockIdx.x * MESSAGE_BYTES : shared_memory());
    u8* const spare = shared_memory() + (IS_CRAMPED<F> ? 0 : MESSAGE_BYTES);
    u32* const records = reinterpret_cast<u32*>(spare);
    const Tiles<F> tiles(spare + pass.spare_bytes);

    Assignment current{Assignment::NO_JOB, 0};
    if (threadIdx.x == 0) messages.packed = current;
    for (;;) {
        Coder coder;
        Place place{0, 0};
        if (current.exists()) {
            const Task<F> task(work, pass.attempt, current);
            tiles.finish_load();
            coder.code(task, tiles);
            place = coder.place(messages.sums);
            task.announce(place.total, coder.entry_byte());
        }

        const bool has_room = 4 * place.total <= pass.spare_bytes;
        if (threadIdx.x == WARP) {
            messages.next =
                has_room ? draw(work, pass.attempt) : Assignment{Assignment::NO_JOB, 0};
        } else if (warp_id() == 0) {
            __syncwarp();
            const Assignment packed = messages.packed;
            const u32 words = packed.exists() ? messages.packed_words : 0;
            u8* const to =
                packed.exists() ? Task<F>(work, pass.attempt, packed).locate(words) : nullptr;
            __syncwarp();
            if (lane_id() == 0) {
                messages.outgoing = to;
                messages.outgoing_words = to ? words : 0;
                messages.packed = current;
                messages.packed_words = place.total;
            }
        }
        __syncthreads();
        const Assignment next = messages.next;
        copy_out(records, messages.outgoing_words, messages.outgoing);
        __syncthreads();

        if (next.exists()) {
            const Task<F> task(work, pass.attempt, next);
            tiles.start_load(task.job.array, task.unit, task.slots(), Coder::PADDING);
            task.prefetch_ahead(pass.ahead);
        }
        if (current.exists()) {
            coder.pack(Task<F>(work, pass.attempt, current), records, place.offset);
        } else if (!next.exists()) {
            return;
        }
        current = next;
    }
}

// What the coders of version 1 share. They add PADDING and `code`.
template <typename F>
struct V1Coder {
    Coded<F> coded;

    DEVICE Place place(WarpSums& sums) const { return place_by_block(coded.words(), sums); }

    DEVICE u32 entry_byte() const {
        const u32 flags = coded.choice.is_centred * V1_CENTRED | coded.choice.is_order2 * V1_ORDER2;
        return coded.choice.width | (block_in_tile() == 0 ? flags : 0);
    }

    DEVICE void pack(const Task<F>&, u32* records, u32 offset) { coded.pack(records + offset); }
};
