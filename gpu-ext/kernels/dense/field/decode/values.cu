// The second step for the `field` kind: a thread block adds a tile's residuals to their
// predictions, and writes its values.

#include "common/cache.cuh"
#include "dense/field/decode/destination.cuh"
#include "dense/field/decode/scratch.cuh"
#include "dense/field/lattice.cuh"

namespace {

struct Tile {
    const Tiles& tiles;
    const Summary& summary;
    const Model& model;
    Arrays arrays;
    Xyz size;

    DEVICE bool has_exceptions() const { return mask_coding(summary.mode) != EMPTY; }

    // The value at this `index` in the tile's order.
    template <typename W>
    DEVICE u64 value(const Scale& scale, u32 index, W integer) const {
        const bool has_signs = scale.map != LINEAR && sign_coding(summary.mode) != EMPTY;
        const bool is_negative = has_signs && arrays.signs()[index];
        const u64 bits = restore(scale, integer, is_negative);
        if (!has_exceptions() || !arrays.exceptions()[index]) return bits;
        return is_negative ? summary.exception ^ sign_bit(scale.element) : summary.exception;
    }

    // Writes whatever is wanted of the tile, wherever that goes.
    template <typename IntegerAt>
    DEVICE void write_any(IntegerAt integer_at) const {
        const Destination out(tiles, model, summary.placement);
        const Raster raster(size);
#pragma unroll 1
        for (u32 i = threadIdx.x; i < size.product(); i += blockDim.x) {
            if (i < summary.written && arrays.exceptions()[i]) continue;
            const Xyz point = raster.point(i);
            out.put(point, [&] { return value(model.scale, i, integer_at(point)); });
        }
    }

    // `for_each_point` is as that of a lattice, and `integer_at` finds one integer.
    template <bool IS_FAST, typename ForEachPoint, typename IntegerAt>
    DEVICE void write(ForEachPoint for_each_point, IntegerAt integer_at) const {
        const Whole out = Destination(tiles, model, summary.placement).whole(size);
        if (!out.first || summary.written > 0) return write_any(integer_at);
        specialised<IS_FAST>(model.scale, [&](const Scale scale) {
            const auto write_all = [&](auto value_of) {
                for_each_point(out.strides, [&](u32 index, u32 place, auto integer) {
                    Destination::store(out.first + place, scale.element, value_of(index, integer));
                });
            };
            if (IS_FAST && scale.map == LINEAR && !has_exceptions()) {
                return write_all([&](u32, auto integer) { return restore(scale, integer, false); });
            }
            write_all([&](u32 index, auto integer) { return value(scale, index, integer); });
        });
    }

    DEVICE void write_roots() const {
        const Raster raster(size);
        const i64 root = summary.root;
        const auto for_each_point = [&](Xyz pitch, auto visit) {
            for (u32 i = threadIdx.x; i < size.product(); i += blockDim.x)
                visit(i, pitch.dot(raster.point(i)), root);
        };
        write<true>(for_each_point, [&](Xyz) { return root; });
    }

    // The integers of a level take the place of its residuals and those before, which are spent.
    template <typename Lattice>
    DEVICE void grow(Lattice lattice, u32 coarsest) const {
        using W = typename Lattice::Word;
        using Cell = typename Lattice::Cell;
        const Level& level = lattice.level;
        const W* const residuals = kept(arrays.residuals<W>());
        Cell* const integers = arrays.residuals<Cell>();
        const i8* const tokens = kept(arrays.tokens());
        if (level.number + 1 == coarsest && threadIdx.x == 0) integers[0] = summary.root;
        const u32 points = level.len.product() - level.coarser().product();
        prefetch_all(tokens + level.first_slot(coarsest), points + LEVEL_SLACK);
        lattice.grow(
            integers, coarsest, [&](u32 slot, u32) { return i32(tokens[slot]); },
            [&](i32 byte, u32 slot, W prediction) {
                return lattice.corrected(prediction, byte == TOO_LARGE ? residuals[slot] : byte);
            });
        if (level.number > 0) return lattice.save(integers);
        write<Lattice::IS_FAST>(
            [&](Xyz pitch, auto visit) { lattice.for_each_point(pitch, visit); },
            [&](Xyz point) { return lattice[point]; });
    }
};

// Grows the levels of a job from `coarse` down to `fine`, if its model's cells are for this kernel.
template <Cells CELLS>
DEVICE void grow_tile(const Tiles& tiles, u32 coarse, u32 fine) {
    // Another stream could overwrite the scratch, so all threads go by one copy, and doubt that.
    __shared__ Summary summary;
    if (threadIdx.x == 0) summary = summary_of(tiles, blockIdx.x);
    __syncthreads();
    if (summary.model >= tiles.model_count) return;
    const Model& model = tiles.models[summary.model];
    const Xyz size =
        Xyz::from([&](u32 i) { return max(min(u32(summary.size[i]), model.size[i]), 1); });
    const Tile tile{tiles, summary, model, arrays_of(tiles, model, blockIdx.x), size};
    const Cells cells = fine < model.first_shared ? SPILLED : model.shared_cells;
    if (model.broken != OK || !tile.arrays.start || cells != CELLS) return;

    if (lanes_of(summary.mode) == 0 || size.product() == 1) {
        if (fine == 0) tile.write_roots();
        return;
    }
    for_each_level<CELLS>(model, size, coarse, fine, tile.arrays.spilled(),
                          [&](auto lattice, u32 coarsest) { tile.grow(lattice, coarsest); });
}

}  // namespace

// In one kernel, these would make each other short of registers.
extern "C" __global__ void __launch_bounds__(SHORT_THREADS, SHORT_BLOCKS)
    grow_short_tiles(const __grid_constant__ Tiles tiles, u32 coarse, u32 fine) {
    grow_tile<SHORT>(tiles, coarse, fine);
}

extern "C" __global__ void __launch_bounds__(LATTICE_THREADS)
    grow_tiles(const __grid_constant__ Tiles tiles, u32 coarse, u32 fine) {
    grow_tile<NARROW>(tiles, coarse, fine);
}

extern "C" __global__ void __launch_bounds__(LATTICE_THREADS)
    grow_spilled_tiles(const __grid_constant__ Tiles tiles, u32 coarse, u32 fine) {
    grow_tile<SPILLED>(tiles, coarse, fine);
}
