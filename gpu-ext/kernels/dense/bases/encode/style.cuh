// How the lines of a stretch are broken.
#pragma once

#include "dense/bases/encode/text.cuh"

struct Style {
    u32 code;

    DEVICE u32 width() const { return code / 2; }  // 0 for letters without line ends
    DEVICE bool is_crlf() const { return code % 2; }
    DEVICE u32 stride() const { return width() + 1 + is_crlf(); }
};

// Says where a stretch has its line ends in a lane's chunk, from one round of the warp to the next.
class LineEnds {
    u32 stride, pattern = 0, step, to_feed;
    bool is_crlf;

public:
    // The chunk starts `distance` bytes behind one in this `column`, or up to 16 before it.
    DEVICE LineEnds(Style style, u32 column, i32 distance)
        : stride(style.stride()), step(CHUNK_LEN * WARP % stride), is_crlf(style.is_crlf()) {
        pattern = lanes_with(style.width() > 0 && lane_id() % stride == 0);
        to_feed = stride - 1 - (16 * stride + column + distance) % stride;
    }

    DEVICE u32 feeds() const { return __funnelshift_lc(0, pattern, to_feed); }

    DEVICE u32 returns() const {
        return is_crlf ? __funnelshift_lc(0, pattern, (to_feed == 0 ? stride : to_feed) - 1) : 0;
    }

    DEVICE void advance() { to_feed += (to_feed < step ? stride : 0) - step; }
};
