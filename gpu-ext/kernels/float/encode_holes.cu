// The strict encoder in version 2, which stores some values bit for bit (spec/fsz.md, 4 and 6.4).
// ptx: 75 80

#include "float/encode.cuh"
#include "float/strict.cuh"

// A tile's attempts, counted from 0: bit 0 asks for the fine step, bit 1 for far values as holes.
constexpr u32 FINE = 1, FAR = 2, LAST_TRY = 3;

// Moves the values marked in `kept` to the front of each tile, and repeats the last behind them.
// Returns whether all of the tile's `holes` have the same bits.
template <typename F>
DEVICE bool close_holes(const Tiles<F>& tiles, u32 holes, u32 kept) {
    const u32 own = block_in_tile() * BLOCK_VALUES;
    const F hole =
        from_block(tiles[own + (holes ? __ffs(holes) - 1 : 0)], __ffs(tile_ballot(holes)) - 1);
    F x[BLOCK_VALUES];
    tiles.read_block([&](u32 k, F value) { x[k] = value; });
    u32 next = tile_sum_before(__popc(kept)), others = 0;
    const u32 length = from_block(next + __popc(kept), TILE_BLOCKS - 1);
    __syncwarp();
#pragma unroll
    for (u32 k = 0; k < BLOCK_VALUES; ++k) {
        if (kept >> k & 1) tiles[next++] = x[k];
        if (bits_of(x[k]) != bits_of(hole)) others |= 1u << k;
    }
    __syncwarp();
    // Zeros code to nothing, as an empty sequence must.
    const F last = length > 0 ? tiles[length - 1] : F(0);
    for (u32 i = length + block_in_tile(); i < TILE_VALUES; i += TILE_BLOCKS) tiles[i] = last;
    __syncwarp();
    return tile_ballot(others & holes) == 0;
}

// The part of a tile's record before `mu`, as one of its threads sees it.
template <typename F>
struct Holes {
    Kind kind;
    u32 own;     // this block's holes
    u32 masked;  // the entry's A
    u32 full;    // the blocks that are all holes
    u32 count, before;

    Holes() = default;

    DEVICE Holes(Kind kind, u32 own) : kind(kind), own(own) {
        full = tile_ballot(own == ~0u);
        masked = tile_ballot(own != 0) & (kind == UNIFORM ? ~full : kind == LISTED ? ~0u : 0);
        before = tile_sum_before(__popc(own));
        count = from_block(before + __popc(own), TILE_BLOCKS - 1);
    }

    DEVICE u32 words() const {
        return __popc(masked) + WORDS_OF<F> * (kind == UNIFORM ? 1 : count);
    }

    DEVICE u64 entry_bits() const {
        const u32 b = kind == NO_HOLES ? 0 : kind == UNIFORM ? full : count - 1;
        return u64(kind) << V2_KIND | u64(masked) << V2_A | u64(b) << V2_B;
    }

    // Writes this block's mask word and exact values, which it fetches from `values` again.
    DEVICE void pack(const u8* values, u32* record) const {
        if (masked >> block_in_tile() & 1) record[__popc(masked & low_bits(block_in_tile()))] = own;
        u32* to = record + __popc(masked) + WORDS_OF<F> * before;
        u32 left = kind != UNIFORM ? own : before == 0 ? own & -own : 0;
        for (; left != 0; left &= left - 1) {
            const u8* const from = values + (__ffs(left) - 1) * sizeof(F);
#pragma unroll
            for (u32 w = 0; w < WORDS_OF<F>; ++w) *to++ = load<u32>(from + 4 * w);
        }
    }
};

// Makes each tile's attempts, until one succeeds or the tile is raw.
template <typename F>
DEVICE Holes<F> code_with_holes(const Task<F>& task, const Tiles<F>& tiles, Coded<F>& coded,
                                bool& is_fine) {
    const u32 present = low_bits(values_in_block(task.job.array, task.tile()));
    const F fill = task.fill(), limit = task.limit();
    u32 holes;
    bool is_uniform = true, has_failed;
    // A tile that has succeeded repeats its attempt while others in the warp go on.
    for (u32 attempt = 0;;) {
        const F far = attempt & FAR ? F(Rounding<F>::Z / 8) : F(INFINITY);
        holes = find_holes(tiles, fill, attempt & FAR ? task.inv() : F(1), far) & present;
        const u32 kept = present & ~holes;
        if (__any_sync(ALL_LANES, kept != ~0u)) is_uniform = close_holes(tiles, holes, kept);

        is_fine = attempt & FINE;
        const F step = is_fine ? task.step() / 2 : task.step();
        has_failed = tile_ballot(
            !code_strictly(tiles, step, is_fine ? task.inv() * 2 : task.inv(), limit, coded));
        const bool tries_again = has_failed && attempt < LAST_TRY;
        if (!__any_sync(ALL_LANES, tries_again)) break;
        attempt += tries_again;
        __syncwarp();
        tiles.start_load(task.job.array, task.unit, 1, Padding::ZERO);
        tiles.finish_load();
    }

    const Holes<F> found(tile_ballot(holes) == 0 ? NO_HOLES : is_uniform ? UNIFORM : LISTED, holes);
    const u32 raw_words = WORDS_OF<F> * tile_sum(__popc(present));
    const u32 words = found.words() + tile_sum(coded.words());
    const bool is_raw = raw_words > 0 && (has_failed || words >= raw_words);
    if (!__any_sync(ALL_LANES, is_raw)) return found;
    if (is_raw) {
        coded.clear();
        is_fine = false;
    }
    return Holes<F>(is_raw ? RAW : found.kind, is_raw ? present : holes);
}

template <typename F>
struct HolesCoder {
    static constexpr Padding PADDING = Padding::ZERO;

    Coded<F> coded;
    Holes<F> holes;
    bool is_fine;

    DEVICE void code(const Task<F>& task, const Tiles<F>& tiles) {
        holes = code_with_holes(task, tiles, coded, is_fine);
    }

    // Block 0's thread stands for the masks and exact values in front of it.
    DEVICE u32 lead() const { return block_in_tile() == 0 ? holes.words() : 0; }

    DEVICE Place place(WarpSums& sums) const {
        return place_by_thread(lead() + coded.words(), sums);
    }

    DEVICE u32 entry_byte() const {
        const u64 widths = tile_sum(u64(coded.choice.width) << V2_WIDTH_BITS * block_in_tile());
        const u64 flags = u64(coded.choice.is_centred) << V2_CENTRED |
                          u64(coded.choice.is_order2) << V2_ORDER2 | u64(is_fine) << V2_FINE;
        return (widths | flags | holes.entry_bits()) >> 8 * block_in_tile();
    }

    DEVICE void pack(const Task<F>& task, u32* records, u32 offset) {
        const u64 first = task.tile() * TILE_VALUES + block_in_tile() * BLOCK_VALUES;
        holes.pack(global(task.job.array.values) + first * sizeof(F),
                   records + from_block(offset, 0));
        coded.pack(records + offset + lead());
    }
};

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 3)
    encode_holes_f32(const __grid_constant__ EncodeWork work, EncodePass pass) {
    encode_units<float, HolesCoder<float>>(work, pass);
}

extern "C" __global__ void __launch_bounds__(UNIT_THREADS, 2)
    encode_holes_f64(const __grid_constant__ EncodeWork work, EncodePass pass) {
    encode_units<double, HolesCoder<double>>(work, pass);
}
