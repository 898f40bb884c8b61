// Written by kernels/build from src/dense/bases/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/dense.cuh"
constexpr u32 BASES = 3u;
constexpr u32 COPIES = 4u;
constexpr u32 FOUNDER = 2u;
constexpr u32 PATCHES = 4u;
constexpr u32 CASE = 8u;
constexpr u32 OTHERS = 16u;
constexpr u32 BREAKS = 32u;
constexpr u32 MAX_COPIES_LEN = 262144u;
constexpr u32 MAX_WIDTH = 67108864u;
constexpr u32 MAX_ADDRESS_BITS = 48u;
constexpr u32 FREE_STEPS = 16u;
constexpr u32 BASES_PER_STEP = 8u;
constexpr Rule G1 = Rule(18177u);
constexpr Rule G2 = Rule(18178u);
constexpr Rule G3 = Rule(18179u);
constexpr Rule G4 = Rule(18180u);
constexpr Rule G5 = Rule(18181u);
constexpr Rule G6 = Rule(18182u);
constexpr Rule G7 = Rule(18183u);
constexpr Rule G8 = Rule(18184u);
constexpr Rule LOST = Rule(17156u);
struct Scope { u64 start; u32 first_source; u32 source_count; };
static_assert(sizeof(Scope) == 16 && offsetof(Scope, start) == 0 && offsetof(Scope, first_source) == 8 && offsetof(Scope, source_count) == 12);
struct Loan { u32 len; Rule broken; };
static_assert(sizeof(Loan) == 8 && offsetof(Loan, len) == 0 && offsetof(Loan, broken) == 4);
struct Source { u64 start; u64 page; Loan loans[2]; u64 first_piece; u64 first_patch; u32 piece_count; u32 patch_count; };
static_assert(sizeof(Source) == 56 && offsetof(Source, start) == 0 && offsetof(Source, page) == 8 && offsetof(Source, loans) == 16 && offsetof(Source, first_piece) == 32 && offsetof(Source, first_patch) == 40 && offsetof(Source, piece_count) == 48 && offsetof(Source, patch_count) == 52);
struct Piece { u64 lowest; u32 end; u32 is_reverse; };
static_assert(sizeof(Piece) == 16 && offsetof(Piece, lowest) == 0 && offsetof(Piece, end) == 8 && offsetof(Piece, is_reverse) == 12);
struct Sources { const Scope* scopes; const Source* sources; const u8* pool; const Piece* pieces; const u32* patches; };
static_assert(sizeof(Sources) == 40 && offsetof(Sources, scopes) == 0 && offsetof(Sources, sources) == 8 && offsetof(Sources, pool) == 16 && offsetof(Sources, pieces) == 24 && offsetof(Sources, patches) == 32);
