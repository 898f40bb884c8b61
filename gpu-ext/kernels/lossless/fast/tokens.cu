// Decodes version 3 (fast profile) blocks, 32 tokens at a time.
// ptx: 75 90

#include "common/numbers.cuh"
#include "lossless/blocks.cuh"
#include "lz/executor.cuh"

namespace {

constexpr u32 HEADER = 12, PADDING = 64;
constexpr u32 EXTENDED = 63, EXTENDED_MATCH = 65, MIN_DISTANCE = 64;

using Queue = NumberQueue<Extensions, 2 * WARP>;
using FarExecutor = Executor<1, MIN_DISTANCE>;

struct Sections {
    const u8 *tokens, *extensions, *literals;
    u32 token_count, extension_len, literal_count, tail;

    // Rule F2, which the host checked, leaves room for the header and the padding.
    DEVICE Rule parse(const u8* block, u64 stored) {
        token_count = load_le(block);
        extension_len = load_le(block + 4);
        tail = load_le(block + 8);
        const u64 taken = HEADER + PADDING + 4 * u64(token_count) + extension_len;
        if (taken > stored) return F3;
        tokens = block + HEADER;
        extensions = tokens + 4 * u64(token_count);
        literals = extensions + extension_len;
        // A block is at most 1 MiB, so it fails long before it could notice these limits.
        literal_count = min(stored - taken, u64(1) << 30);
        extension_len = min(extension_len, 1u << 30);
        token_count = min(token_count, 1u << 28);
        return OK;
    }
};

DEVICE Rule run_tokens(const Sections& block, Queue& extensions, FarExecutor& executor, u32 len,
                       u32 min_match) {
    const Words tokens(block.tokens, 4 * block.token_count + PADDING);
    uint2 ahead = tokens.load(lane_id());
    u32 written = 0, literals_used = 0;
    // The tail is taken as one more token, without a match.
    for (u32 first = 0; first <= block.token_count; first += WARP) {
        const u32 index = first + lane_id();
        const bool is_token = index < block.token_count, is_tail = index == block.token_count;
        const u32 token = is_token ? tokens.join(ahead) : 0;
        ahead = tokens.load(index + WARP);

        u32 literals = is_tail ? min(block.tail, len + 1) : token & 63;
        u32 length = is_token ? (token >> 6 & 63) + min_match : 0;
        const u32 distance = (token >> 12) + MIN_DISTANCE;
        const bool more_literals = (token & 63) == EXTENDED;
        const bool more_length = (token >> 6 & 63) == EXTENDED;
        if (any_lane(more_literals || more_length)) {
            const u32 firsts = lanes_with(more_literals), seconds = lanes_with(more_length);
            const u32 rank = rank_in(firsts) + rank_in(seconds);
            extensions.advance(__popc(firsts) + __popc(seconds));
            if (more_literals) literals += min(extensions[rank], len);
            if (more_length) length = EXTENDED_MATCH + min(extensions[rank + more_literals], len);
        }

        const Totals totals = Totals::scan(literals, literals + length);
        const u32 end = written + totals.output, match_start = end - length;
        const u32 literals_end = literals_used + totals.literals;
        Rule rule = OK;
        if (is_token && end > len) rule = F5;
        if (is_token && distance > match_start) rule = F4;
        if (is_token && (literals_end > block.literal_count || match_start > len)) rule = F5;
        if (is_tail && (literals_end != block.literal_count || end != len)) rule = F6;
        if (const Rule broken = first_broken(rule)) return broken;

        const Run runs[] = {
            Run::literals(literals > 0, match_start - literals, literals_end - literals),
            Run::match(is_token, match_start, distance),
        };
        written = from_last_lane(end);
        literals_used = from_last_lane(literals_end);
        executor.append(runs, written, first + WARP > block.token_count);
    }
    return OK;
}

}  // namespace

// `file` is where the file's first byte would be.
extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_tokens(const Blocks blocks, const u8* file, Status* status) {
    __shared__ FarExecutor::Shared tile;
    __shared__ Queue::Shared queue;
    const BlockJob job(blocks, blockIdx.x);
    if (job.index == NONE) return;
    const u64* place = blocks.table + job.index;
    Sections block;
    if (const Rule broken = block.parse(file + place[0], place[1] - place[0])) {
        return job.finish(blocks, broken, 0, status);
    }
    Queue extensions({block.extensions, block.extension_len}, queue);
    FarExecutor executor(tile, job.output(blocks), block.literals);
    const Rule broken = run_tokens(block, extensions, executor, job.len, blocks.min_match);
    job.finish(blocks, broken, executor.checksum_terms(), status);
}
