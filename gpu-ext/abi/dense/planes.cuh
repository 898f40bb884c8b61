// Written by kernels/build from src/dense/planes/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense.cuh"
constexpr u32 PLANES = 6u;
constexpr u32 MAX_VALUES = 65536u;
constexpr u32 SEGMENT_LEN = 16384u;
constexpr u32 MAX_WIDTH = 8u;
constexpr u32 MAX_DELTAS = 3u;
constexpr u32 DELTAS_SHIFT = 2u;
constexpr u32 ROTATED = 16u;
constexpr u32 MAX_SEGMENTS = 4u;
constexpr u32 DECODER_THREADS = 128u;
constexpr Rule J1 = Rule(18945u);
constexpr Rule J2 = Rule(18946u);
constexpr Rule J3 = Rule(18947u);
constexpr Rule J4 = Rule(18948u);
