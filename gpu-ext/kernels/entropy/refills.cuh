// The 16-bit words that 32 interleaved rANS states take turns at.
#pragma once

#include "common/bytes.cuh"

constexpr u32 LOWEST_STATE = 0x10000;

// The refill words, passing through a ring of two batches with one more load in flight. The first
// batch is repeated behind the second, so that the steps between two top-ups need not wrap.
class Refills {
public:
    static constexpr u32 STEPS = 8;
    static constexpr u32 BATCH = STEPS * WARP, RING = 2 * BATCH;

    using Shared = u32[(RING + BATCH) / 2];

    // `input` starts four bytes before the words, so that there is something to load.
    DEVICE Refills(Shared& ring, Slice input)
        : ring(ring), words(input.bytes, input.len), next(reinterpret_cast<const u16*>(ring)) {
        load();
    }

    DEVICE u32 used() const { return wrapped + place(); }

    // Provides for STEPS steps.
    DEVICE void top_up() {
        if (place() >= RING) next -= RING, wrapped += RING;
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
        const u32 word = next[rank_in(lanes)];
        next += __popc(lanes);
        return is_low ? __byte_perm(word, state, 0x5410) : state;
    }

private:
    u32* ring;
    Words words;
    uint2 ahead[STEPS / 2];
    const u16* next;
    u32 stored = 0, wrapped = 0;

    // That of the next word in the ring.
    DEVICE u32 place() const {
        return u32(__cvta_generic_to_shared(next) - __cvta_generic_to_shared(ring)) / 2;
    }

    DEVICE void load() {
#pragma unroll
        for (u32 i = 0; i < STEPS / 2; i++)
            ahead[i] = words.load(1 + stored / 2 + i * WARP + lane_id());
    }
};
