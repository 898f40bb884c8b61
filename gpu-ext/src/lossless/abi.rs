//! What the host and the kernels in `kernels/lossless` share.

use std::ops::Range;

use apexz_core::lossless::Rule as Spec;
use apexz_core::low_level::lossless::stream;
use bytemuck::Zeroable;

use crate::cuda::{ConstPtr, Ptr, abi};

/// CUDA's pair of words.
#[allow(non_camel_case_types)]
type uint2 = [u32; 2];

abi! {
    folder "lossless";

    const LIT: usize = stream::LIT;
    const OFF: usize = stream::OFF;
    const LEN: usize = stream::LEN;
    const CMD: usize = stream::CMD;
    const STREAMS: usize = 4;
    const CHUNK_ALIGN: u32 = 16; // of decoded chunks, and of the parts of packs

    // The header's hash turns each span of the output into a stripe of sums.
    const STRIPE: u32 = 64;
    const SPAN: u32 = 16 * STRIPE;

    const STAGE_SHIFT: u32 = 48;
    const UNIT_SHIFT: u32 = 16;
    // A byte for each stage: its bit in `Status::flags`, which is ACEAPEX's.
    const FLAG_OF_STAGE: u64 = Stage::PIECE.flag(1) | Stage::PACK.flag(2) | Stage::FRAME.flag(4)
        | Stage::BLOCK.flag(8) | Stage::CHECKSUM.flag(16) | Stage::HASH.flag(16)
        | Stage::WINDOW.flag(64);

    // The rules that kernels check.
    enum Rule: u32 {
        OK = 0, X1 = code(Spec::X1), Z1 = code(Spec::Z1), O2 = code(Spec::O2), O3 = code(Spec::O3),
        M1 = code(Spec::M1), M2 = code(Spec::M2), M3 = code(Spec::M3), M4 = code(Spec::M4),
        M5 = code(Spec::M5),
        F3 = code(Spec::F3), F4 = code(Spec::F4), F5 = code(Spec::F5), F6 = code(Spec::F6),
        R1 = code(Spec::R1), R2 = code(Spec::R2), R3 = code(Spec::R3), R4 = code(Spec::R4),
    }
    // A stage works on what the earlier ones made, so the earliest that fails is the cause.
    enum Stage: u32 {
        WINDOW = 0, PIECE = 1, FRAME = 2, PACK = 3, BLOCK = 4, CHECKSUM = 5, HASH = 6,
    }
    // Of a zstd frame, the piece is the blocks and the checksum, if it has one.
    enum PieceKind: u32 { ABSENT = 0, RAW = 1, RANS = 2, ZSTD = 3, SUMMED_ZSTD = 4, REFUSED = 5, }
    enum ChunkKind: u32 { PLAIN = 0, DNA_PACK = 1, OPEN_DNA_PACK = 2, }

    // It lies at the start of a call's scratch.
    struct Status {
        flags: u32,
        unused: u32,
        first: u64, // the complement of the least (stage, unit, rule)
    }
    // The blocks or chunks that a call needs. Their results lie in scratch in rising order, so
    // neighbours stay neighbours.
    struct Selection {
        list: ConstPtr<u32>, // null: the units from `first` on; else the units, then NONE
        marks: ConstPtr<uint2>, // with a list: 32 units' bits, and the count of those before
        first: u32, // with a list: how many units there are
        count: u32,
    }
    struct Blocks {
        selection: Selection,
        table: ConstPtr<u64>, // version 2: four starts a block; version 3: its place in the file
        checksums: ConstPtr<u64>, // null if there are none to check
        out: Ptr<u8>, // original bytes `start..end`, or with a list its blocks
        edges: Ptr<u8>, // room for the two blocks that the range may cut
        start: u64,
        end: u64,
        size: u64,
        block_size: u32,
        min_match: u32, // in version 3
    }

    // One entropy-coded run of bytes.
    struct Piece {
        at: u64, // in the file
        stored: u32,
        len: u32, // REFUSED: the rule that the host found broken
        to: u32, // a pack's piece: where it goes among the pack's parts
        kind: PieceKind,
    }
    struct Chunk {
        pieces: [Piece; 4], // a pack: bases, case, gaps, values
        parts_at: u64, // the room that the parts of all earlier chunks take
        len: u32,
        kind: ChunkKind,
    }
    // The selected chunks of one of the four streams.
    struct ChunkStream {
        selection: Selection,
        chunks: ConstPtr<Chunk>,
        file: ConstPtr<u8>, // where the file's first byte would be
        decoded: Ptr<u8>,
        parts: Ptr<u8>,
        chunk_size: u32,
        parts_size: u32, // the most that one chunk's parts take
    }
    struct ChunkStreams { of: [ChunkStream; STREAMS], }

    struct Windows {
        offsets: ConstPtr<u64>,
        last_offset: u64, // the greatest one that keeps a window inside the original
        count: u32,
        len: u32,
    }
    // A `Selection` with a list, as it is being made.
    struct Marks {
        list: Ptr<u32>,
        marks: Ptr<uint2>,
        units: u32,
        unit_size: u32,
        room: u32, // in the list
        unused: u32,
    }
    // Of each stream's chunks, and then of the blocks.
    struct AllMarks { of: [Marks; STREAMS + 1], }

    kernel DecodePieces(streams: ChunkStreams, status: Ptr<Status>)
        = decode_pieces in ("lossless/streams/pieces", 75, 90)
        = decode_frames in ("lossless/streams/frames", 75, 90);
    kernel UnpackDna(stream: ChunkStream, split: u32, status: Ptr<Status>)
        = unpack_dna in ("lossless/streams/packs", 75, 90);
    kernel DecodeCommands(blocks: Blocks, streams: ChunkStreams, status: Ptr<Status>)
        = decode_commands in ("lossless/streams/commands", 75, 90);
    kernel DecodeTokens(blocks: Blocks, file: ConstPtr<u8>, status: Ptr<Status>)
        = decode_tokens in ("lossless/fast/tokens", 75, 90);
    kernel MarkWindows(windows: Windows, all: AllMarks, slices: ConstPtr<u64>, status: Ptr<Status>)
        = mark_windows in ("lossless/windows");
    kernel ListMarks(all: AllMarks) = list_marks in ("lossless/windows");
    kernel CutWindows(
        windows: Windows, blocks: Selection, block_size: u32, part_len: u32, decoded: ConstPtr<u8>,
        out: Ptr<u8>
    ) = cut_windows in ("lossless/windows");
    kernel SumSpans(data: ConstPtr<u8>, count: u32, sums: Ptr<u64>)
        = sum_spans in ("lossless/hash");
    kernel ChainSpans(sums: ConstPtr<u64>, count: u32, before: u64, state: Ptr<u64>)
        = chain_spans in ("lossless/hash");
    kernel CheckHash(
        data: ConstPtr<u8>, len: u64, state: ConstPtr<u64>, expected: u64, status: Ptr<Status>
    ) = check_hash in ("lossless/hash");
}

/// How kernels name a rule of the specification: by the two characters of its name.
pub(super) const fn code(rule: Spec) -> u32 {
    let [letter, digit] = *rule.name().as_bytes() else { panic!("a rule's name is too long") };
    u16::from_be_bytes([letter, digit]) as u32
}

impl Stage {
    const fn flag(self, bit: u64) -> u64 {
        bit << (8 * self.0)
    }
}

impl Selection {
    pub(super) fn of(units: &Range<u32>) -> Self {
        Self { first: units.start, count: units.len() as u32, ..Self::zeroed() }
    }
}

impl Chunk {
    pub(super) fn plain(piece: Piece) -> Self {
        let (none, kind) = (Piece::zeroed(), ChunkKind::PLAIN);
        Self { pieces: [piece, none, none, none], parts_at: 0, len: piece.len, kind }
    }

    /// A chunk that fails the calls that touch it, and no others.
    pub(super) fn refused(rule: Spec) -> Self {
        Self::plain(Piece { kind: PieceKind::REFUSED, len: code(rule), ..Piece::zeroed() })
    }
}
