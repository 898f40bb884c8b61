// Decodes version 2 blocks from their four slices, 32 commands at a time.
// ptx: 75 90

#include "lossless/blocks.cuh"
#include "lz/commands.cuh"

DEVICE Slice slice_of(const Blocks& blocks, const ChunkStreams& streams, u32 block, u32 name) {
    const u64* starts = blocks.table + u64(block) * STREAMS + name;
    // A block uses no more literals than it has bytes, and rule B3 bounds the other slices.
    const u32 len = min(starts[STREAMS] - starts[0], u64(1) << 30);
    const ChunkStream& stream = streams.of[name];
    const u64 at = len == 0 ? 0 : locate(stream.selection, starts[0], len, stream.chunk_size);
    return {in_global(stream.decoded + at), len};
}

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_commands(const Blocks blocks, const ChunkStreams streams, Status* status) {
    __shared__ Executor<1>::Shared tile;
    __shared__ Parser<Lebs<>>::Shared queues;
    const BlockJob job(blocks);
    if (job.index == NONE) return;
    const auto slice = [&](u32 name) { return slice_of(blocks, streams, job.index, name); };
    const Slice lit = slice(LIT);
    Parser<Lebs<>> parser(queues, slice(OFF), slice(LEN), slice(CMD));
    Executor<1> executor(tile, job.out, lit.bytes, blocks.checksums);
    const Rule broken = run_commands(parser, executor, lit.len, job.len);
    job.finish(blocks, broken, executor.checksum_terms(), status);
}
