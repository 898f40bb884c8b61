//! What the host and the kernels in `kernels/lossless` share.

use apexz_core::lossless::Rule as Spec;
use apexz_core::low_level::lossless::stream;
use bytemuck::Zeroable;

use crate::call::abi::{AllMarks, STREAMS, Selection, Status, Windows, code};
use crate::cuda::{ConstPtr, Ptr, abi};

abi! {
    folder "lossless" uses "call";

    const LIT: usize = stream::LIT;
    const OFF: usize = stream::OFF;
    const LEN: usize = stream::LEN;
    const CMD: usize = stream::CMD;
    const CHUNK_ALIGN: u32 = 16; // of decoded chunks, and of the parts of packs
    const PACK_ROW: u32 = 512; // the letters of a pack that are unpacked together
    const UNPACKED_ROWS: u32 = 8; // by one warp, to scratch
    const PARTS: usize = 4; // of a pack
    const BASES_PART: usize = 0;
    const CASE_PART: usize = 1;
    const GAPS_PART: usize = 2;
    const VALUES_PART: usize = 3;

    // The header's hash turns each span of the output into a stripe of sums.
    const STRIPE: u32 = 64;
    const SPAN: u32 = 16 * STRIPE;

    // Of a zstd frame, the piece is the blocks and the checksum, if it has one.
    enum PieceKind: u32 { ABSENT = 0, RAW = 1, RANS = 2, ZSTD = 3, SUMMED_ZSTD = 4, REFUSED = 5, }
    enum ChunkKind: u32 { PLAIN = 0, DNA_PACK = 1, OPEN_DNA_PACK = 2, }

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
        kind: PieceKind,
        to: u32, // in a stream with packs: where it goes among the chunk's parts
        list: u32, // where the positions go that it lists, and behind them their index
        most: u32, // the room for those positions
    }
    struct Chunk {
        pieces: [Piece; PARTS],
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
        parts: Ptr<u8>, // in a stream with packs, pieces go here
        chunk_size: u32,
        parts_size: u32, // the most that one chunk's parts take, or 0 without packs
    }
    struct ChunkStreams { of: [ChunkStream; STREAMS], }
    // All selected blocks that have more than so many commands, or none.
    struct BusyBlocks { list: ConstPtr<u32>, count: u32, commands: u32, }

    kernel DecodePieces(streams: ChunkStreams, status: Ptr<Status>)
        = decode_pieces in ("lossless/streams/pieces", 75, 90)
        = decode_frames in ("lossless/streams/frames", 75, 90);
    kernel UnpackChunks(stream: ChunkStream) = unpack_chunks in ("lossless/streams/packs/chunks");
    kernel DecodeCommands(blocks: Blocks, streams: ChunkStreams, status: Ptr<Status>)
        = decode_commands, share_commands in ("lossless/streams/commands", 75, 90);
    kernel DecodePacked(blocks: Blocks, streams: ChunkStreams, busy: BusyBlocks, status: Ptr<Status>)
        = decode_packed in ("lossless/streams/packs/blocks", 75, 90);
    kernel DecodeTokens(blocks: Blocks, file: ConstPtr<u8>, status: Ptr<Status>)
        = decode_tokens in ("lossless/fast/tokens", 75, 90);
    kernel MarkWindows(windows: Windows, all: AllMarks, slices: ConstPtr<u64>, status: Ptr<Status>)
        = mark_windows in ("lossless/windows");
    kernel CutWindows(windows: Windows, blocks: Selection, block_size: u32, decoded: ConstPtr<u8>)
        = cut_windows in ("lossless/windows");
    kernel SumSpans(data: ConstPtr<u8>, count: u32, sums: Ptr<u64>)
        = sum_spans in ("lossless/hash");
    kernel ChainSpans(sums: ConstPtr<u64>, count: u32, before: u64, state: Ptr<u64>)
        = chain_spans in ("lossless/hash");
    kernel CheckHash(
        data: ConstPtr<u8>, len: u64, state: ConstPtr<u64>, expected: u64, status: Ptr<Status>
    ) = check_hash in ("lossless/hash");
}

impl Piece {
    pub(super) fn new(kind: PieceKind, at: u64, stored: u32, len: u32) -> Self {
        Self { at, stored, len, kind, ..Self::zeroed() }
    }
}

impl Chunk {
    pub(super) fn plain(piece: Piece) -> Self {
        let (none, kind) = (Piece::zeroed(), ChunkKind::PLAIN);
        Self { pieces: [piece, none, none, none], parts_at: 0, len: piece.len, kind }
    }

    /// A chunk that fails the calls that touch it, and no others.
    pub(super) fn refused(rule: Spec) -> Self {
        let piece = Piece { kind: PieceKind::REFUSED, len: code(rule), ..Piece::zeroed() };
        Self { len: 0, ..Self::plain(piece) }
    }
}
