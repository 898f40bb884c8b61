// Decodes version 2 blocks from their four slices, 32 commands at a time.
// ptx: 75 90

#include "lossless/blocks.cuh"
#include "lossless/numbers.cuh"
#include "lossless/recent.cuh"

namespace {

constexpr u32 FIRST_REPEAT = 0x80, FIRST_MATCH = 0xC0, LONG_MATCH = 0xFE, RESET = 0xFF;
constexpr u32 MIN_MATCH = 6, LONG_REPEAT = 15;
constexpr u32 INITIAL_DISTANCES = 0x08040201;

using Queue = NumberQueue<Lebs<>, WARP>;

DEVICE Slice slice_of(const Blocks& blocks, const Streams& streams, u32 block, StreamName name) {
    const u64* starts = blocks.table + u64(block) * STREAMS + name;
    // A block uses no more literals than it has bytes, and rule B3 bounds the other slices.
    const u32 len = min(starts[STREAMS] - starts[0], u64(1) << 30);
    const Stream& stream = streams.of[name];
    const u64 at = len == 0 ? 0 : stream.selection.locate(starts[0], stream.chunk_size);
    return {in_global(stream.decoded + at), len};
}

// One command a lane. `length` is at most a little more than the block's.
struct Command {
    u32 length, distance;
    bool is_literal, is_match, has_bad_number;
};

class Parser {
    ByteView commands;
    Queue distances, lengths;
    RecentDistances recent{INITIAL_DISTANCES};

public:
    struct Shared {
        ByteView::Shared commands;
        Queue::Shared distances, lengths;
    };

    DEVICE Parser(Shared& shared, Slice off, Slice len, Slice cmd)
        : commands(cmd, shared.commands),
          distances(off, shared.distances),
          lengths(len, shared.lengths) {}

    DEVICE bool is_done() const { return commands.is_done(); }

    // Past the end of the slice the commands are resets, which yield nothing.
    DEVICE Command next(u32 block_len) {
        const u32 code = commands.take()[lane_id()];
        if (!any_lane(code >= FIRST_REPEAT)) return {code + 1, 0, true, false, false};

        const bool is_literal = code < FIRST_REPEAT, is_repeat = !is_literal && code < FIRST_MATCH;
        const bool is_fresh = code >= FIRST_MATCH && code != RESET;
        const u32 extra = is_repeat ? code & 15 : code == LONG_MATCH ? 0 : code - FIRST_MATCH;
        Command command{is_literal      ? code + 1
                        : code == RESET ? 0
                                        : MIN_MATCH + extra,
                        0, is_literal, is_repeat || is_fresh, false};

        const bool is_long = code == LONG_MATCH || (is_repeat && extra == LONG_REPEAT);
        if (const u32 longs = lanes_with(is_long)) {
            lengths.advance(__popc(longs));
            const u32 more = is_long ? lengths[rank_in(longs)] : 0;
            command.has_bad_number = more == BAD_NUMBER;
            command.length += min(more, block_len);
        }
        const u32 fresh = lanes_with(is_fresh);
        distances.advance(__popc(fresh));
        command.distance = distances[rank_in(fresh)];
        command.has_bad_number |= is_fresh && command.distance == BAD_NUMBER;

        if (any_lane(is_repeat || code == RESET)) {
            const u32 map = is_fresh    ? RecentDistances::push()
                            : is_repeat ? RecentDistances::move_to_front(code >> 4 & 3)
                                        : RecentDistances::KEEP;
            command.distance = recent.resolve(map, command.distance, lanes_with(code == RESET), 0);
        } else {
            recent.push_all(__popc(fresh), distances);
        }
        return command;
    }
};

DEVICE Rule check(const Command& command, u32 start, u32 block_len, u32 literals_end,
                  u32 literal_count) {
    Rule rule = start + command.length > block_len ? M3 : OK;
    rule = command.is_match && command.distance - 1 >= start ? M2 : rule;
    rule = literals_end > literal_count ? M1 : rule;
    return command.has_bad_number ? M5 : rule;
}

DEVICE Rule run_commands(Parser& parser, Executor<1>& executor, u32 literal_count, u32 block_len) {
    u32 written = 0, literals_used = 0;
    bool follows_match = false;
    while (written < block_len) {
        if (parser.is_done()) return M4;
        const Command command = parser.next(block_len);
        const Totals totals = Totals::scan(command.is_literal ? command.length : 0, command.length);
        const u32 start = written + totals.output - command.length;
        const u32 literals_end = literals_used + totals.literals;
        const bool counts = start < block_len;
        const Rule rule = check(command, start, block_len, literals_end, literal_count);
        if (const Rule broken = first_broken(counts ? rule : OK)) return broken;

        // Literal commands in a row make one run.
        const u32 matches = lanes_with(command.is_match), literals = lanes_with(command.is_literal);
        const u32 matches_below = matches & lanes_below(),
                  literals_below = literals & lanes_below();
        const bool opens_run =
            matches_below > literals_below || (follows_match && literals_below == 0);
        const bool exists = counts & (command.is_match | (command.is_literal & opens_run));
        Run runs[] = {Run::literals(exists, start, literals_end - command.length)};
        if (command.is_match) runs[0].source = command.distance;
        if ((matches | literals) != 0) follows_match = matches > literals;
        written = min(written + from_last_lane(totals.output), block_len);
        literals_used = from_last_lane(literals_end);
        executor.append(runs, written, written == block_len);
    }
    return OK;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_commands(const Blocks blocks, const Streams streams, Status* status) {
    __shared__ Executor<1>::Shared tile;
    __shared__ Parser::Shared queues;
    const BlockJob job(blocks);
    if (job.index == NONE) return;
    const auto slice = [&](StreamName name) { return slice_of(blocks, streams, job.index, name); };
    const Slice lit = slice(LIT);
    Parser parser(queues, slice(OFF), slice(LEN), slice(CMD));
    Executor<1> executor(tile, job.out, lit.bytes, blocks.checksums);
    const Rule broken = run_commands(parser, executor, lit.len, job.len);
    job.finish(blocks, broken, executor.checksum_terms(), status);
}
