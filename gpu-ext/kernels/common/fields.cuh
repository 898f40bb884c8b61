// Bytes, numbers and bit strings that follow one another in untrusted input.
#pragma once

#include "common/bytes.cuh"

// A stretch of the input.
struct Span {
    u32 at, len;
};

// All lanes read the same fields. A field that is cut or too long sets `is_cut`, and gives 0 or an
// empty span, so a parser may go on and ask at its end.
class Fields {
    Slice input;

public:
    u32 at = 0;
    bool is_cut = false;

    DEVICE explicit Fields(Slice input) : input(input) {}

    DEVICE Slice rest() const { return {input.bytes + at, input.len - at}; }

    DEVICE u32 byte() {
        is_cut |= at == input.len;
        return at < input.len ? input.bytes[at++] : 0;
    }

    // LEB128 of at most `most_bytes` bytes and the bits of a `T`.
    template <typename T = u32>
    DEVICE T leb(u32 most_bytes = 5) {
        T value = 0;
#pragma unroll 1
        for (u32 shift = 0; shift < 7 * most_bytes; shift += 7) {
            const T next = byte();
            value |= (next & 0x7F) << shift;
            if (next >= 0x80) continue;
            if (next << shift >> shift == next) return value;
            break;
        }
        is_cut = true;
        return 0;
    }

    DEVICE Span bytes(u64 len) {
        const bool fits = len <= input.len - at;
        const Span span{at, fits ? u32(len) : 0};
        is_cut |= !fits;
        at += span.len;
        return span;
    }

    // A size, and that many bytes.
    DEVICE Span string() { return bytes(leb()); }

    // Where a string of `len` bits starts, in bits. It is padded to whole bytes.
    DEVICE u32 bits(u64 len) { return 8 * bytes((len + 7) / 8).at; }
};
