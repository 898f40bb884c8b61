// The scratch of a slot: a summary of each of its tiles, and then the arrays of each.
#pragma once

#include "dense/field/grid.cuh"

// Between the kernels a slot's byte is its residual, unless it is this.
constexpr i32 TOO_LARGE = -128;

DEVICE Summary& summary_of(const Tiles& tiles, u32 job) {
    u8* const slot = tiles.work + job / tiles.each * tiles.work_len;
    return reinterpret_cast<Summary*>(slot)[job % tiles.each];
}

// Their start is null if they do not fit, which only an overwritten summary can bring about.
DEVICE Arrays arrays_of(const Tiles& tiles, const Model& model, u32 job) {
    const u64 at = u64(tiles.each) * sizeof(Summary) + u64(job % tiles.each) * model.room.len;
    u8* const slot = tiles.work + job / tiles.each * tiles.work_len;
    return {at + model.room.len <= tiles.work_len ? slot + at : nullptr, model.room};
}
