// Written by kernels/build from src/contigs/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/call.cuh"
constexpr u32 ROW_THREADS = 128u;
constexpr u32 ROW_PART = 2048u;
constexpr u32 IS_OTHER = 256u;
constexpr Rule UNKNOWN = Rule(1u);
constexpr Rule OUTSIDE = Rule(2u);
constexpr Rule SHORT = Rule(3u);
struct Contig { u64 start; u64 len; u64 width; u64 stride; u32 member; u32 number; };
static_assert(sizeof(Contig) == 40 && offsetof(Contig, start) == 0 && offsetof(Contig, len) == 8 && offsetof(Contig, width) == 16 && offsetof(Contig, stride) == 24 && offsetof(Contig, member) == 32 && offsetof(Contig, number) == 36);
struct Rank { u64 before; u64 place; };
static_assert(sizeof(Rank) == 16 && offsetof(Rank, before) == 0 && offsetof(Rank, place) == 8);
struct Index { const Contig* contigs; const u32* firsts; const Rank* ranks; const u64* marks; u64 member_count; };
static_assert(sizeof(Index) == 40 && offsetof(Index, contigs) == 0 && offsetof(Index, firsts) == 8 && offsetof(Index, ranks) == 16 && offsetof(Index, marks) == 24 && offsetof(Index, member_count) == 32);
struct Row { u32 padding; u32 len; u32 lead; u32 column; u32 width; u32 gap; u32 unwanted; u32 is_reverse; };
static_assert(sizeof(Row) == 32 && offsetof(Row, padding) == 0 && offsetof(Row, len) == 4 && offsetof(Row, lead) == 8 && offsetof(Row, column) == 12 && offsetof(Row, width) == 16 && offsetof(Row, gap) == 20 && offsetof(Row, unwanted) == 24 && offsetof(Row, is_reverse) == 28);
struct Batch { Row* rows; u64* offsets; u8* texts; u32* others; u64 last_offset; u32 count; u32 length; u32 text_len; u32 pads; };
static_assert(sizeof(Batch) == 56 && offsetof(Batch, rows) == 0 && offsetof(Batch, offsets) == 8 && offsetof(Batch, texts) == 16 && offsetof(Batch, others) == 24 && offsetof(Batch, last_offset) == 32 && offsetof(Batch, count) == 40 && offsetof(Batch, length) == 44 && offsetof(Batch, text_len) == 48 && offsetof(Batch, pads) == 52);
struct Columns { i64* member; i64* contig; i64* start; u8* reverse; };
static_assert(sizeof(Columns) == 32 && offsetof(Columns, member) == 0 && offsetof(Columns, contig) == 8 && offsetof(Columns, start) == 16 && offsetof(Columns, reverse) == 24);
struct Draw { u64* generators; u64 seed; u64 first_number; u64 reverse_below; u64 starts; u32 contigs; u32 most_others; };
static_assert(sizeof(Draw) == 48 && offsetof(Draw, generators) == 0 && offsetof(Draw, seed) == 8 && offsetof(Draw, first_number) == 16 && offsetof(Draw, reverse_below) == 24 && offsetof(Draw, starts) == 32 && offsetof(Draw, contigs) == 40 && offsetof(Draw, most_others) == 44);
struct Form { const u16* alphabets; u32 padding; u32 is_one_hot; };
static_assert(sizeof(Form) == 16 && offsetof(Form, alphabets) == 0 && offsetof(Form, padding) == 8 && offsetof(Form, is_one_hot) == 12);
