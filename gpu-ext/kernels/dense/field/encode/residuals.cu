// The first step in coding a tile: a thread block runs its passes as the decoder will, picks each
// residual, and checks each value as it will be restored.

#include "common/cache.cuh"
#include "dense/field/encode/source.cuh"
#include "dense/field/lattice.cuh"

namespace {

// The first warp finds the root, which is the integer of the first value that has one.
DEVICE void begin(const Source& tile) {
    const Scale& scale = tile.model.scale;
    const Quantiser& quantiser = tile.batch.quantiser;
    i64 root = 0;
    u32 findings = HAS_EXCEPTIONS;
    tile.for_each_round([&](u32 index, bool exists, u64 bits) {
        const u32 coded = lanes_with(exists && !tile.is_exception(bits));
        if (coded == 0) return true;
        bits = __shfl_sync(ALL_LANES, bits, __ffs(coded) - 1);
        root = tile.model.is_wide ? quantise<i64>(scale, quantiser, bits)
                                  : quantise<i32>(scale, quantiser, bits);
        if (index < WARP && coded & 1) findings = is_kept(scale, quantiser, bits, root) ? 0 : MISSES;
        return false;
    });
    if (lane_id() > 0) return;
    tile.draft.root = root, tile.draft.findings = findings;
    // A narrow word is the low half of this.
    *reinterpret_cast<i64*>(tile.front()) = root;
}

// Rounds down. A narrow `distance` is below 2^26 in magnitude, and `step` is at most 32.
DEVICE i32 steps_in(i32 distance, const Divisor& step) {
    constexpr u32 BIAS = 1 << 26;
    return step.divide(distance + BIAS * step.value).quotient - BIAS;
}

DEVICE i64 steps_in(i64 distance, const Divisor& step) {
    return (distance - (distance < 0 ? step.value - 1 : 0)) / i64(step.value);
}

// The token of a residual whose magnitude is at least DIRECT.
DEVICE i32 large_token(i64 residual) {
    const u64 magnitude = residual < 0 ? -residual : residual;
    const u32 width = 62 - __clzll(magnitude);
    const i32 token = DIRECT + 2 * (width - extra_bits(DIRECT)) + (magnitude >> width & 1);
    return token >= ESCAPE ? ESCAPE : residual < 0 ? -token : token;
}

// The passes of the finest level take turns at the same lines, and each waits for its first load.
DEVICE void prefetch_values(const Source& tile) {
    const Xyz strides = xyz(tile.model.strides);
    const u32 width = (tile.size[0] - 1) * strides[0];
    if (strides[0] > CACHE_LINE) return;
    const Xyz lines{{width / CACHE_LINE + 2, tile.size[1], tile.size[2]}};
    const Raster raster(lines);
    for (u32 i = threadIdx.x; i < min(lines.product(), 0xFFFF); i += blockDim.x) {
        const Xyz line = raster.point(i);
        const u32 row = line[1] * strides[1] + line[2] * strides[2];
        prefetch(tile.first + row + min(line[0] * CACHE_LINE, width));
    }
}

// Returns what this thread has found.
template <typename Lattice>
DEVICE u32 code_level(const Source& tile, Lattice& lattice, const Scale scale, u32 coarsest) {
    using W = typename Lattice::Word;
    const Quantiser& quantiser = tile.batch.quantiser;
    const Divisor step(tile.model.steps[lattice.level.tier()]);
    i8* const tokens = tile.arrays.tokens();
    u32 findings = 0;
    lattice.grow(reinterpret_cast<W*>(tile.front()), coarsest, [&](const Point& point) {
        const InTile place(lattice.level, point.parities, xyz(tile.model.strides));
        const u64 bits = load_aligned(tile.first + place(point.place), scale.element);
        return [&, bits, slot = point.slot](W prediction) {
            if (!holds(quantiser.window, widen(scale.element, bits))) {
                findings |= HAS_EXCEPTIONS, tokens[slot] = NO_TOKEN;
                return prediction;
            }
            // The least value must be reached or passed, so that the decoder holds it at 0.
            const W wanted = quantise<W>(scale, quantiser, bits);
            const W residual = steps_in(W(wanted - prediction + (wanted > 0 ? step.value / 2 : 0)), step);
            if (residual > -DIRECT && residual < DIRECT) {
                tokens[slot] = residual;
            } else {
                tokens[slot] = large_token(residual), tile.arrays.residuals<W>()[slot] = residual;
            }
            const W integer = lattice.corrected(prediction, residual);
            if (!is_kept(scale, quantiser, bits, integer)) findings |= MISSES;
            return integer;
        };
    });
    return findings;
}

}  // namespace

// Codes the levels of each tile from `coarse` down to `fine`, in `shared_len` bytes of shared
// memory. The first launch has NONE for `coarse`.
extern "C" __global__ void __launch_bounds__(LATTICE_THREADS)
    pick_residuals(const __grid_constant__ Model model, const __grid_constant__ Batch batch,
                   u32 coarse, u32 fine, u32 shared_len) {
    const Source tile(model, batch, blockIdx.x);
    if (coarse == NONE) {
        if (warp_id() == 0) begin(tile);
        __syncthreads();
    }
    if (fine == 0) prefetch_values(tile);
    u32 findings = 0;
    for_each_level(model, tile.size, {coarse, fine, shared_len}, tile.arrays.spilled(),
                   [&](auto lattice, u32 coarsest) {
        using Grown = decltype(lattice);
        specialised<Grown::IS_FAST>(model.scale, [&](const Scale scale) {
            findings |= code_level(tile, lattice, scale, coarsest);
        });
        if (lattice.level.number > 0) lattice.save(reinterpret_cast<typename Grown::Word*>(tile.front()));
    });
    findings = (any_lane(findings & HAS_EXCEPTIONS) ? HAS_EXCEPTIONS : 0) |
               (any_lane(findings & MISSES) ? MISSES : 0);
    if (findings != 0 && lane_id() == 0) atomicOr(&tile.draft.findings, findings);
}
