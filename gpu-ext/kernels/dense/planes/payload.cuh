// The fields of a block of planes.
#pragma once

#include "abi/dense/planes.cuh"
#include "common/fields.cuh"

// How the values of a block become residuals.
struct Transform {
    u32 deltas, strides[MAX_DELTAS];
    bool is_rotated;
};

struct Payload {
    Transform transform;
    u32 width, count;
    Span planes[MAX_WIDTH];  // in the record
    u32 raw, coded;          // a bit for each plane that is stored so

    // Checks the rules J1 and J2 on `record`, whose payload starts `at` this place.
    DEVICE Rule parse(Slice record, u32 at, u32 span) {
        Fields fields(record);
        fields.at = at;
        const u32 layout = fields.byte();
        if (fields.is_cut) return J1;
        width = 1 << layout % 4, count = span / width;
        transform.deltas = (layout >> DELTAS_SHIFT) % 4, transform.is_rotated = layout & ROTATED;
        if (layout >= 2 * ROTATED || (transform.is_rotated && transform.deltas > 0)) return J2;
        if (span % width != 0 || count > MAX_VALUES) return J2;
        for (u32 i = 0; i < transform.deltas; i++) {
            transform.strides[i] = fields.leb();
            if (fields.is_cut) return J1;
            if (transform.strides[i] == 0 || transform.strides[i] >= count) return J2;
        }
        raw = coded = 0;
        for (u32 i = 0; i < width; i++) {
            const Span plane = planes[i] = fields.string();
            if (plane.len == 0 || plane.len > count) return J1;
            raw |= u32(plane.len == count) << i;
            coded |= u32(plane.len != count && plane.len != 1) << i;
        }
        return fields.rest().len == 0 ? OK : J1;
    }
};
