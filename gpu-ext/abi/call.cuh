// Written by kernels/build from src/call/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
constexpr u32 STREAMS = 4u;
constexpr u32 TEAM = 8u;
constexpr u32 WINDOW_PART = 8192u;
constexpr u32 STAGE_SHIFT = 48u;
constexpr u32 UNIT_SHIFT = 16u;
constexpr u64 FLAG_OF_STAGE = 224463553638u;
enum Rule : u32 { OK = 0u, X1 = 22529u, Z1 = 23041u, O2 = 20226u, O3 = 20227u, M1 = 19713u, M2 = 19714u, M3 = 19715u, M4 = 19716u, M5 = 19717u, F3 = 17923u, F4 = 17924u, F5 = 17925u, F6 = 17926u, R1 = 20993u, R2 = 20994u, R3 = 20995u, R4 = 20996u };
enum Stage : u32 { NUMBER = 0u, WINDOW = 1u, RECORD = 2u, PIECE = 3u, FRAME = 4u, PACK = 5u, BLOCK = 6u, CHECKSUM = 7u, HASH = 8u, READ = 9u };
struct Status { u32 flags; u32 unused; u64 first; };
static_assert(sizeof(Status) == 16 && offsetof(Status, flags) == 0 && offsetof(Status, unused) == 4 && offsetof(Status, first) == 8);
struct Selection { const u32* list; const uint2* marks; u32 first; u32 count; };
static_assert(sizeof(Selection) == 24 && offsetof(Selection, list) == 0 && offsetof(Selection, marks) == 8 && offsetof(Selection, first) == 16 && offsetof(Selection, count) == 20);
struct Windows { const u64* offsets; u8* out; u64 last_offset; u32 count; u32 len; };
static_assert(sizeof(Windows) == 32 && offsetof(Windows, offsets) == 0 && offsetof(Windows, out) == 8 && offsetof(Windows, last_offset) == 16 && offsetof(Windows, count) == 24 && offsetof(Windows, len) == 28);
struct Marks { u32* list; uint2* marks; u32 units; u32 unit_size; u32 room; u32 unused; };
static_assert(sizeof(Marks) == 32 && offsetof(Marks, list) == 0 && offsetof(Marks, marks) == 8 && offsetof(Marks, units) == 16 && offsetof(Marks, unit_size) == 20 && offsetof(Marks, room) == 24 && offsetof(Marks, unused) == 28);
struct AllMarks { Marks of[STREAMS + 1]; };
static_assert(sizeof(AllMarks) == 160 && offsetof(AllMarks, of) == 0);
