// Decodes a version 2 block from its four slices.
#pragma once

#include "lossless/blocks.cuh"
#include "lz/commands.cuh"

// Where a block's slice lies among the selected chunks of its stream.
struct Extract {
    u64 position;
    u32 len;
};

// Those of a block. A lane finds each, so that their loads are in flight together.
class Extracts {
    const ChunkStreams& streams;
    Extract own;

public:
    DEVICE Extracts(const Blocks& blocks, const ChunkStreams& streams, u32 block)
        : streams(streams) {
        const u32 name = lane_id() % STREAMS;
        const u64* starts = blocks.table + u64(block) * STREAMS + name;
        const ChunkStream& stream = streams.of[name];
        // A block uses no more literals than it has bytes, and rule B3 bounds the other slices.
        own.len = min(starts[STREAMS] - starts[0], u64(1) << 30);
        own.position =
            own.len == 0 ? 0 : locate(stream.selection, starts[0], own.len, stream.chunk_size);
    }

    DEVICE Extract of(u32 name) const {
        return {__shfl_sync(ALL_LANES, own.position, name), from_lane(own.len, name)};
    }

    DEVICE Slice slice(u32 name) const {
        const auto [position, len] = of(name);
        return {streams.of[name].decoded + position, len};
    }
};

// Has `executor` run the block's commands, and ends the job.
template <u32 WARPS, typename Executor>
DEVICE void run_block(const Blocks& blocks, const Extracts& extracts, const BlockJob& job,
                      Executor& executor, Status* status) {
    using BlockParser = Parser<WARPS, LebReader>;
    __shared__ typename BlockParser::Shared shared;
    BlockParser parser(shared, extracts.slice(OFF), extracts.slice(LEN), extracts.slice(CMD));
    const Rule broken = run_commands(parser, executor, {job.len, extracts.of(LIT).len, 0, 0});
    job.finish<WARPS>(blocks, broken, executor.checksum_terms(), status);
}
