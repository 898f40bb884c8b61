// Decodes version 2 blocks whose literals lie in scratch.
// ptx: 75 90

#include "lossless/streams/block.cuh"
#include "lz/executor.cuh"

template <u32 WARPS>
DEVICE void decode(const Blocks& blocks, const ChunkStreams& streams, Status* status) {
    __shared__ typename Executor<WARPS>::Shared shared;
    const BlockJob& job = Team<WARPS>::agree([&] { return BlockJob(blocks, blockIdx.x); });
    if (job.index == NONE) return;
    const Extracts extracts(blocks, streams, job.index);
    Executor<WARPS> executor(shared, job.output(blocks), extracts.slice(LIT).bytes);
    run_block<WARPS>(blocks, extracts, job, executor, status);
}

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_commands(const Blocks blocks, const __grid_constant__ ChunkStreams streams,
                    Status* status) {
    decode<1>(blocks, streams, status);
}

extern "C" __global__ void __launch_bounds__(TEAM* WARP, WARPS_EACH / TEAM)
    share_commands(const Blocks blocks, const __grid_constant__ ChunkStreams streams,
                   Status* status) {
    decode<TEAM>(blocks, streams, status);
}
