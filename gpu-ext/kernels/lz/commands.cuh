// Parses and runs the commands of ACEPX2, 32 at a time.
#pragma once

#include "call/jobs.cuh"
#include "common/numbers.cuh"
#include "lz/executor.cuh"
#include "lz/recent.cuh"

constexpr u32 FIRST_REPEAT = 0x80, FIRST_MATCH = 0xC0, LONG_MATCH = 0xFE, RESET = 0xFF;
constexpr u32 MIN_MATCH = 6, LONG_REPEAT = 15;
constexpr u32 INITIAL_DISTANCES = 0x08040201;

// What a command byte says.
struct alignas(8) Code {
    enum Trait : u32 {
        LITERAL = 1 << 8,
        MATCH = 1 << 9,
        TAKES_DISTANCE = 1 << 10,
        TAKES_LENGTH = 1 << 11,
        REORDERS = 1 << 12,  // changes the remembered distances, and not by a push
    };

    u32 traits = 0;  // and the length in the low byte
    u32 map = RecentDistances::KEEP;

    DEVICE bool has(Trait trait) const { return traits & trait; }
};

struct Codes {
    Code of[256];

    __host__ __device__ constexpr Codes() {
        for (u32 byte = 0; byte < FIRST_REPEAT; byte++)
            of[byte].traits = Code::LITERAL | (byte + 1);
        for (u32 byte = FIRST_REPEAT; byte < FIRST_MATCH; byte++) {
            const u32 slot = byte >> 4 & 3, extra = byte & 15;
            of[byte] = {Code::MATCH | (MIN_MATCH + extra), RecentDistances::move_to_front(slot)};
            if (slot != 0) of[byte].traits |= Code::REORDERS;
            if (extra == LONG_REPEAT) of[byte].traits |= Code::TAKES_LENGTH;
        }
        for (u32 byte = FIRST_MATCH; byte <= LONG_MATCH; byte++) {
            const u32 rest = byte == LONG_MATCH ? u32(Code::TAKES_LENGTH) : byte - FIRST_MATCH;
            of[byte] = {Code::MATCH | Code::TAKES_DISTANCE | (MIN_MATCH + rest),
                        RecentDistances::PUSH};
        }
        of[RESET].traits = Code::REORDERS;
    }
};

__device__ const Codes CODES;

// One command a lane.
struct Command : Code {
    u32 distance;
    u32 extension;  // of the length

    // A length beyond the block's stays beyond it, but is small enough to add up.
    DEVICE u32 length(u32 block_len) const { return (traits & 0xFF) + min(extension, block_len); }
};

// `Distances` reads the new distances, as `Lebs` does.
template <typename Distances>
class Parser {
    ByteView commands;
    NumberQueue<Distances, WARP> distances;
    NumberQueue<Lebs<>, WARP> lengths;
    RecentDistances recent{INITIAL_DISTANCES};

public:
    struct Shared {
        ByteView::Shared commands;
        typename NumberQueue<Distances, WARP>::Shared distances;
        NumberQueue<Lebs<>, WARP>::Shared lengths;
    };

    DEVICE Parser(Shared& shared, Slice off, Slice len, Slice cmd)
        : commands(cmd, shared.commands),
          distances(off, shared.distances),
          lengths(len, shared.lengths) {}

    DEVICE bool is_done() const { return commands.is_done(); }

    // Past the end of the slice the commands are resets, which yield nothing.
    DEVICE Command next() {
        const u32 byte = commands.take()[lane_id()];
        Command command{CODES.of[byte], 0, 0};
        if (!any_lane(byte >= FIRST_REPEAT)) return command;

        if (const u32 longs = lanes_with(command.has(Code::TAKES_LENGTH))) {
            lengths.advance(__popc(longs));
            const u32 extension = lengths[rank_in(longs)];
            command.extension = command.has(Code::TAKES_LENGTH) ? extension : 0;
        }
        const u32 fresh = lanes_with(command.has(Code::TAKES_DISTANCE));
        const u32 so_far = __popc(fresh & lanes_up_to());
        distances.advance(__popc(fresh));
        if (any_lane(command.has(Code::REORDERS))) {
            const u32 mark = command.has(Code::TAKES_DISTANCE) ? RecentDistances::own_mark() : 0;
            command.distance = recent.resolve(command.map + mark, distances[so_far - 1],
                                              lanes_with(byte == RESET), 0);
        } else {
            command.distance = recent.push_all(__popc(fresh), so_far, distances);
        }
        return command;
    }
};

// Has `executor` write `block_len` bytes, of which the first `lead` are literals without a command.
// Matches may reach `history` bytes before them all.
template <typename Distances>
DEVICE Rule run_commands(Parser<Distances>& parser, Executor<1>& executor, u32 literal_count,
                         u32 block_len, u32 lead = 0, u32 history = 0) {
    u32 written = lead, literals_used = lead;
    u32 follows_match = 0;
    while (written < block_len) {
        if (parser.is_done()) return M4;
        const Command command = parser.next();
        const bool is_literal = command.has(Code::LITERAL), is_match = command.has(Code::MATCH);
        const u32 length = command.length(block_len);
        const Totals totals = Totals::scan(is_literal ? length : 0, length);
        const u32 end = written + totals.output, start = end - length;
        const u32 literals_end = literals_used + totals.literals;

        // A bad number is too large for a distance or a length as well.
        const bool counts = start < block_len;
        const bool lacks_literals = literals_end > literal_count;
        const bool is_too_far = is_match && command.distance - 1 >= history + start;
        const bool is_bad = counts && (lacks_literals || is_too_far || end > block_len);
        if (any_lane(is_bad)) {
            const bool has_bad_number =
                is_match && max(command.distance, command.extension) == BAD_NUMBER;
            return first_broken(!is_bad          ? OK
                                : has_bad_number ? M5
                                : lacks_literals ? M1
                                : is_too_far     ? M2
                                                 : M3);
        }

        // Literal commands in a row make one run.
        const u32 matches = lanes_with(is_match), literals = lanes_with(is_literal);
        const bool opens_run =
            ((matches << 1 | follows_match) & lanes_up_to()) > (literals << 1 & lanes_up_to());
        Run runs[] = {Run::literals(counts && (is_match || (is_literal && opens_run)), start,
                                    literals_end - length)};
        if (is_match) runs[0].source = command.distance;
        if (matches != literals) follows_match = matches > literals;
        written = min(from_last_lane(end), block_len);
        literals_used = from_last_lane(literals_end);
        executor.append(runs, written, written == block_len);
    }
    return OK;
}
