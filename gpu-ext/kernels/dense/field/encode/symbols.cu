// The second step in coding a tile: a warp gives each token its table, and codes the body in three
// pieces. rANS takes the tokens from the last, so they pass twice.
// ptx: 75 90

#include "dense/field/contexts.cuh"
#include "dense/field/encode/masks.cuh"
#include "dense/field/warps.cuh"

namespace {

// The bytes that are kept for the length of the extra bits. A tile with more is raw.
constexpr u32 EXTRA_LEB_LEN = 3;

// Adds the extra bits of a round's large tokens.
DEVICE void push_large(const Source& tile, i32 token, u32 slot, BitWriter& out) {
    const bool is_large = abs(token) >= DIRECT, is_escape = token == ESCAPE;
    i64 residual = is_large ? tile.arrays.tokens()[slot] : 0;
    if (abs(i32(residual)) >= DIRECT) {
        residual = tile.model.is_wide ? tile.arrays.residuals<i64>()[slot]
                                      : tile.arrays.residuals<i32>()[slot];
    }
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
    u32 count = 0;  // in whole rounds
    u32 nonzero = 0;
};

// Fills the tile's symbols, and adds their extra bits. The flags of the runs go from `flag` on.
DEVICE Symbols gather_symbols(const Source& tile, const Code* codes, Contexts& shared, u32 flag,
                              BitWriter& out) {
    const Activities activities(tile.arrays.activities(), tile.size, shared);
    Symbols symbols;
    for_each_pass(tile.model, tile.size, [&](const Level& level, const Pass& pass) {
        activities.begin_pass(tile.model, tile.batch.tables, tile.size, level, pass.parities);
        const i8* const tokens = tile.arrays.tokens() + pass.first_slot;
        const auto add_batch = [&](u32 first, u32 count) {
            activities.choose_tables(first, count);
            u16* const added = tile.symbols() + symbols.count;
            u32 magnitudes = 0;
#pragma unroll 4
            for (u32 i = lane_id(); i < whole_rounds(count); i += WARP) {
                const i32 picked = i < count ? __ldg(tokens + first + i) : NO_TOKEN;
                u32 symbol = picked == NO_TOKEN ? 0 : 256 * activities.table(i) + u8(picked);
                if (codes[symbol].count == 0) symbol = symbol / 256 * 256 + ESCAPE;
                added[i] = symbol, magnitudes |= abs(i8(symbol));
                activities.record(i, pass.is_last ? 0 : abs(i8(symbol)));
            }
            symbols.count += whole_rounds(count);
            if (!any_lane(magnitudes >= DIRECT)) return;
#pragma unroll 1
            for (u32 at = 0; at < count; at += WARP) {
                const i32 token = i8(added[at + lane_id()]);
                if (!any_lane(abs(token) >= DIRECT)) continue;
                push_large(tile, token, pass.first_slot + first + at + lane_id(), out);
            }
        };
#pragma unroll 1
        for (u32 start = 0; start < pass.points; start += RUN, flag++) {
            const u32 end = min(start + RUN, pass.points);
            const u32 nonzero = count_nonzero(tokens + start, end - start);
            if (nonzero == 0) continue;
            symbols.nonzero += nonzero;
            if (lane_id() == 0) out.put(flag, 1);
#pragma unroll 1
            for (u32 at = start; at < end; at += BATCH) add_batch(at, min(end - at, BATCH));
        }
    });
    __syncwarp();
    return symbols;
}

// Replaces `count` symbols by the states and the words, which end where the symbols did. Returns
// where they start, which is at most STATES_LEN bytes before.
DEVICE u16* code_symbols(u16* symbols, u32 count, const Code* codes, u32 lanes) {
    constexpr u32 AHEAD = 8;
    u16* start = symbols + count;
    u32 state = LOWEST_STATE;
    const auto step = [&](u32 symbol) {
        const Code code = codes[symbol];
        const bool is_full = state >> (32 - TABLE_BITS) >= code.count;
        const u32 full = lanes_with(is_full);
        start -= __popc(full);
        if (is_full) start[rank_in(full)] = state, state >>= 16;
        const Division parts = Divisor(code.count, code.inverse).divide(state);
        state = (parts.quotient << TABLE_BITS) + parts.remainder + code.first;
    };
#pragma unroll 1
    for (u32 end = count; end > 0; end -= min(end, AHEAD * WARP)) {
        // Symbol 0 is the one of table 0, which leaves a state as it is.
        u32 own[AHEAD];
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) {
            own[i] = end > i * WARP ? symbols[end - (i + 1) * WARP + lane_id()] : 0;
        }
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < AHEAD; i++) {
            if (lanes == WARP) {
                step(own[i]);
                continue;
            }
            // With fewer states, they move down through the lanes in the course of a round.
#pragma unroll 1
            for (u32 last = WARP; last > 0; last -= lanes) {
                state = from_lane(state, lane_id() + lanes);
                step(last - 1 - lane_id() < lanes ? own[i] : 0);
            }
        }
    }
    start -= 2 * lanes;
    if (lane_id() < lanes) start[2 * lane_id()] = state, start[2 * lane_id() + 1] = state >> 16;
    return start;
}

// Fills the pieces of the tile's draft, and returns the length of its body.
DEVICE u32 code_tile(const Source& tile, const Code* codes, Contexts& shared) {
    Draft& draft = tile.draft;
    if (draft.findings & MISSES) return 1 + tile.raw_len();
    BitWriter out(tile.front(), tile.batch.front_len);
    out.reserve_once(8);
    const u32 masks = write_masks(tile, out);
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
        const u16* start = code_symbols(tile.symbols(), symbols.count, codes, lanes_of(code));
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
    Code* const codes = reinterpret_cast<Code*>(warps + TOKEN_WARPS);
    stage_tables(batch.tables + SLOTS_AT, model.tables_len - SLOTS_AT, codes);
    share_jobs(batch.count, [&](u32 job) {
        const u32 len = code_tile(Source(model, batch, job), codes, warps[warp_id()]);
        if (lane_id() == 0) batch.lens[job] = len + CHECK_LEN;
    });
}
