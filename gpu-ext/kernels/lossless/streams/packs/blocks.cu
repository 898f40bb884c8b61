// Decodes blocks straight from their DNA packs, so that literals never pass through global memory.
// ptx: 75 90

#include "lossless/streams/block.cuh"
#include "lossless/streams/packs/unpacker.cuh"
#include "lz/serial.cuh"

namespace {

// Slides over a block's literals. It keeps its last row, in which a span may still start.
class Window {
    static_assert(PACK_ROW == WARP_SPAN);
    static constexpr u32 ROWS = 5, STEP = ROWS * PACK_ROW;

public:
    struct Shared {
        uint4 letters[(1 + ROWS) * WARP];
        Unpacker<ROWS> unpacker;
    };

    DEVICE Window(Shared& shared, const ChunkStream& stream, Extract literals)
        : shared(shared),
          stream(stream),
          row(literals.position / PACK_ROW),
          end_row((literals.position + literals.len + PACK_ROW - 1) / PACK_ROW),
          start(-(literals.position % PACK_ROW + PACK_ROW + STEP)) {
        shared.unpacker.reset();
    }

    DEVICE Slice view(u32 first) {
        if (first - start >= STEP) {
            shared.letters[lane_id()] = shared.letters[ROWS * WARP + lane_id()];
            const u32 end = min(row + ROWS, end_row);
            shared.unpacker.unpack(stream, row, end, shared.letters + WARP);
            row = end, start += STEP;
        }
        const u32 at = first - start;
        return {reinterpret_cast<const u8*>(shared.letters) + at, STEP - at};
    }

private:
    Shared& shared;
    const ChunkStream& stream;
    u32 row, end_row;  // those that are still packed
    u32 start;         // of the window, among the literals
};

}  // namespace

// A thread block for each of the `busy` blocks, which take longest and so start first, and then one
// for each selected block.
extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_packed(const Blocks blocks, const __grid_constant__ ChunkStreams streams,
                  const BusyBlocks busy, Status* status) {
    using Executor = SerialExecutor<Window, COMMANDS_EACH>;
    __shared__ Window::Shared window;
    __shared__ Executor::Shared shared;
    const bool is_early = blockIdx.x < busy.count;
    const u32 slot =
        is_early ? busy.list[blockIdx.x] - blocks.selection.first : blockIdx.x - busy.count;
    const BlockJob& job = Team<1>::agree([&] { return BlockJob(blocks, slot); });
    if (job.index == NONE) return;
    const Extracts extracts(blocks, streams, job.index);
    if (!is_early && busy.count > 0 && extracts.of(CMD).len > busy.commands) return;
    Executor executor(shared, job.output(blocks), {window, streams.of[LIT], extracts.of(LIT)});
    run_block<1>(blocks, extracts, job, executor, status);
}
