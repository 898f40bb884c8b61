// Division by a number that is used many times, which takes a multiplication.
#pragma once

#include "common/warp.cuh"

struct Division {
    u32 quotient, remainder;
};

struct Divisor {
    u32 value, inverse;

    // `value` is from 1 to 2^31.
    DEVICE explicit Divisor(u32 value) : value(value), inverse(0xFFFFFFFF / value) {}

    DEVICE Divisor(u32 value, u32 inverse) : value(value), inverse(inverse) {}

    // The quotient, if `number` + 1 times `value` is below 2^32.
    DEVICE u32 short_quotient(u32 number) const { return __umulhi(number + 1, inverse); }

    DEVICE Division divide(u32 number) const {
        // The estimate is at most one short.
        const u32 quotient = __umulhi(number, inverse), rest = number - quotient * value;
        return rest < value ? Division{quotient, rest} : Division{quotient + 1, rest - value};
    }
};
