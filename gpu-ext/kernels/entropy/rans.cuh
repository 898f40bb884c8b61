// rANS with 32 interleaved states, which are the 32 lanes.
#pragma once

#include "common/numbers.cuh"

constexpr u32 SLOTS = 4096, SLOT_BITS = 12, LOWEST_STATE = 0x10000, BITMAP = 32;

// Symbols go by their rank among those present.
struct Model {
    u32 owners[SLOTS / 4];  // a byte for each slot: the rank of its symbol
    u32 symbols[256];       // frequency << 20 | first slot << 8 | symbol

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
};

// The refill words, passing through a ring of two batches with one more load in flight. The first
// batch is repeated behind the second, so that the steps between two top-ups need not wrap.
class Refills {
public:
    static constexpr u32 STEPS = 8;
    static constexpr u32 BATCH = STEPS * WARP, RING = 2 * BATCH;

    using Shared = u32[(RING + BATCH) / 2];

    // The four bytes of the count come first, so that there is something to load.
    DEVICE Refills(Shared& ring, const u8* count, u32 len) : ring(ring), words(count, len) {
        load();
    }

    DEVICE u32 used() const { return wrapped + place / 2; }

    // Provides for STEPS steps.
    DEVICE void top_up() {
        if (place >= 2 * RING) place -= 2 * RING, wrapped += RING;
        if (stored - used() >= BATCH) return;
        __syncwarp();
        u32* own = ring + stored % RING / 2 + lane_id();
#pragma unroll
        for (u32 i = 0; i < STEPS / 2; i++) {
            own[i * WARP] = words.join(ahead[i]);
            if (stored % RING == 0) own[RING / 2 + i * WARP] = words.join(ahead[i]);
        }
        stored += BATCH;
        load();
        __syncwarp();
    }

    DEVICE u32 refill(u32 state, bool is_low) {
        const u32 lanes = lanes_with(is_low);
        const u8* next = reinterpret_cast<const u8*>(ring) + place;
        const u32 word = reinterpret_cast<const u16*>(next)[rank_in(lanes)];
        place += 2 * __popc(lanes);
        return is_low ? __byte_perm(word, state, 0x5410) : state;
    }

private:
    u32* ring;
    Words words;
    uint2 ahead[STEPS / 2];
    u32 place = 0;  // of the next word in the ring, in bytes
    u32 stored = 0, wrapped = 0;

    DEVICE void load() {
#pragma unroll
        for (u32 i = 0; i < STEPS / 2; i++)
            ahead[i] = words.load(1 + stored / 2 + i * WARP + lane_id());
    }
};

DEVICE u32 decode_symbols(const Model& model, Refills& refills, u32 state, u8* out, u32 len) {
    const auto step = [&](u8* to, bool is_active) {
        const u32 slot = state % SLOTS;
        const u32 symbol = model.symbols[reinterpret_cast<const u8*>(model.owners)[slot]];
        if (is_active) {
            *to = symbol;
            state = (symbol >> 20) * (state >> SLOT_BITS) + slot - (symbol >> 8) % SLOTS;
        }
        state = refills.refill(state, state < LOWEST_STATE);
    };
    out += lane_id();
    for (; len >= Refills::BATCH; len -= Refills::BATCH, out += Refills::BATCH) {
        refills.top_up();
#pragma unroll
        for (u32 i = 0; i < Refills::BATCH; i += WARP) step(out + i, true);
    }
    refills.top_up();
    for (u32 i = 0; i < len; i += WARP) step(out + i, i + lane_id() < len);
    return state;
}
