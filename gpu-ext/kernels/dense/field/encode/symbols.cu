// The second step in coding a tile: a warp gives each token its table, and codes the body in three
// pieces. rANS takes the tokens from the last, so they pass twice.
// ptx: 75 90

#include "common/cache.cuh"
#include "dense/field/encode/masks.cuh"
#include "dense/field/large.cuh"
#include "dense/field/warps.cuh"

namespace {

// The bytes that are kept for the length of the extra bits. A tile with more is raw.
constexpr u32 EXTRA_LEB_LEN = 3;

// The rounds whose symbols are loaded together. A tile's slots have room for a multiple of them.
constexpr u32 AHEAD = LEVEL_SLACK / WARP;

// Adds the extra bits of a round's large tokens.
DEVICE void push_large(const Source& tile, u32 slot, i32 token, BitWriter& out) {
    const bool is_large = token != 0, is_escape = token == ESCAPE;
    const i64 residual = tile.model.is_wide ? tile.arrays.residuals<i64>()[slot]
                                            : tile.arrays.residuals<i32>()[slot];
    const u64 magnitude = residual < 0 ? -residual : residual;
    const u32 head = is_escape ? 1 + ESCAPE_WIDTH_BITS : 0;
    const u32 width = is_escape ? 64 - __clzll(magnitude) : is_large ? extra_bits(abs(token)) : 0;
    const u32 place = out.reserve(head + width);
    if (is_escape) out.put(place, width << 1 | (residual < 0));
    if (is_large) out.put(place + head, magnitude & ((u64(1) << width) - 1));
}

// How many of the `count` tokens from `tokens` on are neither 0 nor missing, up to a run.
DEVICE u32 count_nonzero(const i8* tokens, u32 count) {
    const i32 own = count - 16 * lane_id();
    const uint4 all = own > 0 ? reinterpret_cast<const uint4*>(tokens)[lane_id()] : uint4{};
    const u32 words[] = {all.x, all.y, all.z, all.w};
    u32 found = 0;
#pragma unroll
    for (i32 i = 0; i < 4; i++) {
        // Any of the low seven bits carries into the eighth.
        const u32 marks = ((words[i] & 0x7F7F7F7F) + 0x7F7F7F7F) & 0x80808080;
        found += __popc(marks & low_bits(8 * max(own - 4 * i, 0)));
    }
    return warp_sum(found);
}

struct Symbols {
    u32 count = 0;  // a multiple of `AHEAD` rounds
    u32 nonzero = 0;
};

// Writes to `out` the symbols of `ROUNDS` rounds of `pass` from `at` on. Its points stop at `end`,
// which only a single round may pass. Returns whether any of this lane's tokens is large.
template <u32 ROUNDS>
DEVICE bool add_symbols(const Source& tile, const Code* codes, const Pass& pass,
                        const Choices& choices, u32 at, u32 end, u16* out) {
    const u32 own = at + lane_id(), slot = pass.first_slot + own;
    const u8* const tokens = reinterpret_cast<const u8*>(tile.arrays.tokens()) + slot;
    u32 symbols[ROUNDS], seen = 0;
    bool are_coded = true;
#pragma unroll
    for (u32 i = 0; i < ROUNDS; i++) {
        const bool exists = ROUNDS > 1 || own < end;
        symbols[i] = exists ? 256 * choices.table(own + i * WARP) + tokens[i * WARP] : 0;
        const Code code = codes[symbols[i]];
        are_coded &= code.count != 0, seen |= code.first;
    }
#pragma unroll
    for (u32 i = 0; i < ROUNDS; i++) (out + lane_id())[i * WARP] = symbols[i];
    if (are_coded) return seen & CODE_IS_LARGE;
        // A token that its table lacks becomes an escape.
#pragma unroll 1
    for (u32 i = 0; i < ROUNDS * WARP; i += WARP) {
        u16& symbol = out[i + lane_id()];
        if (codes[symbol].count != 0) continue;
        const i32 token = i8(symbol);
        if (abs(token) < DIRECT) tile.arrays.set_residual(slot + i, token, tile.model.is_wide);
        tile.arrays.tokens()[slot + i] = ESCAPE, symbol = symbol / 256 * 256 + ESCAPE;
    }
    return true;
}

// Fills the tile's symbols, and adds their extra bits. The flags of the runs go from `flag` on.
DEVICE Symbols gather_symbols(const Source& tile, const Code* codes, Contexts& shared, u32 flag,
                              BitWriter& out) {
    constexpr u32 ROUNDS_AT_ONCE = 4;
    Symbols symbols;
    const auto add_pass = [&](const Pass& pass) {
        const i8* const tokens = tile.arrays.tokens() + pass.first_slot;
        LargeRuns large;
        const auto add_batch = [&](u32 first, u32 end) {
            const Choices choices = pass.choose(first, end);
            u16* const added = tile.symbols() + symbols.count - first;
            u32 at = first, has_large = 0;
#pragma unroll 1
            for (; at + ROUNDS_AT_ONCE * WARP <= end; at += ROUNDS_AT_ONCE * WARP) {
                has_large |=
                    add_symbols<ROUNDS_AT_ONCE>(tile, codes, pass, choices, at, end, added + at);
            }
#pragma unroll 1
            for (; at < end; at += WARP) {
                has_large |= add_symbols<1>(tile, codes, pass, choices, at, end, added + at);
            }
            symbols.count += at - first, large.note(first, has_large);
        };
#pragma unroll 1
        for (u32 start = 0; start < pass.points; start += RUN, flag++) {
            const u32 nonzero = count_nonzero(tokens + start, pass.points - start);
            prefetch(tokens + start + RUN + 16 * lane_id());
            if (nonzero == 0) continue;
            symbols.nonzero += nonzero;
            if (lane_id() == 0) out.put(flag, 1);
            pass.for_each_batch(start, add_batch);
        }
        pass.record(tokens);
        large.for_each(pass, tile.arrays.tokens(),
                       [&](u32 slot, i32 token) { push_large(tile, slot, token, out); });
    };
    for_each_pass(tile.model, tile.batch.tables, tile.size, tile.arrays, shared, add_pass);
    // Symbol 0 is the one of table 0, which leaves a state as it is.
    for (; symbols.count % (AHEAD * WARP) != 0; symbols.count += WARP) {
        tile.symbols()[symbols.count + lane_id()] = 0;
    }
    return symbols;
}

// Replaces `count` symbols by the states and the words, which end where the symbols did. Returns
// where they start, which is at most STATES_LEN bytes before.
DEVICE u16* code_symbols(u16* symbols, u32 count, const Code* codes, u32 lanes) {
    i32 start = count;
    u32 state = LOWEST_STATE;
    const auto step = [&](u32 symbol) {
        const Code code = codes[symbol];
        const bool is_full = state >> (32 - TABLE_BITS) >= code.count;
        const u32 full = lanes_with(is_full);
        start -= __popc(full);
        u16* const word = symbols + i32(start + rank_in(full));
        if (is_full) *word = state;
        state >>= is_full ? 16 : 0;
        const u32 quotient = Divisor(code.count, code.inverse).divide(state).quotient;
        state += code.first % TABLE_SLOTS + quotient * (TABLE_SLOTS - code.count);
    };
#pragma unroll 1
    for (i32 at = count - AHEAD * WARP; at >= 0; at -= AHEAD * WARP) {
        u32 own[AHEAD];
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) own[i] = (symbols + at + lane_id())[(AHEAD - 1 - i) * WARP];
        prefetch(symbols + max(i32(at - 2 * AHEAD * WARP + AHEAD * lane_id()), 0));
        __syncwarp();
        if (lanes == WARP) {
#pragma unroll
            for (const u32 symbol : own) step(symbol);
            continue;
        }
#pragma unroll
        for (const u32 symbol : own) {
            // With fewer states, they move down through the lanes in the course of a round.
#pragma unroll 1
            for (u32 last = WARP; last > 0; last -= lanes) {
                state = from_lane(state, lane_id() + lanes);
                step(last - 1 - lane_id() < lanes ? symbol : 0);
            }
        }
    }
    u16* const states = symbols + start - 2 * lanes;
    if (lane_id() < lanes) states[2 * lane_id()] = state, states[2 * lane_id() + 1] = state >> 16;
    return states;
}

// Fills the pieces of the tile's draft, and returns the length of its body.
DEVICE u32 code_tile(const Source& tile, const Code* codes, Contexts& shared) {
    Draft& draft = tile.draft;
    if (draft.findings & MISSES) return 1 + tile.raw_len();
    BitWriter masked(tile.front(), tile.batch.front_len);
    masked.reserve_once(8);
    const u32 masks = write_masks(tile, masked);
    // That has lent the writer to a function, so only a copy can be in registers.
    BitWriter out = masked;
    out.push_leb(draft.root);
    Piece front{tile.batch.front, out.pad()}, extra{}, words{};

    const u32 flags = out.reserve_once(count_runs(tile.size, xyz(tile.model.lags)));
    const u32 flags_end = out.pad();
    out.reserve_once(8 * EXTRA_LEB_LEN);
    const Symbols symbols = gather_symbols(tile, codes, shared, flags, out);
    u32 code = 0;
    for (u32 i = 0; i < 3; i++) code += symbols.nonzero > tile.batch.lane_limits[i];
    if (code > 0) {
        extra = {front.at + flags_end + EXTRA_LEB_LEN, out.pad() - flags_end - EXTRA_LEB_LEN};
        out.put_leb(8 * flags_end, extra.len);
        front.len = flags_end + BitWriter::leb_len(extra.len);
        const u16* start = code_symbols(kept(tile.symbols()), symbols.count, codes, lanes_of(code));
        words.at = reinterpret_cast<const u8*>(start) - tile.arrays.start;
        words.len = tile.batch.symbols + 2 * symbols.count - words.at;
    }
    if (lane_id() == 0) {
        out.put(0, masks | code);
        draft.pieces[0] = front, draft.pieces[1] = extra, draft.pieces[2] = words;
    }
    return min(front.len + extra.len + words.len, 1 + tile.raw_len());
}

}  // namespace

// Behind the shared memory of the warps, there is room for the model's codes.
extern "C" __global__ void __launch_bounds__(TOKEN_WARPS* WARP)
    code_tiles(const __grid_constant__ Model model, const __grid_constant__ Batch batch) {
    extern __shared__ Contexts warps[];
    Code* const codes = reinterpret_cast<Code*>(warps + blockDim.x / WARP);
    stage_tables(batch.tables + SLOTS_AT, model.tables_len - SLOTS_AT, codes);
    share_jobs(batch.count, [&](u32 job) {
        const u32 len = code_tile(Source(model, batch, job), codes, warps[uniform(warp_id())]);
        if (lane_id() == 0) batch.lens[job] = len + CHECK_LEN;
    });
}
