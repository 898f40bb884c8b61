// Written by kernels/build from src/dense/bases/encode/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense/bases.cuh"
#include "abi/dense/write.cuh"
constexpr u32 PROBES = 8u;
constexpr u32 PROBE_LEN = 8u;
constexpr u32 EXTRA_SHARE = 8u;
constexpr u32 EXTRA_LEN = 32u;
constexpr u32 ROW_SHARE = 256u;
constexpr u32 PARTS = 3u;
constexpr u32 FRONT_LEN = 32u;
struct Layout { u32 lists; u32 lists_len; u32 changes; u32 terms; u32 most_changes; u32 rows; u32 most_rows; u32 len; };
static_assert(sizeof(Layout) == 32 && offsetof(Layout, lists) == 0 && offsetof(Layout, lists_len) == 4 && offsetof(Layout, changes) == 8 && offsetof(Layout, terms) == 12 && offsetof(Layout, most_changes) == 16 && offsetof(Layout, rows) == 20 && offsetof(Layout, most_rows) == 24 && offsetof(Layout, len) == 28);
struct Finding { u32 stored; u32 style; u32 column; u32 breaks; u32 notes; };
static_assert(sizeof(Finding) == 20 && offsetof(Finding, stored) == 0 && offsetof(Finding, style) == 4 && offsetof(Finding, column) == 8 && offsetof(Finding, breaks) == 12 && offsetof(Finding, notes) == 16);
struct Batch { const u8* text; u64 len; u8* work; Part* parts; Finding* findings; u32* notes; u32* notes_len; Layout layout; u32 block_size; u32 flags; u32 least_repeats; u32 unused; };
static_assert(sizeof(Batch) == 104 && offsetof(Batch, text) == 0 && offsetof(Batch, len) == 8 && offsetof(Batch, work) == 16 && offsetof(Batch, parts) == 24 && offsetof(Batch, findings) == 32 && offsetof(Batch, notes) == 40 && offsetof(Batch, notes_len) == 48 && offsetof(Batch, layout) == 56 && offsetof(Batch, block_size) == 88 && offsetof(Batch, flags) == 92 && offsetof(Batch, least_repeats) == 96 && offsetof(Batch, unused) == 100);
