// Written by kernels/build from src/dense/planes/encode/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense/planes.cuh"
#include "abi/dense/write.cuh"
constexpr u32 ENCODER_THREADS = 256u;
constexpr u32 MAX_AXES = 4u;
constexpr u32 SAMPLE_VALUES = 2048u;
constexpr u32 RUN_LEN = 32u;
constexpr u32 SKEW = 157u;
constexpr u32 DELTA_GAIN = 256u;
constexpr u32 SAMPLE_GAIN = 48u;
constexpr u32 RANS_GAIN = 64u;
constexpr u32 LOG_BITS = 12u;
constexpr u32 PLANE_PARTS = 5u;
constexpr u32 TABLE_AT = 16u;
constexpr u32 HEAD_ROOM = 576u;
constexpr u32 STEPS = 8u;
constexpr u32 SEGMENT_MARGIN = 640u;
struct Run { const u8* values; u64 size; u64 work_at; u32 first_block; u32 first_part; u32 block_size; u32 width; u32 is_rotated; u32 segment_room; u32 plane_room; u32 block_room; u32 strides[MAX_AXES]; };
static_assert(sizeof(Run) == 72 && offsetof(Run, values) == 0 && offsetof(Run, size) == 8 && offsetof(Run, work_at) == 16 && offsetof(Run, first_block) == 24 && offsetof(Run, first_part) == 28 && offsetof(Run, block_size) == 32 && offsetof(Run, width) == 36 && offsetof(Run, is_rotated) == 40 && offsetof(Run, segment_room) == 44 && offsetof(Run, plane_room) == 48 && offsetof(Run, block_room) == 52 && offsetof(Run, strides) == 56);
struct Batch { const Run* runs; const u32* weights; u8* work; Part* parts; u64* stored; u64 run_count; };
static_assert(sizeof(Batch) == 48 && offsetof(Batch, runs) == 0 && offsetof(Batch, weights) == 8 && offsetof(Batch, work) == 16 && offsetof(Batch, parts) == 24 && offsetof(Batch, stored) == 32 && offsetof(Batch, run_count) == 40);
