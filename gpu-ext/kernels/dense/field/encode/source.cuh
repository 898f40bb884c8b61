// The values of a tile, their integers, and the scratch in which it is coded.
#pragma once

#include "abi/dense/field/encode.cuh"
#include "dense/field/grid.cuh"
#include "dense/field/scale.cuh"

DEVICE bool holds(const Window& window, f64 value) {
    const bool is_inside = (fabs(value) >= window.low) & (fabs(value) <= window.high);
    return is_inside & (value != window.except[0]) & (value != window.except[1]);
}

// The inverse of `power`, for a normal `magnitude`.
DEVICE f64 exponent(f64 magnitude) {
    const u64 bits = __double_as_longlong(magnitude);
    const f64 significand = __longlong_as_double(bits << 12 >> 12 | u64(1023) << 52);
    return f64(i32(bits >> 52) - 1) + sqrt(3.0 * significand - 2.0);
}

// The integer of a value in the window. Any other value gets some integer.
template <typename W>
DEVICE W quantise(const Scale& scale, const Quantiser& quantiser, u64 bits) {
    const f64 value = widen(scale.element, bits);
    W integer = (bits & ~sign_bit(scale.element)) - scale.origin;
    if (scale.map != EXACT) {
        const f64 above = scale.map == LINEAR
                              ? value - scale.min
                              : exponent(fabs(value)) - __longlong_as_double(scale.origin);
        integer = nearest(above * quantiser.per_unit - 0.5);
    }
    return max(min(integer, W(scale.top)), W(0));
}

// Whether a value in the window is within the limit, once the decoder has restored `integer`.
template <typename W>
DEVICE bool is_kept(const Scale& scale, const Quantiser& quantiser, u64 bits, W integer) {
    const u64 restored = restore(scale, integer, bits & sign_bit(scale.element));
    const f64 value = widen(scale.element, bits),
              error = fabs(value - widen(scale.element, restored));
    // A linear map is for an absolute bound above 0.
    if (scale.map == LINEAR) return error < quantiser.bound;
    return (error < quantiser.bound + quantiser.share * fabs(value)) | (error == 0.0);
}

DEVICE u64 load_aligned(const u8* bytes, FloatType type) {
    if (type == F64) return __ldg(reinterpret_cast<const u64*>(bytes));
    if (type == F32) return __ldg(reinterpret_cast<const u32*>(bytes));
    return __ldg(reinterpret_cast<const u16*>(bytes));
}

struct Source {
    const Model& model;
    const Batch& batch;
    u32 number;  // in its block
    const u8* first;
    Xyz size;
    Arrays arrays;
    Draft& draft;

    DEVICE Source(const Model& model, const Batch& batch, u32 job)
        : model(model),
          batch(batch),
          number(job % batch.each),
          arrays{batch.work + u64(job) * batch.work_len, model.room},
          draft(batch.drafts[job]) {
        const u32 block = job / batch.each;
        const Box box(model, block + 1 < batch.blocks ? batch.rows : batch.last_rows, number);
        first = batch.values + u64(block) * batch.rows * model.axes[0].stride + box.first;
        size = box.size;
    }

    DEVICE u32 raw_len() const { return size.product() * size_of(model.scale.element); }

    // The tokens of the runs that are coded, each with its table. The words then take their place.
    DEVICE u16* symbols() const { return reinterpret_cast<u16*>(arrays.start + batch.symbols); }
    // The integers of the level before, and later all of the body that precedes the states.
    DEVICE u8* front() const { return arrays.start + batch.front; }

    // Has a warp go through the values in order, while `visit(index, exists, bits)` returns true.
    template <typename Visit>
    DEVICE void for_each_round(Visit visit) const {
        constexpr u32 AHEAD = 4;
        const Raster raster(size);
        const u32 len = size.product();
#pragma unroll 1
        for (u32 at = 0; at < len; at += AHEAD * WARP) {
            u64 bits[AHEAD];
#pragma unroll
            for (u32 round = 0; round < AHEAD; round++) {
                const Xyz point = raster.point(min(at + round * WARP + lane_id(), len - 1));
                bits[round] =
                    load_aligned(first + point.dot(xyz(model.strides)), model.scale.element);
            }
#pragma unroll
            for (u32 round = 0; round < AHEAD; round++) {
                const u32 own = at + round * WARP + lane_id();
                if (at + round * WARP >= len || !visit(own, own < len, bits[round])) return;
            }
        }
    }

    DEVICE bool is_exception(u64 bits) const {
        return !holds(batch.quantiser.window, widen(model.scale.element, bits));
    }
};
