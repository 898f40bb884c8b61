// From integers back to values (spec/apz-field.md, section 7). A value is held as its bits.
#pragma once

#include <cuda_fp16.h>

#include "abi/dense/field.cuh"

DEVICE u32 size_of(FloatType type) { return type == F64 ? 8 : type == F32 ? 4 : 2; }
DEVICE u64 sign_bit(FloatType type) { return u64(1) << (8 * size_of(type) - 1); }

// The nearest value to one that is not NaN.
DEVICE u64 narrow(FloatType type, f64 value) {
    if (type == F64) return __double_as_longlong(value);
    if (type == F16) return __half_as_ushort(__float2half_rn(float(value)));
    const u32 bits = __float_as_uint(float(value));
    return type == F32 ? bits : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

DEVICE f64 widen(FloatType type, u64 bits) {
    if (type == F64) return __longlong_as_double(bits);
    if (type == F16) return __half2float(__ushort_as_half(u16(bits)));
    return __uint_as_float(type == F32 ? u32(bits) : u32(bits) << 16);
}

// The nearest integer, ties to even, by the same steps as on the CPU.
DEVICE i64 nearest(f64 value) {
    constexpr f64 SHIFT = u64(3) << 51;
    return u64(__double_as_longlong(value + SHIFT)) - u64(__double_as_longlong(SHIFT));
}

DEVICE f64 power(f64 exponent) {
    const i64 octave = nearest(exponent - 0.5);
    const f64 root = exponent - f64(i32(octave)) + 1.0;
    return (root * root + 2.0) * (1.0 / 3.0) * __longlong_as_double(u64(octave) << 52);
}

template <typename W>
DEVICE u64 restore(const Scale& scale, W integer, bool is_negative) {
    if (scale.map == EXACT) {
        return (scale.origin + integer) | (is_negative ? sign_bit(scale.element) : 0);
    }
    f64 value = f64(integer) * scale.unit;
    if (scale.map == LINEAR) {
        value += scale.min;
    } else {
        value = power(__longlong_as_double(scale.origin) + value);
        value = is_negative ? -value : value;
        value = value > scale.min ? value : scale.min;
    }
    // Rounding keeps the order, and the greatest value is one of the type.
    if (scale.element == F32) return __float_as_uint(fminf(float(value), float(scale.max)));
    return narrow(scale.element, value < scale.max ? value : scale.max);
}

// `scale`, which is linear and of this `type`, in a form that lets the compiler know.
DEVICE Scale linear(Scale scale, FloatType type) {
    scale.map = LINEAR, scale.element = type;
    return scale;
}

// Calls `run(scale)` in that form, if it is one of the usual ones.
template <bool IS_WORTH_IT, typename Run>
DEVICE void specialised(Scale scale, Run run) {
    if (!IS_WORTH_IT) {
        run(scale);
    } else if (scale.map == LINEAR && scale.element == F32) {
        run(linear(scale, F32));
    } else if (scale.map == LINEAR && scale.element == F64) {
        run(linear(scale, F64));
    } else {
        run(scale);
    }
}
