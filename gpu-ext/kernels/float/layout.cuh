// How threads map to the format (spec/fsz.md, section 2).
//
// A thread owns one block of 32 values, so prediction and bit planes stay in its registers. Eight
// neighbouring lanes are a tile, and a CUDA block is a *unit*: the 32 tiles of one slot of one
// group, whose records are contiguous.
#pragma once

#include "abi/float.cuh"
#include "common/lanes.cuh"

constexpr u32 WARP_TILES = WARP / TILE_BLOCKS, UNIT_WARPS = UNIT_THREADS / WARP;

// Record sizes and offsets are counted in 4-byte words.
template <typename F>
constexpr u32 WORDS_OF = sizeof(F) / 4;

DEVICE u32 block_words(u32 width) { return width + (width != 0); }

// Byte 0 of a version 1 entry; the others have only a width.
constexpr u32 V1_WIDTH = 0x1F, V1_CENTRED = 0x40, V1_ORDER2 = 0x80;

// Bit positions in a version 2 entry, and its kinds.
constexpr u32 V2_WIDTH_BITS = 5, V2_CENTRED = 40, V2_ORDER2 = 41, V2_FINE = 42, V2_KIND = 43;
constexpr u32 V2_RESERVED = 45, V2_A = 48, V2_B = 56;
enum Kind : u32 { NO_HOLES, UNIFORM, LISTED, RAW };

DEVICE u32 block_in_tile() { return threadIdx.x % TILE_BLOCKS; }

// The calls below combine the eight lanes of each tile. The whole warp must make them.

template <typename T>
DEVICE T from_block(T value, u32 block) {
    return __shfl_sync(ALL_LANES, value, block, TILE_BLOCKS);
}

// Bit b is block b's vote.
DEVICE u32 tile_ballot(bool vote) {
    return __ballot_sync(ALL_LANES, vote) >> (lane_id() & ~(TILE_BLOCKS - 1)) & 0xFF;
}

template <typename T>
DEVICE T tile_sum(T value) {
#pragma unroll
    for (u32 step = 1; step < TILE_BLOCKS; step *= 2)
        value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
}

// The sum over the blocks before this one.
DEVICE u32 tile_sum_before(u32 value) {
    u32 sum = value;
#pragma unroll
    for (u32 step = 1; step < TILE_BLOCKS; step *= 2) {
        const u32 below = __shfl_up_sync(ALL_LANES, sum, step, TILE_BLOCKS);
        if (block_in_tile() >= step) sum += below;
    }
    return sum - value;
}

template <typename F>
DEVICE F as(const Scalar& scalar) {
    return *reinterpret_cast<const F*>(&scalar.bits);
}

DEVICE u64 tiles_of(const Array& array) { return (array.count + TILE_VALUES - 1) / TILE_VALUES; }

// How many values the array has from this thread's block of `tile` on, up to 32.
DEVICE u32 values_in_block(const Array& array, u64 tile) {
    const u64 first = tile * TILE_VALUES + block_in_tile() * BLOCK_VALUES;
    return first < array.count ? u32(min(array.count - first, u64(BLOCK_VALUES))) : 0;
}

// Tile number `lane` of an array's unit, where a group has `slots` of them: 1 or 4.
DEVICE u64 tile_of(u32 unit, u32 lane, u32 slots) {
    const u32 slot = unit & (slots - 1);
    return u64(unit - slot) * UNIT_TILES + (lane * slots + slot);
}

// The number of the job whose array has `unit`.
template <typename Job>
DEVICE u32 find_job(const Job* jobs, u32 count, u32 unit) {
    u32 low = 0;
    while (count > 1) {
        const u32 half = count / 2;
        if (jobs[low + half].array.first_unit <= unit) low += half;
        count -= half;
    }
    return low;
}
