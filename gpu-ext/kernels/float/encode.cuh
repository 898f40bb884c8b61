// What the encoders share: their jobs, the hand-out of units, and writing records out.
#pragma once

#include "float/predict.cuh"
#include "float/scan.cuh"

// The structs in this file have twins in src/float/jobs.rs.

// Attempts 0 to 2 are version 1's rungs. The compatible encoder makes only the first.
constexpr u32 V2_ATTEMPT = 3, ATTEMPTS = 4;
constexpr u32 V1_ATTEMPTS = (1 << V2_ATTEMPT) - 1;
constexpr u32 MAX_HEADER_WORDS = 24;

struct Attempt {
    Constant step, inv;
    u64 header_bytes;  // 0 for a payload alone
    u32 header[MAX_HEADER_WORDS];
};

struct EncodeJob {
    Array array;
    u8* file;
    u64 capacity;
    u32 slots;    // in version 1
    u32 skipped;  // a bit for each attempt that is not to be made
    Constant limit, fill;
    u64 v1_words_limit;
    u64 has_trailer;
    u64 first_group;  // where the array is a piece of a larger one
    u64 info[2];      // the trailer's FINF
    Attempt attempts[ATTEMPTS];

    DEVICE u64 records_at(u32 attempt) const {
        return attempts[attempt].header_bytes + ENTRY_BYTES * array.tiles();
    }
};

// Starts as zeros.
struct Progress {
    u32 failed;  // a bit for each attempt
    u32 is_sealed;
    u64 index_sum;
};

struct EncodeWork {
    const EncodeJob* jobs;
    Progress* progress;  // one for each job
    u64* links;          // one for each unit
    u32* tickets;        // one for each attempt
    u32 job_count;
    u32 units;
    u32 ahead;
    u32 unused;

    // The attempt that stands for a job so far, or ATTEMPTS if all have failed.
    DEVICE u32 standing(u32 job, u32 among = ~0u) const {
        return __ffs(~(jobs[job].skipped | (progress[job].failed & among))) - 1;
    }
};

// One unit of one job, in the hands of a CUDA block.
template <typename F>
class Task {
    const EncodeWork& work;
    const u32 job_number, attempt;

    DEVICE Chain chain() const { return Chain(work.links + job.array.first_unit, attempt); }

public:
    const EncodeJob& job;
    const u32 unit;

    DEVICE Task(const EncodeWork& work, u32 attempt, u32 job_number, u32 ticket)
        : work(work),
          job_number(job_number),
          attempt(attempt),
          job(*global(work.jobs + job_number)),
          unit(ticket - job.array.first_unit) {}

    DEVICE F step() const { return job.attempts[attempt].step.template as<F>(); }
    DEVICE F inv() const { return job.attempts[attempt].inv.template as<F>(); }
    DEVICE u32 slots() const { return attempt == V2_ATTEMPT ? 1 : job.slots; }
    DEVICE u64 tile() const { return tile_of(unit, threadIdx.x / TILE_BLOCKS, slots()); }

    // Marks this attempt as failed, and the later ones in `also`.
    DEVICE void fail(u32 also = 0) const {
        atomicOr(&work.progress[job_number].failed, 1 << attempt | also);
        // With no other job to serve, no more units need be handed out.
        if (work.job_count == 1) atomicOr(work.tickets + attempt, 1u << 31);
    }

    // Warms L2 with a unit that another block will take shortly.
    DEVICE void prefetch_ahead() const {
        const u64 at = u64(unit + work.ahead) * Tiles<F>::UNIT_BYTES + threadIdx.x * CACHE_LINE;
#pragma unroll
        for (u32 more = 0; more < Tiles<F>::UNIT_BYTES; more += UNIT_THREADS * CACHE_LINE) {
            if (work.ahead && at + more < job.array.count * sizeof(F))
                prefetch(job.array.values + at + more);
        }
    }

    DEVICE void announce(u32 words) const {
        if (threadIdx.x == 0) chain().announce(unit, words);
    }

    // Finds the unit's place, and writes this thread's byte of the table. Returns where the `words`
    // of records go, or null if the file has no room. Includes a barrier.
    DEVICE u8* settle(u32 words, u32 entry_byte) const {
        Exchange& exchange = Shared<F>::exchange();
        if (warp_id() == 0) {
            const u64 start = chain().resolve(unit, words);
            if (lane_id() == 0) {
                exchange.start = start;
                if (attempt != V2_ATTEMPT && start + words >= job.v1_words_limit) fail();
            }
        }
        u8* const file = global(job.file);
        const u64 entry_at =
            job.attempts[attempt].header_bytes + ENTRY_BYTES * tile() + block_in_tile();
        const u64 records_at = job.records_at(attempt), capacity = job.capacity;
        if (entry_at < min(records_at, capacity)) file[entry_at] = u8(entry_byte);
        __syncthreads();
        const u64 at = records_at + 4 * exchange.start;
        return at + 4 * words <= capacity ? file + at : nullptr;
    }

    // Copies the first `words` of shared memory out.
    static DEVICE void flush(u8* to, u32 words) {
        const u32* const from = Shared<F>::words();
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
};

// Calls encode(task, next) for units that are due for `attempt`, until none is left. `encode` calls
// next() once it waits for no other unit, so that the next ticket arrives while it writes out.
template <typename F, typename Encode>
DEVICE void for_each_task(const EncodeWork& work, u32 attempt, Encode encode) {
    // Failures of this very attempt do not count: others may be waiting for the unit's link.
    const u32 earlier = (1 << attempt) - 1;
    if (work.job_count == 1 && work.standing(0, earlier) != attempt) return;

    u32 drawn = 0;
    const auto next = [&] {
        if (threadIdx.x == 0) drawn = atomicAdd(work.tickets + attempt, 1);
    };
    for (next();;) {
        if (threadIdx.x == 0) Shared<F>::exchange().ticket = drawn;
        __syncthreads();
        const u32 ticket = Shared<F>::exchange().ticket;
        Shared<F>::hand_over();
        if (ticket >= work.units) return;
        const u32 job = find_job(work.jobs, work.job_count, ticket);
        if (work.job_count == 1 || work.standing(job, earlier) == attempt) {
            encode(Task<F>(work, attempt, job, ticket), next);
        } else {
            next();
            __syncthreads();
        }
    }
}

// Writes the unit's entries and records in version 1.
template <typename F, typename Next>
DEVICE void write_v1(const Task<F>& task, Coded<F>& coded, Next next) {
    if (task.tile() >= task.job.array.tiles()) coded.clear();
    Shared<F>::hand_over();
    const Place place = place_by_block(coded.words(), Shared<F>::exchange());
    task.announce(place.total);
    coded.pack(Shared<F>::words() + place.offset);
    u8* const to = task.settle(place.total, coded.v1_entry_byte());
    next();
    if (to) task.flush(to, place.total);
}
