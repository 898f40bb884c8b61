//! A piece: bytes of a known count, stored as they are or as a rANS body.

use crate::Isa;
use crate::entropy::rans;
use crate::lossless::Rule;

/// The first byte of a piece that holds its bytes as they are.
pub const PIECE_RAW: u8 = 0;
/// The first byte of a piece that holds a rANS body.
pub const PIECE_RANS: u8 = 1;

/// Pieces that are not decoded straight into the output pass through a tile of this size.
const TILE_LEN: usize = 1024;
/// What one piece needs to be read.
pub(super) const PIECE_WORK_LEN: usize = rans::TABLE_LEN + TILE_LEN;

impl From<rans::Error> for Rule {
    fn from(error: rans::Error) -> Self {
        match error {
            rans::Error::Frequencies => Self::R1,
            rans::Error::InitialState => Self::R2,
            rans::Error::WordCount => Self::R3,
            rans::Error::FinalState => Self::R4,
        }
    }
}

/// A piece without its first byte.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// The bytes themselves.
    Raw(&'a [u8]),
    /// A rANS body, not yet checked.
    Rans {
        /// The body.
        body: &'a [u8],
        /// The bytes that it decodes to.
        len: usize,
    },
}

impl<'a> Piece<'a> {
    /// Checks the kind and size of a piece that decodes to `len` bytes.
    pub fn parse(stored: &'a [u8], len: usize) -> Result<Self, Rule> {
        match stored {
            [] if len == 0 => Ok(Self::Raw(&[])),
            [PIECE_RAW, bytes @ ..] if len != 0 && bytes.len() == len => Ok(Self::Raw(bytes)),
            [PIECE_RANS, body @ ..] if len != 0 => Ok(Self::Rans { body, len }),
            _ => Err(Rule::P1),
        }
    }

    /// A reader at the first byte. `work` has at least `PIECE_WORK_LEN` bytes.
    pub(super) fn reader(self, isa: Isa, work: &'a mut [u8]) -> Result<PieceReader<'a>, Rule> {
        Ok(match self {
            Self::Raw(bytes) => PieceReader::Raw(bytes),
            Self::Rans { body, len } => {
                let (table, rest) = work.split_first_chunk_mut().expect("room for a table");
                let decoder = rans::Decoder::new(isa, body, len, table)?;
                PieceReader::Rans(decoder, &mut rest[..TILE_LEN])
            }
        })
    }
}

/// Reads a piece from front to back. No call may ask for more than [`left`](Self::left).
pub(super) enum PieceReader<'a> {
    Raw(&'a [u8]),
    Rans(rans::Decoder<'a>, &'a mut [u8]),
}

impl PieceReader<'_> {
    pub(super) fn left(&self) -> usize {
        match self {
            Self::Raw(bytes) => bytes.len(),
            Self::Rans(decoder, _) => decoder.left(),
        }
    }

    /// The next `count` bytes, or `TILE_LEN` if that is fewer.
    pub(super) fn tile(&mut self, count: usize) -> Result<&[u8], Rule> {
        let count = count.min(TILE_LEN);
        match self {
            Self::Raw(bytes) => bytes.split_off(..count).ok_or(Rule::P1),
            Self::Rans(decoder, tile) => {
                Ok(decoder.read(&mut tile[..count]).map(|()| &tile[..count])?)
            }
        }
    }

    pub(super) fn read(&mut self, out: &mut [u8]) -> Result<(), Rule> {
        match self {
            Self::Raw(bytes) => out.copy_from_slice(bytes.split_off(..out.len()).ok_or(Rule::P1)?),
            Self::Rans(decoder, _) => decoder.read(out)?,
        }
        Ok(())
    }

    pub(super) fn skip(&mut self, mut count: usize) -> Result<(), Rule> {
        while count > 0 {
            count -= self.tile(count)?.len();
        }
        Ok(())
    }

    /// If `check_rest`, reads to the end and checks that the piece ends well.
    pub(super) fn finish(&mut self, check_rest: bool) -> Result<(), Rule> {
        if check_rest {
            self.skip(self.left())?;
            if let Self::Rans(decoder, _) = self {
                decoder.finish()?;
            }
        }
        Ok(())
    }
}
