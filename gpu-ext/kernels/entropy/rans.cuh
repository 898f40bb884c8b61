// rANS bodies, whose 32 interleaved states are the 32 lanes.
#pragma once

#include "abi/call.cuh"
#include "common/numbers.cuh"
#include "entropy/refills.cuh"

constexpr u32 SLOTS = 4096, SLOT_BITS = 12, BITMAP = 32;

// Symbols go by their rank among those present.
struct Frequencies {
    u32 symbols[256];  // frequency << 20 | first slot << 8 | symbol

    struct Work {
        u32 firsts[SLOTS / 32];   // a bit for each symbol's first slot
        u32 earlier[SLOTS / 32];  // how many such bits the earlier words have
        ByteView::Shared bytes;
    };

    // Reads the bitmap and the frequencies. Returns the bytes that they take, or 0 if they are bad.
    DEVICE u32 read(const u8* body, u32 stored, u32& count, Work& work) {
        u32 present = body[lane_id()];
        u32 rank = warp_prefix_sum<u32>(__popc(present));
        count = from_last_lane(rank);
        for (; present != 0; present &= ~(1u << highest_bit(present))) {
            symbols[--rank] = 8 * lane_id() + highest_bit(present);
        }
        for (u32 i = lane_id(); i < SLOTS / 32; i += WARP) work.firsts[i] = 0;
        __syncwarp();

        Lebs<3> frequencies({body + BITMAP, min(stored - BITMAP, 3u * 256)}, work.bytes);
        u32 total = 0, end = 0;
        for (u32 seen = 0; seen < count;) {
            if (frequencies.is_done()) return 0;
            const Numbers numbers = frequencies.next();
            rank = seen + rank_in(numbers.lanes);
            const bool is_mine = numbers.is_here && rank < count;
            const u32 frequency = is_mine ? min(numbers.value, SLOTS + 1) : 0;
            const u32 last = total + warp_prefix_sum(frequency), first = last - frequency;
            if (any_lane(is_mine && (frequency == 0 || last > SLOTS))) return 0;
            if (is_mine) {
                symbols[rank] |= frequency << 20 | first << 8;
                atomicOr(&work.firsts[first / 32], 1u << first % 32);
            }
            total = from_last_lane(last);
            seen += __popc(numbers.lanes);
            end = frequencies.at - __clz(lanes_with(is_mine));
        }
        __syncwarp();
        return total == SLOTS ? BITMAP + end : 0;
    }
};

// A table that is small enough for each warp to have its own.
struct Model : Frequencies {
    u32 owners[SLOTS / 4];  // a byte for each slot: the rank of its symbol

    DEVICE void fill_owners(Work& work) {
        for (u32 i = lane_id(), before = 0; i < SLOTS / 32; i += WARP) {
            const u32 own = __popc(work.firsts[i]), so_far = before + warp_prefix_sum(own);
            work.earlier[i] = so_far - own;
            before = from_last_lane(so_far);
        }
        __syncwarp();
#pragma unroll 8
        for (u32 i = lane_id(); i < SLOTS / 4; i += WARP) {
            const u32 bits = work.firsts[i / 8], shift = 4 * (lane_id() % 8);
            const u32 before = work.earlier[i / 8] + __popc(bits & ((1u << shift) - 1));
            owners[i] = (spread_nibble(bits >> shift) + before - 1) * 0x01010101;
        }
        __syncwarp();
    }

    // Takes a symbol out of `state`.
    DEVICE u8 take(u32& state) const {
        const u32 slot = state % SLOTS, symbol = symbols[reinterpret_cast<const u8*>(owners)[slot]];
        state = (symbol >> 20) * (state >> SLOT_BITS) + slot - (symbol >> 8) % SLOTS;
        return symbol;
    }
};

// A table that needs one load for a symbol, and that the warps of a block share.
struct SlotTable {
    u32 slots[SLOTS];  // frequency << 20 | the slot's place among its symbol's << 8 | symbol

    // By all threads of the block, from `count` symbols, which are at least two.
    DEVICE void fill(const Frequencies& frequencies, u32 count) {
        for (u32 rank = warp_id(); rank < count; rank += blockDim.x / WARP) {
            const u32 symbol = frequencies.symbols[rank], first = (symbol >> 8) % SLOTS;
            for (u32 place = lane_id(); place < symbol >> 20; place += WARP) {
                slots[first + place] = symbol + ((place - first) << 8);
            }
        }
    }

    DEVICE u8 take(u32& state) const {
        const u32 slot = slots[state % SLOTS];
        // The last term has the frequency times SLOTS too. Taking that off here saves a mask.
        state = (slot >> 20) * ((state >> SLOT_BITS) - SLOTS) + (slot >> 8);
        return slot;
    }
};

template <typename Table>
DEVICE u32 decode_symbols(const Table& table, Refills& refills, u32 state, u8* out, u32 len) {
    const auto step = [&](u8* to, bool is_active) {
        if (is_active) *to = table.take(state);
        state = refills.refill(state, state < LOWEST_STATE);
    };
    out += lane_id();
    for (; len >= Refills::BATCH; len -= Refills::BATCH, out += Refills::BATCH) {
        refills.top_up();
#pragma unroll
        for (u32 i = 0; i < Refills::BATCH; i += WARP) step(out + i, true);
    }
    if (len > 0) refills.top_up();
    for (u32 i = 0; i < len; i += WARP) step(out + i, i + lane_id() < len);
    return state;
}

struct RansShared {
    Model model;
    union {
        Model::Work model;
        Refills::Shared refills;
    } work;
};

// Decodes a body of `stored` bytes to `len` bytes.
DEVICE Rule decode_rans(RansShared& shared, const u8* body, u32 stored, u8* out, u32 len) {
    constexpr u32 STATES = 4 * WARP, WORD_COUNT = 4;
    auto& [model, work] = shared;
    if (stored < BITMAP + STATES + WORD_COUNT) return R1;
    u32 symbol_count;
    const u32 states_at = model.read(body, stored, symbol_count, work.model),
              count_at = states_at + STATES;
    if (states_at == 0 || count_at + WORD_COUNT > stored) return R1;
    u32 state = load_le(body + states_at + 4 * lane_id());
    const u32 word_count = load_le(body + count_at);
    if (any_lane(state < LOWEST_STATE)) return R2;
    if (2 * u64(word_count) != stored - count_at - WORD_COUNT) return R3;

    Refills refills(work.refills, {body + count_at, stored - count_at});
    if (symbol_count == 1) {
        // A symbol that owns every slot leaves the states as they are.
        fill_bytes(out, model.symbols[0], len);
    } else {
        model.fill_owners(work.model);
        state = decode_symbols(model, refills, state, out, len);
    }
    if (refills.used() != word_count) return R3;
    return any_lane(state != LOWEST_STATE) ? R4 : OK;
}
