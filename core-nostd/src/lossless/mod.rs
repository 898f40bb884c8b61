//! The lossless codec: ACEPX2 archives, versions 2 and 3 (`spec/acepx2.md`).
//!
//! Start at [`Archive`]. Where every kilobyte of code counts, see [`FastArchive`].
//
// The plain decode path, in the order that a read takes it:
//
//   archive → layout (header, index or scan, stream) → reader (scratch) → page (table)
//     → fast                        version 3
//     → window → chunk → commands   version 2
//
// `chunk` leads on to `piece`, `rans` and `dna`. Nothing in `simd` decides what is valid: a kernel
// stops before anything odd and leaves it to the plain code. Off the path lie `zstd`, for the default
// profile, and `whole` and `write`, for the other crates.

mod archive;
mod chunk;
mod commands;
mod dna;
mod fast;
mod fast_archive;
mod header;
mod index;
mod layout;
mod leb;
mod page;
mod piece;
mod rans;
mod reader;
mod rule;
mod scan;
mod scratch;
mod simd;
mod stream;
mod table;
mod whole;
mod window;
mod write;
mod zstd;

pub use archive::Archive;
pub use fast_archive::FastArchive;
pub use rule::Rule;

/// The first bytes of every lossless archive.
#[doc(hidden)]
pub const MAGIC: [u8; 8] = *b"ACEPX2\0\0";

/// The checked pieces of the format, for the encoders and the other decoders.
#[doc(hidden)]
pub mod format {
    pub use super::header::{Body, HEADER_LEN, Header, MAX_BLOCK_SIZE, MAX_FAST_BLOCK_SIZE};
    pub use super::layout::{Layout, OpenOptions};
    pub use super::reader::{Cache, Reader};
    pub use super::scratch::Plan;

    /// What the body of a chunk holds.
    pub mod chunk {
        pub use super::super::chunk::{
            Content, MODE_DNA, MODE_OPEN_DNA, MODE_PIECE, MODE_ZSTD, has_frames,
        };
        pub use super::super::dna::BASES;
        pub use super::super::piece::{PIECE_RANS, PIECE_RAW, Piece};
        pub use super::super::whole::{decode_whole, whole_scratch_len};
        pub use super::super::zstd::DnaPack;
    }
    /// The command bytes of version 2.
    pub mod commands {
        pub use super::super::commands::{
            FIRST_DISTANCES, LONG_MATCH, LONG_REPEAT, MATCH, MAX_LITERALS, MIN_MATCH, REPEAT, RESET,
        };
    }
    /// The blocks of version 3.
    pub mod fast {
        pub use super::super::fast::{ESCAPE, HEAD_LEN, LONG_MATCH, MIN_DISTANCE, PADDING};
    }
    /// The trailer's sections.
    pub mod index {
        pub use super::super::index::{
            Index, LAYOUT_TAG, MARK, MAX_STORED, PAGES_TAG, page_blocks,
        };
    }
    /// rANS bodies.
    pub mod rans {
        pub use super::super::rans::{LANES, MIN_STATE, SCALE_BITS, SLOTS};
    }
    /// Stored streams and their chunks.
    pub mod stream {
        pub use super::super::stream::{
            CHUNK_UNIT, CMD, Chunk, Coding, LEN, LIT, MAX_LITERAL_CHUNKS, MAX_TOKEN_CHUNK,
            MIN_LITERAL_CHUNK, OFF, Shape, Stream,
        };
    }
    /// The block table.
    pub mod table {
        pub use super::super::table::{Slices, TablePage};
        pub use super::super::whole::Place;
    }
    /// zstd frames.
    pub mod zstd {
        #[cfg(feature = "libzstd")]
        pub use super::super::zstd::Libzstd;
        pub use super::super::zstd::{Frame, Zstd};
    }
}
