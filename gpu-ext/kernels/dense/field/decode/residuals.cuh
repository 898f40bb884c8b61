// A warp decodes the tokens and the residuals of a tile (spec/apz-field.md, section 6).
#pragma once

#include "common/fields.cuh"
#include "dense/field/contexts.cuh"
#include "dense/field/grid.cuh"

// What each warp has of the shared memory.
struct WarpShared {
    Contexts contexts;
    uint4 words[2 * BATCH / sizeof(uint4)];  // as many as a batch can take
};
static_assert(sizeof(WarpShared) == WARP_SHARED_LEN && 2 * BATCH == WARP * sizeof(uint4));

// The rANS states. With fewer than 32, they move on through the lanes in the course of a round.
class States {
    u32 state;
    const u16* next = nullptr;

    DEVICE i32 step(const u32* slots, u32 table) {
        const u32 slot = slots[table * TABLE_SLOTS + state % TABLE_SLOTS];
        state = (slot & 0xFFF) * (state / TABLE_SLOTS) + (slot >> 12 & 0xFFF);
        const bool is_low = state < LOWEST_STATE;
        const u32 low = lanes_with(is_low), word = next[rank_in(low)];
        if (is_low) state = __byte_perm(word, state, 0x5410);
        next += __popc(low);
        return i32(slot) >> 24;
    }

public:
    const u32 lanes;
    u32 at;  // of the next word in the body

    DEVICE States(Slice body, Span stored)
        : state(4 * lane_id() < stored.len ? load_le(body.bytes + stored.at + 4 * lane_id())
                                           : LOWEST_STATE),
          lanes(stored.len / 4),
          at(stored.at + stored.len) {}

    DEVICE bool are_sound() const { return !any_lane(state < LOWEST_STATE); }
    DEVICE bool have_ended() const { return !any_lane(state != LOWEST_STATE); }

    // Starts to load the words of a batch. The checksum follows the body, so there is some byte.
    DEVICE uint4 fetch(Slice body) const {
        const u32 from = min(at, body.len), own = 4 * lane_id();
        const Words words(in_global(body.bytes) + from, body.len + CHECK_LEN - from);
        return make_uint4(words[own], words[own + 1], words[own + 2], words[own + 3]);
    }

    // Shows `take(i, token)` each token of a batch of `count`, whose words are in `shared`. Table 0
    // gives 0 and leaves a state as it is.
    template <typename Take>
    DEVICE void read(const u32* slots, const WarpShared& shared, const Activities& activities,
                     u32 count, Take take) {
        const u16* const first = next = reinterpret_cast<const u16*>(shared.words);
        if (lanes == WARP && count == BATCH) {
#pragma unroll
            for (u32 round = 0; round < BATCH / WARP; round++) {
                const u32 i = round * WARP + lane_id();
                take(i, step(slots, activities.table(i)));
            }
        } else {
#pragma unroll 1
            for (u32 round = 0; round * WARP < count; round++) {
                const u32 i = round * WARP + lane_id(), table = activities.table(i);
                i32 token = 0;
#pragma unroll 1
                for (u32 lane = 0; lane < WARP; lane += lanes) {
                    token |= step(slots, lane_id() - lane < lanes ? table : 0);
                    state = from_lane(state, lane_id() - lanes);
                }
                take(i, token);
            }
        }
        at += 2 * (next - first);
    }
};

// Writes the residuals of a round's large tokens to the lanes' `slot`. Their bits start at `at` of
// `body`, and it returns where they end.
DEVICE u32 read_large(Slice body, u32 at, i32 token, u8* residuals, u32 slot, bool is_wide) {
    const Words bits(body.bytes, body.len);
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
        if (is_negative) value = -value;
        if (is_wide) {
            reinterpret_cast<u64*>(residuals)[slot] = value;
        } else {
            reinterpret_cast<u32*>(residuals)[slot] = value;
        }
    }
    return from_last_lane(end);
}

// The tables of a tile's model, and a copy of their slots in shared memory if there is one.
struct Tables {
    const u8* all;
    const u32* staged;
    bool is_staged;
};

// Fills the tokens and the large residuals of `arrays` from the rest of `fields`, which is over
// `body`. The tile has this `mode`, with lanes.
DEVICE Rule read_residuals(const Model& model, Tables tables, Xyz size, Slice body, Fields fields,
                           u32 mode, Arrays arrays, WarpShared& shared) {
    u32 flag = fields.bits(count_runs(size, xyz(model.lags)));
    const Span extra = fields.string(), stored = fields.bytes(4 * lanes_of(mode));
    if (fields.is_cut) return V11;
    States states(body, stored);
    if (fields.rest().len % 2 != 0 || !states.are_sound()) return V13;

    const Activities activities(arrays.activities(), size, shared.contexts);
    u32 extra_at = 8 * extra.at;
    for_each_pass(model, size, [&](const Level& level, const Pass& pass) {
        activities.begin_pass(model, tables.all, size, level, pass.parities);
        const InTile in_tile(level, pass.parities, pitch_of(size));
        const auto read_batch = [&](u32 first, u32 count) {
            const uint4 words = states.fetch(body);
            activities.choose_tables(first, count);
            __syncwarp();
            shared.words[lane_id()] = words;
            __syncwarp();
            if (mask_coding(mode) != EMPTY) {
#pragma unroll 4
                for (u32 i = lane_id(); i < count; i += WARP) {
                    if (arrays.exceptions()[in_tile(activities.point(first + i))])
                        activities.skip(i);
                }
            }
            i8* const tokens = arrays.tokens() + pass.first_slot + first;
            u32 magnitudes = 0;
            const auto take = [&](u32 i, i32 token) {
                tokens[i] = token, magnitudes |= abs(token);
                activities.record(i, pass.is_last ? 0 : abs(token));
            };
            if (tables.is_staged) {
                states.read(tables.staged, shared, activities, count, take);
            } else {
                states.read(reinterpret_cast<const u32*>(tables.all + SLOTS_AT), shared, activities,
                            count, take);
            }
            if (!any_lane(magnitudes >= DIRECT)) return;
#pragma unroll 1
            for (u32 at = 0; at < count; at += WARP) {
                const i32 token = tokens[at + lane_id()];
                if (!any_lane(abs(token) >= DIRECT)) continue;
                extra_at = read_large(body, extra_at, token, arrays.residuals<u8>(),
                                      pass.first_slot + first + at + lane_id(), model.is_wide);
            }
        };
#pragma unroll 1
        for (u32 start = 0; start < pass.points; start += RUN, flag++) {
            const u32 end = min(start + RUN, pass.points);
            if (body.bytes[flag / 8] >> flag % 8 & 1) {
#pragma unroll 1
                for (u32 at = start; at < end; at += BATCH) read_batch(at, min(end - at, BATCH));
            } else if (start + 16 * lane_id() < end) {
                reinterpret_cast<uint4*>(arrays.tokens() + pass.first_slot + start)[lane_id()] = {};
            }
        }
    });
    if ((extra_at + 7) / 8 != extra.at + extra.len) return V14;
    return states.have_ended() && states.at == body.len ? OK : V13;
}
