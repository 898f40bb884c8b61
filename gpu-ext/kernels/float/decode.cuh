// What the decoder's kernels share: reporting faults, and reading entries.
#pragma once

#include "float/layout.cuh"
#include "float/memory.cuh"

DEVICE void report(const DecodeWork& work, u32 job, u64 fault) {
    atomicMax(work.faults + job, fault);
}

// A version 2 entry.
struct Entry {
    u64 bits;

    DEVICE u32 width(u32 block) const { return bits >> V2_WIDTH_BITS * block & 31; }
    DEVICE bool has(u32 flag) const { return bits >> flag & 1; }
    DEVICE u32 kind() const { return bits >> V2_KIND & 3; }
    DEVICE u32 a() const { return bits >> V2_A & 0xFF; }
    DEVICE u32 b() const { return bits >> V2_B; }

    DEVICE bool is_valid() const {
        const u32 conflict = kind() == NO_HOLES  ? a() | b()
                             : kind() == UNIFORM ? a() & b()
                             : kind() == RAW     ? a()
                                                 : 0;
        return conflict == 0 && (bits >> V2_RESERVED & 7) == 0;
    }

    // The words of the masks and the exact values.
    DEVICE u32 lead_words(u32 value_words) const {
        return __popc(a()) + value_words * (kind() < LISTED ? kind() : b() + 1);
    }
};
