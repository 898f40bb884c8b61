// Reads the commands of ACEPX2 in batches, of which each thread of a team gets a few in a row.
#pragma once

#include "lz/lebs.cuh"
#include "lz/recent.cuh"

constexpr u32 COMMANDS_EACH = 4;
constexpr u32 FIRST_REPEAT = 0x80, FIRST_MATCH = 0xC0, LONG_MATCH = 0xFE, RESET = 0xFF;
constexpr u32 MIN_MATCH = 6, LONG_REPEAT = 15;

// What a command byte says. Both words of a thread's codes can be added up, field by field.
struct alignas(8) Code {
    static constexpr u32 TAKES_DISTANCE = 1 << 16, TAKES_LENGTH = 1 << 24;

    u32 lengths = 0;             // its output, and in the high half its literals
    u32 traits = SlotMap::KEEP;  // its change of the slots, and the numbers that it takes

    DEVICE u32 literals() const { return lengths >> 16; }
    DEVICE bool is_literal() const { return lengths > 0xFFFF; }
    DEVICE bool is_reset() const { return lengths == 0; }
    DEVICE bool is_match() const { return !is_literal() && !is_reset(); }
};

struct Codes {
    Code of[256];

    __host__ __device__ constexpr Codes() {
        for (u32 byte = 0; byte < FIRST_REPEAT; byte++) of[byte].lengths = (byte + 1) * 0x10001;
        for (u32 byte = FIRST_REPEAT; byte < FIRST_MATCH; byte++) {
            of[byte] = {MIN_MATCH + (byte & 15), SlotMap::move_to_front(byte >> 4 & 3)};
            if ((byte & 15) == LONG_REPEAT) of[byte].traits |= Code::TAKES_LENGTH;
        }
        for (u32 byte = FIRST_MATCH; byte < LONG_MATCH; byte++) {
            of[byte] = {MIN_MATCH + byte - FIRST_MATCH, SlotMap::PUSH | Code::TAKES_DISTANCE};
        }
        of[LONG_MATCH] = {MIN_MATCH, SlotMap::PUSH | Code::TAKES_DISTANCE | Code::TAKES_LENGTH};
    }
};

__device__ const Codes CODES;

struct Command : Code {
    u32 distance = 0;
    u32 extension = 0;  // of the length

    // A length beyond the block's stays beyond it, but is small enough to add up.
    DEVICE u32 length(u32 block_len) const { return u16(lengths) + min(extension, block_len); }
};

// One thread's share of a batch. Past the end of the slice are resets, which yield nothing.
struct Commands {
    Command of[COMMANDS_EACH];
    bool follows_literal;  // or is the first of all
};

// `Distances` reads the new distances, as `LebReader` does.
template <u32 WARPS, template <u32> typename Distances>
class Parser {
    using Warps = Team<WARPS>;
    static constexpr u32 BATCH = COMMANDS_EACH * Warps::THREADS;
    static_assert(COMMANDS_EACH * WARP <= SlotMap::FRESH, "an entry can name each new distance");

public:
    struct Shared {
        Slice commands;
        Distances<WARPS> off;
        LebReader<WARPS> len;
        Tally<WARPS> counts;  // of the new distances, and in the high half of the extensions
        Tally<WARPS> maps;
        uint2 codes[WARPS > 1 ? 256 : 1];  // for a team, whose gathers would evict CODES from L1
        u32 distances[BATCH + LebReader<WARPS>::SLACK], extensions[BATCH + LebReader<WARPS>::SLACK];
    };

    DEVICE Parser(Shared& state, Slice off, Slice len, Slice cmd) : shared(kept_shared(state)) {
        if (threadIdx.x == 0) shared.commands = cmd, shared.off.open(off), shared.len.open(len);
        if constexpr (WARPS > 1) {
            static_assert(Warps::THREADS == 256);
            const Code code = CODES.of[threadIdx.x];
            shared.codes[threadIdx.x] = make_uint2(code.lengths, code.traits);
        }
        Warps::sync();
    }

    DEVICE bool is_done() const { return at >= shared.commands.len; }

    // The team must sync between two calls.
    DEVICE Commands next() {
        const u32 first = at + COMMANDS_EACH * threadIdx.x;
        const i32 left = shared.commands.len - first;
        const u8* bytes = in_global(shared.commands.bytes) + first;
        if (left > i32(BATCH)) prefetch(bytes + BATCH);
        shared.off.expect(), shared.len.expect();
        at += BATCH;

        Commands commands;
        commands.follows_literal = first == 0 || left <= 0 || bytes[-1] < FIRST_REPEAT;
        bool has_more = false;  // than literals
#pragma unroll
        for (i32 i = 0; i < COMMANDS_EACH; i++) {
            const u32 byte = i < left ? bytes[i] : RESET;
            commands.of[i] = {code_of(byte)};
            has_more |= i < left && byte >= FIRST_REPEAT;
        }
        if (WARPS > 1 || any_lane(has_more)) complete(commands.of);
        return commands;
    }

private:
    // In `slots`, lanes 0 to 3 have the distances before the warp's commands, 4 to 7 the initial
    // ones, and 8 to 11 those after the batch. So an entry that is not fresh names its own lane.
    static constexpr u32 AFTER_BATCH = 2 * SlotMap::SLOTS;

    Shared& shared;
    u32 at = 0;
    u32 slots = 1 << lane_id() % SlotMap::SLOTS;

    DEVICE Code code_of(u32 byte) const {
        if constexpr (WARPS == 1) return CODES.of[byte];
        return {shared.codes[byte].x, shared.codes[byte].y};
    }

    // Gives the commands their distances and extensions.
    DEVICE void complete(Command (&commands)[COMMANDS_EACH]) {
        u32 traits = 0;
#pragma unroll
        for (const Command& it : commands) traits += it.traits;
        const u32 counts = __byte_perm(traits, 0, 0x4342), so_far = warp_prefix_sum(counts);

        SlotMap map, fronts{0};
        u32 fresh = (SlotMap::FRESH + so_far - counts) * Code::TAKES_DISTANCE;
#pragma unroll
        for (u32 i = 0; i < COMMANDS_EACH; i++) {
            map = map.after(commands[i].traits, fresh / Code::TAKES_DISTANCE);
            if (commands[i].is_reset()) map = SlotMap::reset();
            fresh += commands[i].traits;
            fronts.entries |= map[0] << 8 * i;
        }
        map = map.scan();
        fronts = map.of_lane_below().then(fronts);
        shared.counts.put(so_far);
        shared.maps.put(map.entries);
        Warps::sync();

        const auto [before, total] = shared.counts.sums();
        shared.off.read(u16(total), shared.distances);
        shared.len.read(total >> 16, shared.extensions);
        trace_slots(u16(before), u16(total));
        const u32* extension = shared.extensions + ((before + so_far - counts) >> 16);
#pragma unroll
        for (u32 i = 0; i < COMMANDS_EACH; i++) {
            commands[i].distance = look_up(fronts[i], u16(before));
            if (commands[i].traits & Code::TAKES_LENGTH) commands[i].extension = *extension++;
        }
    }

    // Sets `slots` by going back through the warps' maps. The warp's new distances start at index
    // `first`, and the batch's stop at `end`.
    DEVICE void trace_slots(u32 first, u32 end) {
        u32 warp = Warps::warp(), entry = lane_id() % AFTER_BATCH;
        if (lane_id() >= AFTER_BATCH) warp = WARPS, first = end;
#pragma unroll 1
        while (warp > 0 && entry < SlotMap::SLOTS) {
            first -= u16(shared.counts.of[--warp]);
            entry = SlotMap{shared.maps.of[warp]}[entry];
        }
        slots = look_up(entry < SlotMap::SLOTS ? AFTER_BATCH + entry : entry, first);
    }

    // The distance for an entry of a map whose new distances start at index `first`.
    DEVICE u32 look_up(u32 entry, u32 first) const {
        const u32 remembered = from_lane(slots, entry);
        return entry < SlotMap::FRESH ? remembered
                                      : shared.distances[first + entry - SlotMap::FRESH];
    }
};
