// Where the lines of a record stand in its text.
#pragma once

#include "abi/dense/reads.cuh"
#include "common/warp.cuh"

// Track 0 is the bases, and track 1 the qualities.
struct Shape {
    u32 name_len, length, style;

    DEVICE bool is_in_range() const { return (length | wrap()) < LENGTH_LIMIT; }
    DEVICE u32 eol_len() const { return 1 + style % 2; }
    DEVICE bool repeats_name() const { return style & 2; }
    // The values in a full line, or 0 if lines are not wrapped.
    DEVICE u32 wrap() const { return style >> 2; }

    // The bytes from the first value of a track to its last.
    DEVICE u32 span() const {
        return wrap() == 0 || length == 0 ? length : length + (length - 1) / wrap() * eol_len();
    }

    // The bytes of the `+` line, without its end.
    DEVICE u32 plus_len() const { return repeats_name() ? max(name_len, 1u) : 1; }

    // Where the first value of `track` stands.
    DEVICE u32 start(u32 track) const {
        return name_len + eol_len() + track * (span() + 2 * eol_len() + plus_len());
    }

    DEVICE u32 size() const { return start(1) + span() + eol_len(); }

    // The values of `track` among the first `offset` bytes.
    DEVICE u32 values_before(u32 track, u32 offset) const {
        const u32 bytes = offset - min(offset, start(track)), line = wrap() + eol_len();
        if (wrap() == 0) return min(length, bytes);
        return min(length, bytes / line * wrap() + min(wrap(), bytes % line));
    }
};
