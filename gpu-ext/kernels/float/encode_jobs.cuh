// What the encoders and the kernels of seal.cu read from their jobs.
#pragma once

#include "float/layout.cuh"

constexpr u32 V1_ATTEMPTS = (1 << V2_ATTEMPT) - 1;

DEVICE u64 records_at(const EncodeJob& job, u32 attempt) {
    return job.attempts[attempt].header_bytes + ENTRY_BYTES * tiles_of(job.array);
}

// The attempt that stands for a job so far, or ATTEMPTS if all have failed.
DEVICE u32 current_attempt(const EncodeWork& work, u32 job, u32 among = ~0u) {
    return __ffs(~(work.jobs[job].skipped | (work.progress[job].failed & among))) - 1;
}
