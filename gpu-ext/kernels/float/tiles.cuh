// A warp's four tiles in shared memory, between coalesced global accesses and the threads' blocks.
#pragma once

#include "float/layout.cuh"
#include "float/memory.cuh"

// The values of one 16-byte access.
template <typename F>
struct alignas(16) Chunk {
    static constexpr u32 VALUES = 16 / sizeof(F);
    F values[VALUES];
};

// Turing has 64 KiB of shared memory in all, which a unit of f64 values fills.
template <typename F>
constexpr bool IS_CRAMPED = __CUDA_ARCH__ < 800 && sizeof(F) == 8;

// It starts with MESSAGE_BYTES, unless it is cramped. Its size is set in src/float/unit.rs.
DEVICE u8* shared_memory() {
    extern __shared__ __align__(128) u8 dynamic_shared[];
    return dynamic_shared;
}

// What stands in for the values past the end of an array.
enum class Padding { ZERO, LAST_VALUE };

template <typename F>
class Tiles {
    static constexpr u32 CHUNK_VALUES = Chunk<F>::VALUES;
    static constexpr u32 BLOCK_CHUNKS = BLOCK_VALUES / CHUNK_VALUES;
    static constexpr u32 TILE_CHUNKS = TILE_BLOCKS * BLOCK_CHUNKS;
    static constexpr u32 BLOCK_BYTES = BLOCK_VALUES * sizeof(F);
    static constexpr u32 TILE_BYTES = TILE_VALUES * sizeof(F);

    u8* shared;

    // Where the byte `at` bytes into the unit is kept. Chunks are permuted inside each block, so
    // that eight lanes reach all 32 banks whether they take neighbouring chunks or the same chunk
    // of neighbouring blocks.
    static DEVICE u32 permuted(u32 at) { return at ^ at / BLOCK_BYTES % 8 * 16; }

    // The chunk at `at + more`, where `more` is a constant that shares no bit with `at`.
    DEVICE Chunk<F>& chunk(u32 at, u32 more) const {
        // Whole lines need no exclusive or, so they fold into the access as a constant.
        const u32 known = permuted(more);
        return *reinterpret_cast<Chunk<F>*>(shared + (permuted(at) ^ known % CACHE_LINE) +
                                            known / CACHE_LINE * CACHE_LINE);
    }

    DEVICE Chunk<F>& own(u32 index) const { return chunk(threadIdx.x * BLOCK_BYTES, index * 16); }

    // This lane's chunk in pass number `pass` of the warp over `tile`.
    DEVICE Chunk<F>& coalesced(u32 tile, u32 pass) const {
        return chunk(warp_id() * WARP_TILES * TILE_BYTES + lane_id() * 16,
                     tile * TILE_BYTES + pass * WARP * 16);
    }

    DEVICE F& value(u32 tile, u32 index) const {
        const u32 at = (warp_id() * WARP_TILES + tile) * TILE_BYTES + index * sizeof(F);
        return *reinterpret_cast<F*>(shared + permuted(at));
    }

    static DEVICE bool is_regular(const Array& array, u64 first, u32 slots) {
        const u64 end = (first + (WARP_TILES - 1) * slots + 1) * TILE_VALUES;
        return end <= array.count && is_aligned(array.values, 16);
    }

public:
    static constexpr u32 UNIT_BYTES = UNIT_TILES * TILE_BYTES;

    explicit DEVICE Tiles(u8* shared) : shared(shared) {}

    // Value `index` of this thread's tile.
    DEVICE F& operator[](u32 index) const { return value(lane_id() / TILE_BLOCKS, index); }

    // Calls visit(k, x) for the values of this thread's block, in order. The whole warp must call
    // it.
    template <typename Visit>
    DEVICE void read_block(Visit visit) const {
        // This also stops the compiler from holding an earlier read in registers, which would
        // spill.
        __syncwarp();
#pragma unroll
        for (u32 c = 0; c < BLOCK_CHUNKS; ++c) {
            const Chunk<F> some = own(c);
#pragma unroll
            for (u32 i = 0; i < CHUNK_VALUES; ++i) visit(c * CHUNK_VALUES + i, some.values[i]);
        }
    }

    // Sets the values of this thread's block to make(k), in order.
    template <typename Make>
    DEVICE void write_block(Make make) const {
#pragma unroll
        for (u32 c = 0; c < BLOCK_CHUNKS; ++c) {
            Chunk<F> some;
#pragma unroll
            for (u32 i = 0; i < CHUNK_VALUES; ++i) some.values[i] = make(c * CHUNK_VALUES + i);
            own(c) = some;
        }
    }

    // Starts to fetch the warp's tiles of `unit`. They are there after `finish_load`.
    DEVICE void start_load(const Array& array, u32 unit, u32 slots, Padding padding) const {
        const u64 first = tile_of(unit, warp_id() * WARP_TILES, slots);
        const u8* const values = global(array.values);
        if (is_regular(array, first, slots)) {
            const u8* from = values + first * TILE_BYTES + lane_id() * 16;
#pragma unroll
            for (u32 tile = 0; tile < WARP_TILES; ++tile, from += slots * TILE_BYTES) {
#pragma unroll
                for (u32 pass = 0; pass < TILE_CHUNKS / WARP; ++pass) {
                    start_copy(&coalesced(tile, pass), from + pass * WARP * 16);
                }
            }
        } else {
            const bool repeats = padding == Padding::LAST_VALUE && array.count > 0;
            const F pad = repeats ? ::load<F>(values + (array.count - 1) * sizeof(F)) : F(0);
#pragma unroll 2
            for (u32 i = lane_id(); i < WARP_TILES * TILE_VALUES; i += WARP) {
                const u32 tile = i / TILE_VALUES, index = i % TILE_VALUES;
                const u64 at = (first + tile * slots) * TILE_VALUES + index;
                value(tile, index) = at < array.count ? ::load<F>(values + at * sizeof(F)) : pad;
            }
        }
    }

    DEVICE void finish_load() const {
        finish_copies();
        __syncwarp();
    }

    // Writes the warp's tiles of `unit` out, as far as the array goes.
    DEVICE void store(const Array& array, u32 unit, u32 slots) const {
        const u64 first = tile_of(unit, warp_id() * WARP_TILES, slots);
        u8* const values = global(array.values);
        __syncwarp();
        if (is_regular(array, first, slots)) {
            u8* to = values + first * TILE_BYTES + lane_id() * 16;
#pragma unroll
            for (u32 tile = 0; tile < WARP_TILES; ++tile, to += slots * TILE_BYTES) {
#pragma unroll
                for (u32 pass = 0; pass < TILE_CHUNKS / WARP; ++pass) {
                    const uint4 bits = reinterpret_cast<const uint4&>(coalesced(tile, pass));
                    __stcs(reinterpret_cast<uint4*>(to + pass * WARP * 16), bits);
                }
            }
        } else {
#pragma unroll 2
            for (u32 i = lane_id(); i < WARP_TILES * TILE_VALUES; i += WARP) {
                const u32 tile = i / TILE_VALUES, index = i % TILE_VALUES;
                const u64 at = (first + tile * slots) * TILE_VALUES + index;
                if (at < array.count) ::store(values + at * sizeof(F), value(tile, index));
            }
        }
    }
};
