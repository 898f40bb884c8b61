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
        if (index < WARP && coded & 1)
            findings = is_kept(scale, quantiser, bits, root) ? 0 : MISSES;
        return false;
    });
    if (lane_id() > 0) return;
    tile.draft.root = root, tile.draft.findings = findings;
    // A narrow word is the low half of this.
    *reinterpret_cast<i64*>(tile.front()) = root;
}

// Divides by the step of a tier, and rounds down.
class Step {
    Divisor divisor;
    u32 bias, biased;  // so many steps make any narrow distance positive

public:
    // Narrow integers are below 2^25, and `value` is at most 32.
    DEVICE explicit Step(u32 value)
        : divisor(value), bias(uniform((1 << 25) / value + 1)), biased(uniform(bias * value)) {}

    DEVICE u32 half() const { return divisor.value / 2; }

    template <typename W>
    DEVICE W count_in(W distance) const {
        if (sizeof(W) == 4) return divisor.short_quotient(distance + biased) - bias;
        return (distance - (distance < 0 ? divisor.value - 1 : 0)) / W(divisor.value);
    }
};

// The token of a residual whose magnitude is at least DIRECT.
template <typename W>
DEVICE i32 large_token(W residual) {
    const std::make_unsigned_t<W> magnitude = residual < 0 ? -residual : residual;
    const u32 width = sizeof(W) == 8 ? 62 - __clzll(magnitude) : 30 - __clz(magnitude);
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
    const Step step(tile.model.steps[lattice.level.tier()]);
    i8* const tokens = kept(tile.arrays.tokens());
    const u8* const values = kept(tile.first);
    u32 findings = 0;
    const auto fetch = [&](u32, u32 at) { return load_aligned(values + at, scale.element); };
    const auto settle = [&](u64 bits, u32 slot, W prediction) {
        const bool is_coded = holds(quantiser.window, widen(scale.element, bits));
        // The least value must be reached or passed, so that the decoder holds it at 0.
        const W wanted = quantise<W>(scale, quantiser, bits);
        const W distance = wanted + (wanted > 0 ? step.half() : 0) - prediction;
        const W residual = step.count_in(is_coded ? distance : 0);
        const W integer = lattice.corrected(prediction, residual);
        const bool misses = is_coded & !is_kept(scale, quantiser, bits, integer);
        findings |= u32(!is_coded) * HAS_EXCEPTIONS | u32(misses) * MISSES;
        i32 token = is_coded ? i32(residual) : NO_TOKEN;
        if (residual <= -DIRECT || residual >= DIRECT) {
            token = large_token(residual), tile.arrays.residuals<W>()[slot] = residual;
        }
        tokens[slot] = token;
        return integer;
    };
    lattice.grow(reinterpret_cast<typename Lattice::Cell*>(tile.front()), coarsest, fetch, settle);
    return findings;
}

// Codes the levels of a tile from `coarse` down to `fine`. The first launch has NONE for `coarse`.
template <Cells CELLS>
DEVICE void code_levels(const Model& model, const Batch& batch, Scale scale, u32 coarse, u32 fine) {
    const Source tile(model, batch, blockIdx.x);
    if (coarse == NONE) {
        if (warp_id() == 0) begin(tile);
        __syncthreads();
    }
    if (fine == 0) prefetch_values(tile);
    u32 findings = 0;
    const auto grow = [&](auto lattice, u32 coarsest) {
        using Cell = typename decltype(lattice)::Cell;
        findings |= code_level(tile, lattice, scale, coarsest);
        if (lattice.level.number > 0) lattice.save(reinterpret_cast<Cell*>(tile.front()));
    };
    for_each_level<CELLS>(model, tile.size, coarse, fine, tile.arrays.spilled(), grow);
    findings = (any_lane(findings & HAS_EXCEPTIONS) ? HAS_EXCEPTIONS : 0) |
               (any_lane(findings & MISSES) ? MISSES : 0);
    if (findings != 0 && lane_id() == 0) atomicOr(&tile.draft.findings, findings);
}

}  // namespace

// The usual cases have kernels of their own, since the others would make them short of registers.
extern "C" __global__ void __launch_bounds__(SHORT_THREADS, SHORT_BLOCKS)
    pick_short_residuals(const __grid_constant__ Model model, const __grid_constant__ Batch batch,
                         u32 coarse, u32 fine) {
    code_levels<SHORT>(model, batch, linear(model.scale, F32), coarse, fine);
}

extern "C" __global__ void __launch_bounds__(LATTICE_THREADS)
    pick_f32_residuals(const __grid_constant__ Model model, const __grid_constant__ Batch batch,
                       u32 coarse, u32 fine) {
    code_levels<NARROW>(model, batch, linear(model.scale, F32), coarse, fine);
}

extern "C" __global__ void __launch_bounds__(LATTICE_THREADS)
    pick_f64_residuals(const __grid_constant__ Model model, const __grid_constant__ Batch batch,
                       u32 coarse, u32 fine) {
    code_levels<NARROW>(model, batch, linear(model.scale, F64), coarse, fine);
}

extern "C" __global__ void __launch_bounds__(LATTICE_THREADS)
    pick_residuals(const __grid_constant__ Model model, const __grid_constant__ Batch batch,
                   u32 coarse, u32 fine) {
    code_levels<NARROW>(model, batch, model.scale, coarse, fine);
}

extern "C" __global__ void __launch_bounds__(LATTICE_THREADS)
    pick_spilled_residuals(const __grid_constant__ Model model, const __grid_constant__ Batch batch,
                           u32 coarse, u32 fine) {
    code_levels<SPILLED>(model, batch, model.scale, coarse, fine);
}
