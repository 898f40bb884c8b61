// The encoders' jobs. The structs have twins in src/float/jobs.rs.
#pragma once

#include "float/layout.cuh"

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
    u8* messages;        // MESSAGE_BYTES for each CUDA block, on cards whose shared memory is full
    u32 job_count;
    u32 units;

    // The attempt that stands for a job so far, or ATTEMPTS if all have failed.
    DEVICE u32 standing(u32 job, u32 among = ~0u) const {
        return __ffs(~(jobs[job].skipped | (progress[job].failed & among))) - 1;
    }
};

// What differs between the launches of one call.
struct Round {
    u32 attempt;
    u32 spare_bytes;  // of shared memory, for records
    u32 ahead;        // how many units ahead to warm L2
};
