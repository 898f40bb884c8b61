// A warp decodes the tokens and the residuals of a tile (spec/apz-field.md, section 6).
#pragma once

#include "common/cache.cuh"
#include "common/fields.cuh"
#include "dense/field/decode/scratch.cuh"
#include "dense/field/large.cuh"

// A tile whose masks and root have been read.
struct alignas(16) Opened {
    Slice body;
    u32 model;  // NONE unless it has tokens
    Xyz size;
    u32 at;  // of the flags in the body
    u32 mode, block;
};

// What each warp has of the shared memory.
struct WarpShared {
    Contexts contexts;
    u32 words[WORDS_LEN / 4];
    Opened opened;
};
static_assert(sizeof(WarpShared) == WARP_SHARED_LEN);

// The rANS states. With fewer than 32, they move on through the lanes in the course of a round.
class States {
    static constexpr u32 ROUNDS_AT_ONCE = 4;

    u32 state;
    const Slice& body;
    u32* const words;  // a copy of the body from `copied` on
    u32 copied;
    u32 taken;  // the words of it that are spent

    DEVICE u32 position() const { return copied + 2 * taken; }

    // The checksum follows the body, so there is some byte to load.
    DEVICE void copy_words(u32 from) {
        copied = from, taken = 0, from = min(from, body.len);
        const Words all(in_global(body.bytes) + from, body.len + CHECK_LEN - from);
        prefetch(body.bytes + min(from + WORDS_LEN + lane_id() * WORDS_LEN / WARP, body.len));
        __syncwarp();
#pragma unroll
        for (u32 at = 0; at < WORDS_LEN / 4; at += WARP)
            words[at + lane_id()] = all[at + lane_id()];
        __syncwarp();
    }

    DEVICE void have_words_for(u32 rounds) {
        if (taken > WORDS_LEN / 2 - rounds * WARP) copy_words(position());
    }

    // Returns the slot. Table 0 gives the token 0, and leaves a state as it is.
    DEVICE u32 step(const u32* slots, u32 table) {
        const u32 slot = slots[table * TABLE_SLOTS + state % TABLE_SLOTS];
        state = (slot >> SLOT_COUNT_AT) * (state / TABLE_SLOTS) + (slot >> 8) % TABLE_SLOTS;
        const bool is_low = state < LOWEST_STATE;
        const u32 low = lanes_with(is_low);
        const u32 word = reinterpret_cast<const u16*>(words)[taken + rank_in(low)];
        state = permute(word, state, is_low ? 0x5410 : 0x7654);
        taken += __popc(low);
        return slot;
    }

public:
    const u32 lanes;

    DEVICE States(const Slice& body, Span stored, u32* words)
        : state(4 * lane_id() < stored.len ? load_le(body.bytes + stored.at + 4 * lane_id())
                                           : LOWEST_STATE),
          body(body),
          words(words),
          lanes(stored.len / 4) {
        copy_words(stored.at + stored.len);
    }

    DEVICE bool are_sound() const { return !any_lane(state < LOWEST_STATE); }
    DEVICE bool have_ended() const {
        return !any_lane(state != LOWEST_STATE) && position() == body.len;
    }

    // Writes the `tokens` of a pass from `at` to `end`, in whole rounds. Returns whether any of
    // this lane's is large.
    DEVICE bool read(const u32* slots, const Choices& choices, u32 at, u32 end, i8* tokens) {
        u32 seen = 0;
#pragma unroll 1
        for (; lanes == WARP && at + ROUNDS_AT_ONCE * WARP <= end; at += ROUNDS_AT_ONCE * WARP) {
            have_words_for(ROUNDS_AT_ONCE);
            const u32 own = at + lane_id();
            u32 tables[ROUNDS_AT_ONCE];
#pragma unroll
            for (u32 i = 0; i < ROUNDS_AT_ONCE; i++) tables[i] = choices.table(own + i * WARP);
#pragma unroll
            for (u32 i = 0; i < ROUNDS_AT_ONCE; i++) {
                const u32 slot = step(slots, tables[i]);
                (tokens + own)[i * WARP] = slot, seen |= slot;
            }
        }
#pragma unroll 1
        for (; at < end; at += WARP) {
            have_words_for(1);
            const u32 own = at + lane_id(), table = own < end ? choices.table(own) : 0;
            u32 slot = 0;
#pragma unroll 1
            for (u32 lane = 0; lane < WARP; lane += lanes) {
                slot |= step(slots, lane_id() - lane < lanes ? table : 0);
                state = from_lane(state, lane_id() - lanes);
            }
            tokens[own] = slot, seen |= slot;
        }
        return seen & SLOT_IS_LARGE;
    }
};

// Replaces the large tokens of a round by their residuals. Their bits start at `at` of `body`, and
// it returns where they end.
DEVICE u32 read_large(Slice body, u32 at, Arrays arrays, u32 slot, i32 token, bool is_wide) {
    const Words bits(in_global(body.bytes), body.len);
    const u32 magnitude = abs(token);
    const bool is_large = magnitude >= DIRECT, is_escape = token == ESCAPE;
    u32 width = is_large && !is_escape ? extra_bits(magnitude) : 0;
    u32 end = at + warp_prefix_sum(width);
    bool is_negative = token < 0;
    // An escape states its own width, and so moves those behind it.
    for (u32 escapes = lanes_with(is_escape); escapes != 0; escapes &= escapes - 1) {
        const u32 lane = __ffs(escapes) - 1, head = bits.bits_from(from_lane(end, lane));
        const u32 stated = head >> 1 & ((1 << ESCAPE_WIDTH_BITS) - 1);
        if (lane_id() >= lane) end += 1 + ESCAPE_WIDTH_BITS + stated;
        if (lane_id() == lane) width = stated, is_negative = head & 1;
    }
    if (is_large) {
        u64 value = u64(bits.bits_from(end - width + 32)) << 32 | bits.bits_from(end - width);
        value &= (u64(1) << width) - 1;
        if (!is_escape) value |= u64(2 + magnitude % 2) << width;
        const i64 residual = is_negative ? -value : value;
        arrays.tokens()[slot] = value < -TOO_LARGE ? residual : TOO_LARGE;
        if (value >= -TOO_LARGE) arrays.set_residual(slot, residual, is_wide);
    }
    return from_last_lane(end);
}

// Gives the exceptions among the points of `pass` from `first` to `end` the table without tokens.
DEVICE void skip_exceptions(const Model& model, Xyz size, Mask exceptions, const Pass& pass,
                            const Choices& choices, u32 first, u32 end) {
    const InTile in_tile(Level(size, xyz(model.lags), pass.level), pass.parities, pitch_of(size));
#pragma unroll 4
    for (u32 i = first + lane_id(); i < end; i += WARP) {
        if (exceptions[in_tile(pass.point(i))]) choices.context(i) = NO_CONTEXT;
    }
}

// The tables of a tile's model, and a copy of their slots in shared memory if there is one.
struct Tables {
    const u8* all;
    const u32* staged;
    bool is_staged;
};

// Fills the tokens and the large residuals of `arrays`, for the tile that the warp has opened.
DEVICE Rule read_residuals(const Model& model, Tables tables, Arrays arrays, WarpShared& shared) {
    const Slice& body = shared.opened.body;
    const Xyz& size = shared.opened.size;
    const u32& mode = shared.opened.mode;
    Fields fields({in_global(body.bytes), body.len});
    fields.at = shared.opened.at;
    const Span flagged = fields.bytes((uniform(count_runs(size, xyz(model.lags))) + 7) / 8);
    const Span extra = fields.string(), stored = fields.bytes(4 * lanes_of(mode));
    if (fields.is_cut) return V11;
    States states(body, stored, shared.words);
    if (fields.rest().len % 2 != 0 || !states.are_sound()) return V13;

    // No tile has as many as 1,024 runs.
    const u32 flags =
        Words(body.bytes + flagged.at, flagged.len + extra.len + stored.len)[lane_id()];
    u32 flag = 0, extra_at = 8 * extra.at;
    for_each_pass(model, tables.all, size, arrays, shared.contexts, [&](const Pass& pass) {
        i8* const tokens = arrays.tokens() + pass.first_slot;
        LargeRuns large;
        const auto read_batch = [&](u32 first, u32 end) {
            const Choices choices = pass.choose(first, end);
            if (mask_coding(mode) != EMPTY) {
                skip_exceptions(model, size, arrays.exceptions(), pass, choices, first, end);
            }
            const auto read = [&](const void* slots) {
                return states.read(static_cast<const u32*>(slots), choices, first, end, tokens);
            };
            large.note(first, tables.is_staged ? read(tables.staged) : read(tables.all + SLOTS_AT));
        };
#pragma unroll 1
        for (u32 start = 0; start < pass.points; start += RUN, flag++) {
            if (from_lane(flags, flag / 32) >> flag % 32 & 1) {
                pass.for_each_batch(start, read_batch);
            } else if (start + 16 * lane_id() < pass.points) {
                reinterpret_cast<uint4*>(tokens + start)[lane_id()] = {};
            }
        }
        pass.record(tokens);
        large.for_each(pass, arrays.tokens(), [&](u32 slot, i32 token) {
            extra_at = read_large(body, extra_at, arrays, slot, token, model.is_wide);
        });
    });
    if ((extra_at + 7) / 8 != extra.at + extra.len) return V14;
    return states.have_ended() ? OK : V13;
}
