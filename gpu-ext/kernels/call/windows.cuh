// Batches of windows whose offsets only the device knows. One kernel marks the blocks that they
// touch, `list_marks` lists those, and when they are decoded another cuts the windows out of them.
#pragma once

#include "call/jobs.cuh"

// Marks the units from `first` up to and with `last`.
DEVICE void mark_units(const Marks& units, u32 first, u32 last) {
    for (u32 word = first / 32; word <= last / 32; word++) {
        const u32 from_first = word == first / 32 ? ALL_LANES << first % 32 : ALL_LANES;
        const u32 to_last = word == last / 32 ? ALL_LANES >> (31 - last % 32) : ALL_LANES;
        atomicOr(&units.marks[word].x, from_first & to_last);
    }
}

// A window of the batch: by default that of this thread.
struct Window {
    u64 offset;
    bool exists;

    DEVICE Window(const Windows& windows, Status* status)
        : Window(windows, blockIdx.x * blockDim.x + threadIdx.x, status) {}

    DEVICE Window(const Windows& windows, u32 number, Status* status) {
        offset = number < windows.count ? windows.offsets[number] : 0;
        if (offset > windows.last_offset) report(status, Stage::WINDOW, number, OK);
        exists = number < windows.count && offset <= windows.last_offset;
    }
};

// The part of a window that a warp of the cutting kernel copies. It is empty if the window is bad.
struct WindowPart {
    u64 offset;
    u32 len;
    u8* out;

    DEVICE explicit WindowPart(const Windows& windows)
        : WindowPart(windows, blockIdx.x, WINDOW_PART) {}

    DEVICE WindowPart(const Windows& windows, u32 warp, u32 most) {
        const u32 number = warp % windows.count;
        const u32 at = warp / windows.count * most;
        const u64 start = windows.offsets[number];
        offset = start + at;
        len = start > windows.last_offset ? 0 : min(most, windows.len - at);
        out = windows.out + u64(number) * windows.len + at;
    }
};
