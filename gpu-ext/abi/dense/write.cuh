// Written by kernels/build from src/dense/write/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense.cuh"
constexpr u32 STRIP_LEN = 4096u;
constexpr u32 RECORD_WARPS = 8u;
struct Part { const u8* from; u64 len; };
static_assert(sizeof(Part) == 16 && offsetof(Part, from) == 0 && offsetof(Part, len) == 8);
struct Frame { u64 offset; u64 seed; u8 head[16]; u32 head_len; u32 stored; u32 first_part; u32 parts; };
static_assert(sizeof(Frame) == 48 && offsetof(Frame, offset) == 0 && offsetof(Frame, seed) == 8 && offsetof(Frame, head) == 16 && offsetof(Frame, head_len) == 32 && offsetof(Frame, stored) == 36 && offsetof(Frame, first_part) == 40 && offsetof(Frame, parts) == 44);
struct Transfer { const u8* from; u8* to; u64 len; };
static_assert(sizeof(Transfer) == 24 && offsetof(Transfer, from) == 0 && offsetof(Transfer, to) == 8 && offsetof(Transfer, len) == 16);
