// Codes a plane with rANS, as the CPU's `planes/encode.rs` does.
#pragma once

#include "abi/dense/planes/encode.cuh"
#include "entropy/rans.cuh"

// How a symbol enters a state.
#ifdef SMALL
struct alignas(8) Code {
    u32 inverse, packed;
    DEVICE static Code of(u32 first, u32 frequency) {
        return {0xFFFFFFFF / frequency, frequency << 20 | (first + SLOTS - frequency)};
    }
    DEVICE bool is_full(u32 state) const { return state >= (packed & 0xFFF00000); }
    DEVICE u32 put(u32 state) const {
        const u32 estimate = __umulhi(state, inverse), frequency = packed >> 20;
        const i32 excess = (state - frequency) - estimate * frequency;
        return (estimate + (excess >> 31)) * (SLOTS - frequency) + (state + (packed & 0xFFFFF));
    }
};
#else
struct alignas(16) Code {
    DEVICE bool is_full(u32 state) const { return state >= limit; }
    u32 limit;            // a state from this on gives up a word first
    u32 inverse, negated;  // of the frequency
    u32 bias;

    DEVICE static Code of(u32 first, u32 frequency) {
        return {frequency << (32 - SLOT_BITS), 0xFFFFFFFF / frequency, -frequency,
                first + SLOTS - frequency};
    }

    DEVICE u32 put(u32 state) const {
        // This is the quotient or one less. What it leaves, less the frequency, says which.
        const u32 estimate = __umulhi(state, inverse);
        const i32 excess = estimate * negated + (state + negated);
        return (estimate + (excess >> 31)) * (SLOTS + negated) + (state + bias);
    }
};
#endif

// What a state may give up in a step.
struct Emitted {
    u32 word;  // in the low half
    bool exists;
};

// The compiler would branch around this, and that doubles the cost of a step.
DEVICE void store_if(bool holds, u16* words, i32 index, u32 word) {
    asm volatile(
        "{ .reg .pred p; .reg .u64 a; setp.ne.u32 p, %0, 0; mad.wide.s32 a, %2, 2, %1;"
        " @p st.global.u16 [a], %3; }" ::"r"(u32(holds)),
        "l"(__cvta_generic_to_global(words)), "r"(index), "r"(word));
}

struct Codes {
    u32 counts[256];
    Code codes[256];

    // Adds to the counts the `len` bytes of a `plane` that is aligned to 16. All threads make the call.
    DEVICE void count(const u8* plane, u32 len) {
#pragma unroll 2
        for (u32 i = threadIdx.x; i < len / 16; i += ENCODER_THREADS) {
            const uint4 bytes = reinterpret_cast<const uint4*>(plane)[i];
            for (const u32 word : {bytes.x, bytes.y, bytes.z, bytes.w}) {
#pragma unroll
                for (u32 j = 0; j < 4; j++) atomicAdd(&counts[__byte_perm(word, 0, 0x4440 + j)], 1);
            }
        }
        if (threadIdx.x < len % 16) atomicAdd(&counts[plane[len / 16 * 16 + threadIdx.x]], 1);
    }

    // Makes the codes from counts that add up to `total`, and writes the bitmap and the frequencies.
    // Returns their length. One warp makes the call.
    DEVICE u32 write_table(u32 total, u8* table) {
        constexpr u32 EACH = 256 / WARP;
        u32 own[EACH], bitmap = 0, sum = 0;
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            own[i] = counts[EACH * lane_id() + i];
            bitmap |= u32(own[i] > 0) << i, sum += own[i];
        }
        table[lane_id()] = bitmap;
        const u32 ranks = warp_prefix_sum<u32>(__popc(bitmap)), spare = SLOTS - from_last_lane(ranks);
        u32 rank = ranks - __popc(bitmap), before = warp_prefix_sum(sum) - sum, len = 0;
        u32 first = rank + before * spare / total;
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            if (own[i] == 0) continue;
            before += own[i];
            own[i] = ++rank + before * spare / total - first;
            codes[EACH * lane_id() + i] = Code::of(first, own[i]);
            first += own[i], len += own[i] < 0x80 ? 1 : 2;
        }
        const u32 end = BITMAP + warp_prefix_sum(len);
        u8* next = table + end - len;
#pragma unroll
        for (const u32 frequency : own) {
            if (frequency >= 0x80) *next++ = frequency | 0x80;
            if (frequency > 0) *next++ = frequency >= 0x80 ? frequency >> 7 : frequency;
        }
        return from_last_lane(end);
    }

    // Has the warp code `len` bytes, so that the states and the words lie before `end`. Returns the
    // number of words. It gives up soon after that is above `most`.
    DEVICE u32 encode(const u8* bytes, u32 len, u16* end, u32 most) const {
        u32 state = LOWEST_STATE;
        i32 first = 0;  // of the words so far, from `end`
        const auto step = [&](const Code& code) {
            const Emitted emitted{state, code.is_full(state)};
            state = code.put(emitted.exists ? state >> 16 : state);
            return emitted;
        };
        const auto store = [&](Emitted emitted) {
            const u32 lanes = lanes_with(emitted.exists);
            first -= __popc(lanes);
            store_if(emitted.exists, end, first + rank_in(lanes), emitted.word);
        };
        constexpr u32 BATCH = STEPS * WARP;
        u32 at = len / BATCH * BATCH;
#pragma unroll 1
        for (u32 i = (len + WARP - 1) / WARP * WARP + lane_id(); i >= at + WARP;) {
            i -= WARP;
            store(i < len ? step(codes[bytes[i]]) : Emitted{});
        }
        bytes += lane_id();
        while (at > 0 && u32(-first) <= most) {
            at -= BATCH;
            Code batch[STEPS];
#pragma unroll
            for (u32 i = 0; i < STEPS; i++) batch[i] = codes[bytes[at + i * WARP]];
            // The steps wait for each other, so the stores are kept out of their way.
            Emitted emitted[STEPS];
#pragma unroll
            for (u32 i = 0; i < STEPS; i++) emitted[i] = step(batch[STEPS - 1 - i]);
#pragma unroll
            for (u32 i = 0; i < STEPS; i++) store(emitted[i]);
        }
        u16* own = end + first - 2 * (WARP - lane_id());
        own[0] = state, own[1] = state >> 16;
        return -first;
    }
};
