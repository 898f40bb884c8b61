// Codes a plane with rANS, as the CPU's `planes/encode.rs` does.
#pragma once

#include "abi/dense/planes/encode.cuh"
#include "entropy/rans.cuh"

// How a symbol enters a state.
struct alignas(16) Code {
    u32 limit;             // a state from this on gives up a word first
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

// What a state may give up in a step.
struct Emitted {
    u32 word;  // in the low half
    bool exists;
};

// The words of a segment, which are written from its end.
class WordWriter {
    // The index counts down from here, so it needs only 32 bits. No segment has this many words.
    static constexpr u32 END = 1 << 16;

    u16* const base;
    u32 first = END;

public:
    DEVICE explicit WordWriter(u16* end) : base(kept(end - END)) {}

    DEVICE u32 count() const { return END - first; }
    DEVICE u16* start() const { return base + first; }

    // Every lane makes the call.
    DEVICE void put(Emitted emitted) {
        const u32 lanes = lanes_with(emitted.exists);
        first -= __popc(lanes);
        // The compiler would branch around this, and that doubles the cost of a step.
        asm volatile(
            "{ .reg .pred p; .reg .u64 a; setp.ne.u32 p, %0, 0; mad.wide.u32 a, %2, 2, %1;"
            " @p st.global.u16 [a], %3; }" ::"r"(u32(emitted.exists)),
            "l"(__cvta_generic_to_global(base)), "r"(first + rank_in(lanes)), "r"(emitted.word));
    }
};

// The sums of the threads' values: up to this thread's, and of all. All threads make the call.
DEVICE uint2 block_prefix_sum(u32 value, u32 (&sums)[ENCODER_THREADS / WARP]) {
    uint2 found{warp_prefix_sum(value), 0};
    if (lane_id() == WARP - 1) sums[warp_id()] = found.x;
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ENCODER_THREADS / WARP; i++) {
        found.x += i < warp_id() ? sums[i] : 0, found.y += sums[i];
    }
    return found;
}

struct Codes {
    u32 counts[256];
    Code codes[256];
    u32 sums[2][ENCODER_THREADS / WARP];

    // Adds to the counts the `len` bytes of a `plane` that is aligned to 16. All threads make the
    // call.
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

    // Makes the codes from counts that add up to `total`, and writes the bitmap and the
    // frequencies. Returns their length. All threads make the call, each for one symbol.
    DEVICE u32 write_table(u32 total, u8* table) {
        // One sum counts the bytes in its low bits, and the symbols that occur from this bit on.
        constexpr u32 RANK = 1 << 20;
        const u32 count = counts[threadIdx.x], own = count > 0 ? RANK + count : 0;
        const u32 bitmap = lanes_with(count > 0);
        if (lane_id() % 8 == 0) table[threadIdx.x / 8] = bitmap >> lane_id();
        const uint2 sum = block_prefix_sum(own, sums[0]);
        const u32 spare = SLOTS - sum.y / RANK;
        const auto slots = [&](u32 sum) { return sum / RANK + sum % RANK * spare / total; };
        const u32 first = slots(sum.x - own), frequency = slots(sum.x) - first;
        if (count > 0) codes[threadIdx.x] = Code::of(first, frequency);

        const u32 len = (frequency > 0) + (frequency >= 0x80);
        const uint2 end = block_prefix_sum(len, sums[1]);
        u8* const leb = table + BITMAP + end.x - len;
        if (len > 0) leb[0] = frequency | (len - 1) << 7;
        if (len > 1) leb[1] = frequency >> 7;
        return BITMAP + end.y;
    }

    // Has the warp code `len` bytes, so that the states and the words lie before `end`. Returns the
    // number of words. It gives up soon after that is above `most`.
    DEVICE u32 encode(const u8* bytes, u32 len, u16* end, u32 most) const {
        u32 state = LOWEST_STATE;
        WordWriter words(end);
        const auto step = [&](const Code& code) {
            const Emitted emitted{state, state >= code.limit};
            state = code.put(emitted.exists ? state >> 16 : state);
            return emitted;
        };
        constexpr u32 BATCH = STEPS * WARP;
        u32 at = len / BATCH * BATCH;
#pragma unroll 1
        for (u32 i = (len + WARP - 1) / WARP * WARP + lane_id(); i >= at + WARP;) {
            i -= WARP;
            words.put(i < len ? step(codes[bytes[i]]) : Emitted{});
        }
        bytes += lane_id();
        while (at > 0 && words.count() <= most) {
            at -= BATCH;
            Code batch[STEPS];
#pragma unroll
            for (u32 i = 0; i < STEPS; i++) batch[i] = codes[bytes[at + i * WARP]];
            // The steps wait for each other, so a word is stored in the shadow of the next.
            Emitted emitted[STEPS];
#pragma unroll
            for (u32 i = 0; i <= STEPS; i++) {
                if (i < STEPS) emitted[i] = step(batch[STEPS - 1 - i]);
                if (i > 0) words.put(emitted[i - 1]);
            }
        }
        u16* own = words.start() - 2 * (WARP - lane_id());
        own[0] = state, own[1] = state >> 16;
        return words.count();
    }
};
