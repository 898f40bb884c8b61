// Written by kernels/build from src/dense/bytes/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense.cuh"
constexpr u32 BYTES = 1u;
constexpr u32 MIN_SIZE = 4096u;
constexpr u32 MAX_DECODED = 131072u;
constexpr u32 LITERALS_AT = 16u;
constexpr Rule Y1 = Rule(22785u);
constexpr Rule Y2 = Rule(22786u);
constexpr Rule Y3 = Rule(22787u);
constexpr Rule Y4 = Rule(22788u);
constexpr Rule Y5 = Rule(22789u);
constexpr Rule Y6 = Rule(22790u);
constexpr Rule Y7 = Rule(22791u);
