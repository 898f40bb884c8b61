// Reading and copying bytes at any alignment.
#pragma once

#include "common/lanes.cuh"

DEVICE u32 misalignment(const void* pointer, u32 size) { return u64(pointer) % size; }

// The compiler cannot tell where a pointer from an array of parameters leads. Its accesses would
// have to keep their order with those of shared memory.
template <typename T>
DEVICE T* in_global(T* pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// The little-endian number in `count` bytes, at most four.
DEVICE u32 load_le(const u8* bytes, u32 count = 4) {
    u32 value = 0;
    for (u32 i = 0; i < count; i++) value |= u32(bytes[i]) << 8 * i;
    return value;
}

DEVICE u64 load_le64(const u8* bytes) { return u64(load_le(bytes + 4)) << 32 | load_le(bytes); }

struct Slice {
    const u8* bytes;
    u32 len;

    DEVICE Slice first(u32 count) const { return {bytes, count}; }
    DEVICE void skip(u32 count) { bytes += count, len -= count; }
};

// At least one byte, seen as 32-bit words. It loads only aligned words that hold some of the
// bytes, whatever the index; what lies past the end is unspecified.
class Words {
    const u32* aligned;
    u32 shift, last;

public:
    DEVICE Words(const u8* bytes, u32 len)
        : aligned(reinterpret_cast<const u32*>(bytes - misalignment(bytes, 4))),
          shift(8 * misalignment(bytes, 4)),
          last((misalignment(bytes, 4) + len - 1) / 4) {}

    // Loading is apart from joining, so that a loop can start a load long before it needs the word.
    DEVICE uint2 load(u32 index) const {
        return make_uint2(aligned[min(index, last)], aligned[min(index + 1, last)]);
    }
    DEVICE u32 join(uint2 loaded) const { return __funnelshift_r(loaded.x, loaded.y, shift); }
    DEVICE u32 operator[](u32 index) const { return join(load(index)); }

    // The 32 bits from bit `at` on.
    DEVICE u32 bits_from(u32 at) const {
        const uint2 loaded = load((at + shift) / 32);
        return __funnelshift_r(loaded.x, loaded.y, at + shift);
    }
};

// The two aligned vectors around 16 bytes. The 16 bytes after those must be readable too.
struct Straddle {
    uint4 low, high;

    DEVICE static Straddle load(const u8* bytes) {
        const uint4* aligned = reinterpret_cast<const uint4*>(bytes - misalignment(bytes, 16));
        return {aligned[0], aligned[1]};
    }

    DEVICE uint4 from(u32 offset) const {
        u32 w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
        for (u32 i = 0; i < 6; i++) w[i] = offset & 8 ? w[i + 2] : w[i];
#pragma unroll
        for (u32 i = 0; i < 5; i++) w[i] = offset & 4 ? w[i + 1] : w[i];
#pragma unroll
        for (u32 i = 0; i < 4; i++) w[i] = __funnelshift_r(w[i], w[i + 1], 8 * offset);
        return make_uint4(w[0], w[1], w[2], w[3]);
    }
};

// Has the warp write `len` bytes: `byte(i)` at the edges, and `vector(i)` for 16 aligned ones where
// 16 more follow.
template <typename Byte, typename Vector>
DEVICE void write_bytes(u8* to, u32 len, Byte byte, Vector vector) {
    const u32 head = min(len, -misalignment(to, 16) % 16);
    const u32 tail = head + (max(len - head, 16u) - 16) / 16 * 16;
    if (lane_id() < head) to[lane_id()] = byte(lane_id());
#pragma unroll 4
    for (u32 i = head + 16 * lane_id(); i < tail; i += 16 * WARP) {
        *reinterpret_cast<uint4*>(to + i) = vector(i);
    }
    if (tail + lane_id() < len) to[tail + lane_id()] = byte(tail + lane_id());
}

DEVICE void copy_bytes(u8* __restrict__ to, const u8* __restrict__ from, u32 len) {
    const auto vector = [=](u32 i) {
        return Straddle::load(from + i).from(misalignment(from + i, 16));
    };
    write_bytes(
        to, len, [=](u32 i) { return from[i]; }, vector);
}

DEVICE void fill_bytes(u8* to, u8 byte, u32 len) {
    const u32 word = byte * 0x01010101u;
    const auto vector = [=](u32) { return make_uint4(word, word, word, word); };
    write_bytes(
        to, len, [=](u32) { return byte; }, vector);
}

// The bits of `set` where `mask` has ones, and else those of `clear`. With a constant mask, the
// compiler would take two instructions.
DEVICE u32 blend(u32 mask, u32 set, u32 clear) {
    asm("lop3.b32 %0, %1, %0, %2, 0xCA;" : "+r"(set) : "r"(mask), "r"(clear));
    return set;
}

// Each of the four low nibbles of `order` picks a byte of `low` and `high`, or with its top bit
// eight copies of that byte's top bit. `__byte_perm` would take an instruction to clear those.
DEVICE u32 permute(u32 low, u32 high, u32 order) {
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(order));
    return low;
}

// All ones in each byte whose highest bit is set.
DEVICE u32 high_bytes(u32 bytes) { return permute(bytes, 0, 0xBA98); }

// Moves four bits to the lowest bits of four bytes.
DEVICE u32 spread_nibble(u32 bits) { return (bits & 15) * 0x00204081 & 0x01010101; }
