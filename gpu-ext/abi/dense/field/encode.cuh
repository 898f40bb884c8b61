// Written by kernels/build from src/dense/field/encode/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense/field.cuh"
constexpr u32 RANGE_THREADS = 512u;
constexpr u32 TABLE_BITS = 11u;
constexpr u32 MASK_ORDERS = 8u;
constexpr u32 STATES_LEN = 128u;
constexpr i32 NO_TOKEN = -128u;
constexpr u32 HAS_EXCEPTIONS = 1u;
constexpr u32 MISSES = 2u;
constexpr u32 CODE_IS_LARGE = 32768u;
struct Window { f64 low; f64 high; f64 except[2]; };
static_assert(sizeof(Window) == 32 && offsetof(Window, low) == 0 && offsetof(Window, high) == 8 && offsetof(Window, except) == 16);
struct Extremes { f64 min; f64 max; f64 least; };
static_assert(sizeof(Extremes) == 24 && offsetof(Extremes, min) == 0 && offsetof(Extremes, max) == 8 && offsetof(Extremes, least) == 16);
struct Quantiser { Window window; f64 per_unit; f64 bound; f64 share; };
static_assert(sizeof(Quantiser) == 56 && offsetof(Quantiser, window) == 0 && offsetof(Quantiser, per_unit) == 32 && offsetof(Quantiser, bound) == 40 && offsetof(Quantiser, share) == 48);
struct Code { u16 first; u16 count; u32 inverse; };
static_assert(sizeof(Code) == 8 && offsetof(Code, first) == 0 && offsetof(Code, count) == 2 && offsetof(Code, inverse) == 4);
struct Piece { u32 at; u32 len; };
static_assert(sizeof(Piece) == 8 && offsetof(Piece, at) == 0 && offsetof(Piece, len) == 4);
struct Draft { i64 root; u32 findings; u32 unused; Piece pieces[3]; };
static_assert(sizeof(Draft) == 40 && offsetof(Draft, root) == 0 && offsetof(Draft, findings) == 8 && offsetof(Draft, unused) == 12 && offsetof(Draft, pieces) == 16);
struct Batch { Quantiser quantiser; const u8* values; const u8* tables; u8* work; Draft* drafts; u32* lens; u32 count; u32 each; u32 blocks; u32 rows; u32 last_rows; u32 work_len; u32 symbols; u32 front; u32 front_len; u32 lane_limits[3]; };
static_assert(sizeof(Batch) == 144 && offsetof(Batch, quantiser) == 0 && offsetof(Batch, values) == 56 && offsetof(Batch, tables) == 64 && offsetof(Batch, work) == 72 && offsetof(Batch, drafts) == 80 && offsetof(Batch, lens) == 88 && offsetof(Batch, count) == 96 && offsetof(Batch, each) == 100 && offsetof(Batch, blocks) == 104 && offsetof(Batch, rows) == 108 && offsetof(Batch, last_rows) == 112 && offsetof(Batch, work_len) == 116 && offsetof(Batch, symbols) == 120 && offsetof(Batch, front) == 124 && offsetof(Batch, front_len) == 128 && offsetof(Batch, lane_limits) == 132);
