// Written by kernels/build from src/sequence/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/call.cuh"
struct Group { u64 first_read; u64 start; u64 len; };
static_assert(sizeof(Group) == 24 && offsetof(Group, first_read) == 0 && offsetof(Group, start) == 8 && offsetof(Group, len) == 16);
struct Reads { const Group* groups; const u64* numbers; u64 count; u64 last_offset; u32 group_count; u32 window_len; u32 rows; u32 width; };
static_assert(sizeof(Reads) == 48 && offsetof(Reads, groups) == 0 && offsetof(Reads, numbers) == 8 && offsetof(Reads, count) == 16 && offsetof(Reads, last_offset) == 24 && offsetof(Reads, group_count) == 32 && offsetof(Reads, window_len) == 36 && offsetof(Reads, rows) == 40 && offsetof(Reads, width) == 44);
