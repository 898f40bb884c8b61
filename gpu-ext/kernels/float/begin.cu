// Readies a workspace in one launch, which a CUDA graph can record where an upload could not.

#include "abi/float.cuh"

// Copies the first `job_words` of `job` to `jobs`, and clears `count` words at `zeros`.
extern "C" __global__ void begin(const __grid_constant__ JobWords job, u64* jobs, u32 job_words,
                                 u64* zeros, u64 count) {
    const u64 i = u64(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < job_words) jobs[i] = job.words[i];
    if (i < count) zeros[i] = 0;
}
