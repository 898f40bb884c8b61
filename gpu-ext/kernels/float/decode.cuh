// What the decoder's kernels share: their jobs, and reading entries.
#pragma once

#include "float/layout.cuh"
#include "float/memory.cuh"

// The structs up to `DecodeWork` have twins in src/float/jobs.rs.

struct DecodeJob {
    Array array;
    const u8* table;  // the host has checked that it is there in full
    const u8* records;
    u64 record_bytes;
    const u8* index;                // FIDX, or null
    u64 first_group, first_offset;  // where the array is a piece of a larger one
    Constant eb;
    u64 has_slack;  // whether the records may end before `record_bytes`
    u32 slots;
    u32 is_v2;
};

// The faults of a job, in the order in which they are named. Above them: a damaged group.
enum Fault : u64 { S11 = 1, S9 = 2, S10 = 3, DAMAGED_GROUP_0 = ~0ull };

struct DecodeWork {
    const DecodeJob* jobs;
    u64* faults;  // the highest of each job, or 0
    u64* links;   // one for each block of `measure`
    u32* ticket;
    u64* starts;  // the words before each unit, over all jobs, and then their total
    u32 job_count;
    u32 units;

    DEVICE void report(u32 job, u64 fault) const { atomicMax(faults + job, fault); }
};

// A version 2 entry.
struct Entry {
    u64 bits;

    DEVICE u32 width(u32 block) const { return bits >> V2_WIDTH_BITS * block & 31; }
    DEVICE bool has(u32 flag) const { return bits >> flag & 1; }
    DEVICE u32 kind() const { return bits >> V2_KIND & 3; }
    DEVICE u32 a() const { return bits >> V2_A & 0xFF; }
    DEVICE u32 b() const { return bits >> V2_B; }

    DEVICE bool is_valid() const {
        const u32 conflict = kind() == NONE      ? a() | b()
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
