// Written by kernels/build from src/lossless/abi.rs, which explains it.
#pragma once
#include <cstddef>
#include "common/warp.cuh"
#include "abi/call.cuh"
constexpr u32 LIT = 0u;
constexpr u32 OFF = 1u;
constexpr u32 LEN = 2u;
constexpr u32 CMD = 3u;
constexpr u32 CHUNK_ALIGN = 16u;
constexpr u32 PACK_ROW = 512u;
constexpr u32 UNPACKED_ROWS = 8u;
constexpr u32 PARTS = 4u;
constexpr u32 BASES_PART = 0u;
constexpr u32 CASE_PART = 1u;
constexpr u32 GAPS_PART = 2u;
constexpr u32 VALUES_PART = 3u;
constexpr u32 STRIPE = 64u;
constexpr u32 SPAN = 1024u;
enum PieceKind : u32 { ABSENT = 0u, RAW = 1u, RANS = 2u, ZSTD = 3u, SUMMED_ZSTD = 4u, REFUSED = 5u };
enum ChunkKind : u32 { PLAIN = 0u, DNA_PACK = 1u, OPEN_DNA_PACK = 2u };
struct Blocks { Selection selection; const u64* table; const u64* checksums; u8* out; u8* edges; u64 start; u64 end; u64 size; u32 block_size; u32 min_match; };
static_assert(sizeof(Blocks) == 88 && offsetof(Blocks, selection) == 0 && offsetof(Blocks, table) == 24 && offsetof(Blocks, checksums) == 32 && offsetof(Blocks, out) == 40 && offsetof(Blocks, edges) == 48 && offsetof(Blocks, start) == 56 && offsetof(Blocks, end) == 64 && offsetof(Blocks, size) == 72 && offsetof(Blocks, block_size) == 80 && offsetof(Blocks, min_match) == 84);
struct Piece { u64 at; u32 stored; u32 len; PieceKind kind; u32 to; u32 list; u32 most; };
static_assert(sizeof(Piece) == 32 && offsetof(Piece, at) == 0 && offsetof(Piece, stored) == 8 && offsetof(Piece, len) == 12 && offsetof(Piece, kind) == 16 && offsetof(Piece, to) == 20 && offsetof(Piece, list) == 24 && offsetof(Piece, most) == 28);
struct Chunk { Piece pieces[PARTS]; u64 parts_at; u32 len; ChunkKind kind; };
static_assert(sizeof(Chunk) == 144 && offsetof(Chunk, pieces) == 0 && offsetof(Chunk, parts_at) == 128 && offsetof(Chunk, len) == 136 && offsetof(Chunk, kind) == 140);
struct ChunkStream { Selection selection; const Chunk* chunks; const u8* file; u8* decoded; u8* parts; u32 chunk_size; u32 parts_size; };
static_assert(sizeof(ChunkStream) == 64 && offsetof(ChunkStream, selection) == 0 && offsetof(ChunkStream, chunks) == 24 && offsetof(ChunkStream, file) == 32 && offsetof(ChunkStream, decoded) == 40 && offsetof(ChunkStream, parts) == 48 && offsetof(ChunkStream, chunk_size) == 56 && offsetof(ChunkStream, parts_size) == 60);
struct ChunkStreams { ChunkStream of[STREAMS]; };
static_assert(sizeof(ChunkStreams) == 256 && offsetof(ChunkStreams, of) == 0);
struct BusyBlocks { const u32* list; u32 count; u32 commands; };
static_assert(sizeof(BusyBlocks) == 16 && offsetof(BusyBlocks, list) == 0 && offsetof(BusyBlocks, count) == 8 && offsetof(BusyBlocks, commands) == 12);
