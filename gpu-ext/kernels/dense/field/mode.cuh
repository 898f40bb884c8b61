// The first byte of a tile's body, and the tokens behind it (spec/apz-field.md, sections 4 and 6).
#pragma once

#include "abi/dense/field.cuh"

DEVICE u32 lanes_of(u32 mode) { return mode % 4 == 0 ? 0 : 4 << mode % 4; }
DEVICE u32 mask_coding(u32 mode) { return mode >> 2 & 3; }
DEVICE u32 sign_coding(u32 mode) { return mode >> 4 & 3; }

// The extra bits of a token whose magnitude is at least DIRECT, and which is no escape.
DEVICE u32 extra_bits(u32 magnitude) { return 4 + (magnitude - DIRECT) / 2; }
