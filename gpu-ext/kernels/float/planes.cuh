// A block's 32 residuals to and from bit planes (spec/fsz.md, section 2.1).
//
// Eight planes at a time: one byte of each magnitude is gathered into eight words, which hold four
// 8×8 bit matrices side by side, and those are transposed at once. That is 2.25 instructions a
// value for eight planes, where a warp-wide ballot costs one a value for each plane.
#pragma once

#include "float/layout.cuh"
#include "float/memory.cuh"

using Block = u32[BLOCK_VALUES];

// |residual|, in which −2^31 has only bit 31, which no width reaches.
DEVICE u32 magnitude(u32 residual) { return i32(residual) < 0 ? -residual : residual; }

// The bits of `yes` where `mask` is set, and of `no` elsewhere. The compiler would take two steps.
DEVICE u32 select_bits(u32 mask, u32 yes, u32 no) {
#if __CUDA_ARCH__ >= 800
    u32 bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xE4;" : "=r"(bits) : "r"(yes), "r"(no), "r"(mask));
    return bits;
#else
    return (yes & mask) | (no & ~mask);
#endif
}

// In each of the four bytes, swaps bit j of word i with bit i of word j.
DEVICE void transpose(u32 (&words)[8]) {
#pragma unroll
    for (u32 step = 1; step < 8; step *= 2) {
        const u32 low = step == 1 ? 0x55555555 : step == 2 ? 0x33333333 : 0x0F0F0F0F;
#pragma unroll
        for (u32 i = 0; i < 8; ++i) {
            if (i & step) continue;
            const u32 a = words[i], b = words[i + step];
            words[i] = select_bits(low, a, b << step);
            words[i + step] = select_bits(low, a >> step, b);
        }
    }
}

DEVICE u32 swap_bytes(u32 word) { return __byte_perm(word, 0, 0x0123); }

// Writes the block_words(width) words of a block to shared memory, using `residuals` up.
DEVICE void pack_planes(Block& residuals, u32 width, u32* to) {
    if (width == 0) return;
    u32 signs = 0;
#pragma unroll
    for (u32& r : residuals) {
        signs = __funnelshift_l(r, signs, 1);
        r = magnitude(r);
    }
    *to++ = swap_bytes(signs);

    u32 same_byte_of_two = 0x40;
#pragma unroll 1
    for (i32 left = width; left > 0; left -= 8, to += 8, same_byte_of_two += 0x11) {
        u32 words[8];
#pragma unroll
        for (u32 k = 0; k < 8; ++k) {
            const u32 front = __byte_perm(residuals[k], residuals[k + 8], same_byte_of_two);
            const u32 back = __byte_perm(residuals[k + 16], residuals[k + 24], same_byte_of_two);
            words[7 - k] = __byte_perm(front, back, 0x5410);
        }
        transpose(words);
#pragma unroll
        for (i32 plane = 0; plane < 8; ++plane) {
            if (plane < left) to[plane] = words[plane];
        }
    }
}

// The next eight planes, of which `left` exist, as bytes of magnitudes.
template <bool ALIGNED>
DEVICE void load_bytes(const u8* from, i32 left, u32 (&words)[8]) {
#pragma unroll
    for (i32 plane = 0; plane < 8; ++plane) {
        words[plane] = plane < left ? load_word<ALIGNED>(from + 4 * plane) : 0;
    }
    transpose(words);
}

// Reads the block_words(width) words of a block from global memory.
template <bool ALIGNED>
DEVICE void unpack_planes(const u8* from, u32 width, Block& residuals) {
    const u32 signs = width > 0 ? load_word<ALIGNED>(from) : 0;
    from += 4;
    u32 words[8];
    load_bytes<ALIGNED>(from, width, words);
#pragma unroll
    for (u32 k = 0; k < BLOCK_VALUES; ++k) {
        residuals[k] = __byte_perm(words[7 - k % 8], 0, 0x4440 + k / 8);
    }
#pragma unroll 1
    for (u32 done = 8; done < width; done += 8) {
        load_bytes<ALIGNED>(from + 4 * done, width - done, words);
        const u32 nibble = done / 2;
#pragma unroll
        for (u32 k = 0; k < BLOCK_VALUES; ++k) {
            const u32 insert = (0x3210 & ~(0xF << nibble)) | (4 + k / 8) << nibble;
            residuals[k] = __byte_perm(residuals[k], words[7 - k % 8], insert);
        }
    }
#pragma unroll
    for (u32 k = 0; k < BLOCK_VALUES; ++k) {
        if (signs & 1u << (k ^ 7)) residuals[k] = -residuals[k];
    }
}
