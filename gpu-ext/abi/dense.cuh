// Written by kernels/build from src/dense/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/call.cuh"
constexpr u32 KIND_LIMIT = 32u;
constexpr u32 LEB_LEN = 9u;
constexpr u32 CHECK_LEN = 4u;
constexpr u32 FIELD = 5u;
constexpr u32 GROWING = 4294967264u;
constexpr u32 GROWTH = 128u;
constexpr u32 GROWTH_MARGIN = 64u;
constexpr Rule C6 = Rule(17158u);
constexpr Rule C8 = Rule(17160u);
constexpr Rule C9 = Rule(17161u);
struct Member { u64 origin; u64 size; u64 seed; u32 first_block; u32 block_size; u32 kinds; u32 first_shared; u32 shared_count; u32 unused; };
static_assert(sizeof(Member) == 48 && offsetof(Member, origin) == 0 && offsetof(Member, size) == 8 && offsetof(Member, seed) == 16 && offsetof(Member, first_block) == 24 && offsetof(Member, block_size) == 28 && offsetof(Member, kinds) == 32 && offsetof(Member, first_shared) == 36 && offsetof(Member, shared_count) == 40 && offsetof(Member, unused) == 44);
struct Place { u64 at; u32 room; u32 tag; };
static_assert(sizeof(Place) == 16 && offsetof(Place, at) == 0 && offsetof(Place, room) == 8 && offsetof(Place, tag) == 12);
struct Blocks { Selection selection; const Member* members; const Place* places; const u8* file; u8* out; u8* edges; u8* work; u64 work_len; u64 start; u64 end; u32 member_count; u32 block_size; };
static_assert(sizeof(Blocks) == 104 && offsetof(Blocks, selection) == 0 && offsetof(Blocks, members) == 24 && offsetof(Blocks, places) == 32 && offsetof(Blocks, file) == 40 && offsetof(Blocks, out) == 48 && offsetof(Blocks, edges) == 56 && offsetof(Blocks, work) == 64 && offsetof(Blocks, work_len) == 72 && offsetof(Blocks, start) == 80 && offsetof(Blocks, end) == 88 && offsetof(Blocks, member_count) == 96 && offsetof(Blocks, block_size) == 100);
struct Checks { u32 known; u32 verifies; };
static_assert(sizeof(Checks) == 8 && offsetof(Checks, known) == 0 && offsetof(Checks, verifies) == 4);
