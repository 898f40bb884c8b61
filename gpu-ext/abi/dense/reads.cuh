// Written by kernels/build from src/dense/reads/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense.cuh"
constexpr u32 READS = 2u;
constexpr u32 MAX_BLOCK_LEN = 131072u;
constexpr u32 LENGTH_LIMIT = 1048576u;
constexpr u32 MAX_FIELDS = 32u;
constexpr u32 MAX_DIGITS = 8u;
constexpr u32 MAP_LEN = 128u;
constexpr u32 COLUMNS = 512u;
constexpr u32 SLOT_BITS = 10u;
constexpr u32 STEPS = 4u;
constexpr u32 SYMBOL_SHIFT = 5u;
constexpr u32 SLOT_SHIFT = 12u;
constexpr u32 FREQUENCY_SHIFT = 22u;
constexpr u32 INDEX_SLOTS = 16u;
constexpr u32 TRACK_WARPS = 8u;
constexpr u32 VALUES_AT = 16u;
constexpr u32 TRACK_SLACK = 272u;
constexpr Rule N1 = Rule(19969u);
constexpr Rule N2 = Rule(19970u);
constexpr Rule N4 = Rule(19972u);
constexpr Rule N5 = Rule(19973u);
constexpr Rule N6 = Rule(19974u);
constexpr Rule N7 = Rule(19975u);
constexpr Rule N8 = Rule(19976u);
constexpr Rule N9 = Rule(19977u);
constexpr Rule N10 = Rule(19978u);
struct TrackModel { u32 width; u32 has_classes; u32 letters[2]; u16 map[MAP_LEN]; u8 class_starts[COLUMNS + STEPS]; };
static_assert(sizeof(TrackModel) == 788 && offsetof(TrackModel, width) == 0 && offsetof(TrackModel, has_classes) == 4 && offsetof(TrackModel, letters) == 8 && offsetof(TrackModel, map) == 16 && offsetof(TrackModel, class_starts) == 272);
struct ModelPlace { u64 at; u32 len; Rule broken; };
static_assert(sizeof(ModelPlace) == 16 && offsetof(ModelPlace, at) == 0 && offsetof(ModelPlace, len) == 8 && offsetof(ModelPlace, broken) == 12);
struct Models { const ModelPlace* places; const u32* words; };
static_assert(sizeof(Models) == 16 && offsetof(Models, places) == 0 && offsetof(Models, words) == 8);
