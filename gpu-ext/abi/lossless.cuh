// Written by kernels/build from src/lossless/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
constexpr u32 LIT = 0u;
constexpr u32 OFF = 1u;
constexpr u32 LEN = 2u;
constexpr u32 CMD = 3u;
constexpr u32 STREAMS = 4u;
constexpr u32 CHUNK_ALIGN = 16u;
constexpr u32 STRIPE = 64u;
constexpr u32 SPAN = 1024u;
constexpr u32 STAGE_SHIFT = 48u;
constexpr u32 UNIT_SHIFT = 16u;
constexpr u64 FLAG_OF_STAGE = 4521226206970176u;
enum Rule : u32 { OK = 0u, X1 = 22577u, Z1 = 23089u, O2 = 20274u, O3 = 20275u, M1 = 19761u, M2 = 19762u, M3 = 19763u, M4 = 19764u, M5 = 19765u, F3 = 17971u, F4 = 17972u, F5 = 17973u, F6 = 17974u, R1 = 21041u, R2 = 21042u, R3 = 21043u, R4 = 21044u };
enum Stage : u32 { WINDOW = 0u, PIECE = 1u, FRAME = 2u, PACK = 3u, BLOCK = 4u, CHECKSUM = 5u, HASH = 6u };
enum PieceKind : u32 { ABSENT = 0u, RAW = 1u, RANS = 2u, ZSTD = 3u, SUMMED_ZSTD = 4u, REFUSED = 5u };
enum ChunkKind : u32 { PLAIN = 0u, DNA_PACK = 1u, OPEN_DNA_PACK = 2u };
struct Status { u32 flags; u32 unused; u64 first; };
static_assert(sizeof(Status) == 16 && offsetof(Status, flags) == 0 && offsetof(Status, unused) == 4 && offsetof(Status, first) == 8);
struct Selection { const u32* list; const uint2* marks; u32 first; u32 count; };
static_assert(sizeof(Selection) == 24 && offsetof(Selection, list) == 0 && offsetof(Selection, marks) == 8 && offsetof(Selection, first) == 16 && offsetof(Selection, count) == 20);
struct Blocks { Selection selection; const u64* table; const u64* checksums; u8* out; u8* edges; u64 start; u64 end; u64 size; u32 block_size; u32 min_match; };
static_assert(sizeof(Blocks) == 88 && offsetof(Blocks, selection) == 0 && offsetof(Blocks, table) == 24 && offsetof(Blocks, checksums) == 32 && offsetof(Blocks, out) == 40 && offsetof(Blocks, edges) == 48 && offsetof(Blocks, start) == 56 && offsetof(Blocks, end) == 64 && offsetof(Blocks, size) == 72 && offsetof(Blocks, block_size) == 80 && offsetof(Blocks, min_match) == 84);
struct Piece { u64 at; u32 stored; u32 len; u32 to; PieceKind kind; };
static_assert(sizeof(Piece) == 24 && offsetof(Piece, at) == 0 && offsetof(Piece, stored) == 8 && offsetof(Piece, len) == 12 && offsetof(Piece, to) == 16 && offsetof(Piece, kind) == 20);
struct Chunk { Piece pieces[4]; u64 parts_at; u32 len; ChunkKind kind; };
static_assert(sizeof(Chunk) == 112 && offsetof(Chunk, pieces) == 0 && offsetof(Chunk, parts_at) == 96 && offsetof(Chunk, len) == 104 && offsetof(Chunk, kind) == 108);
struct ChunkStream { Selection selection; const Chunk* chunks; const u8* file; u8* decoded; u8* parts; u32 chunk_size; u32 parts_size; };
static_assert(sizeof(ChunkStream) == 64 && offsetof(ChunkStream, selection) == 0 && offsetof(ChunkStream, chunks) == 24 && offsetof(ChunkStream, file) == 32 && offsetof(ChunkStream, decoded) == 40 && offsetof(ChunkStream, parts) == 48 && offsetof(ChunkStream, chunk_size) == 56 && offsetof(ChunkStream, parts_size) == 60);
struct ChunkStreams { ChunkStream of[STREAMS]; };
static_assert(sizeof(ChunkStreams) == 256 && offsetof(ChunkStreams, of) == 0);
struct Windows { const u64* offsets; u64 last_offset; u32 count; u32 len; };
static_assert(sizeof(Windows) == 24 && offsetof(Windows, offsets) == 0 && offsetof(Windows, last_offset) == 8 && offsetof(Windows, count) == 16 && offsetof(Windows, len) == 20);
struct Marks { u32* list; uint2* marks; u32 units; u32 unit_size; u32 room; u32 unused; };
static_assert(sizeof(Marks) == 32 && offsetof(Marks, list) == 0 && offsetof(Marks, marks) == 8 && offsetof(Marks, units) == 16 && offsetof(Marks, unit_size) == 20 && offsetof(Marks, room) == 24 && offsetof(Marks, unused) == 28);
struct AllMarks { Marks of[STREAMS + 1]; };
static_assert(sizeof(AllMarks) == 160 && offsetof(AllMarks, of) == 0);
