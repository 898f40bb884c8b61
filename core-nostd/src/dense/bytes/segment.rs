//! The framing of a payload: its segments and their pieces.

use crate::dense::Rule;
use crate::entropy::leb;
use crate::macros::getters;

/// The most bytes that the pieces of one segment decode to.
pub const MAX_DECODED: usize = 1 << 17;
/// The least that a segment makes, unless it ends its block.
pub const MIN_SIZE: usize = 4096;
/// The bytes of a distance, each of which has a piece of its own.
pub const PLANES: usize = 3;
/// The longest distance.
pub const MAX_DISTANCE: usize = (1 << (8 * PLANES)) - 1;

/// The most bytes that the pieces of a segment of `size` bytes decode to.
pub const fn most_decoded(size: usize) -> usize {
    let most = size.saturating_add(size / 64);
    if most < MAX_DECODED { most } else { MAX_DECODED }
}

/// One stream of a segment, or one plane of its distances.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// The bytes themselves.
    Raw(&'a [u8]),
    /// One byte, repeated.
    Fill {
        /// The byte.
        byte: u8,
        /// How often.
        len: usize,
    },
    /// A rANS body, not yet checked.
    Rans {
        /// The body.
        body: &'a [u8],
        /// The bytes that it decodes to.
        len: usize,
    },
}

impl<'a> Piece<'a> {
    fn parse(stored: &'a [u8], len: usize) -> Result<Self, Rule> {
        match *stored {
            _ if stored.len() == len => Ok(Self::Raw(stored)),
            _ if stored.len() > len => Err(Rule::Y5),
            [] => Err(Rule::Y5),
            [byte] => Ok(Self::Fill { byte, len }),
            _ => Ok(Self::Rans { body: stored, len }),
        }
    }

    /// The bytes that it decodes to.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(self) -> usize {
        match self {
            Self::Raw(bytes) => bytes.len(),
            Self::Fill { len, .. } | Self::Rans { len, .. } => len,
        }
    }
}

/// A segment that keeps the rules Y1 to Y5.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    start: usize,
    end: usize,
    pieces: [Piece<'a>; 6],
}

impl<'a> Segment<'a> {
    getters! {
        /// Where its output starts in the block.
        start: usize,
        /// Where its output ends.
        end: usize,
        /// The literals; the low, middle and high bytes of the distances; the lengths; the commands.
        pieces: [Piece<'a>; 6],
    }
}

/// The segments of a payload that is not its block itself. It ends at the first error.
pub struct Segments<'a> {
    rest: &'a [u8],
    start: usize,
    block_len: usize,
}

impl<'a> Segments<'a> {
    /// The segments of `payload`, which decodes to `block_len` bytes.
    pub fn new(payload: &'a [u8], block_len: usize) -> Self {
        // A payload that is too long is refused as one that is too short is.
        Self { rest: if payload.len() < block_len { payload } else { &[] }, start: 0, block_len }
    }

    fn parse(&mut self) -> Result<Segment<'a>, Rule> {
        let mut head = [0; 11];
        for field in &mut head {
            let (value, len) = leb::read(self.rest, 4).ok_or(Rule::Y1)?;
            (*field, self.rest) = (value as usize, &self.rest[len..]);
        }
        let [size, literals, distances, lengths, commands, stored @ ..] = head;
        let left = self.block_len - self.start;
        Rule::Y2.require(size == left || (MIN_SIZE..left).contains(&size))?;
        let others = PLANES * distances + lengths;
        Rule::Y3.require(literals + others + commands <= most_decoded(size))?;
        Rule::Y4.require(commands != 0 || (literals == size && others == 0))?;

        let lens = [literals, distances, distances, distances, lengths, commands];
        let mut pieces = [Piece::Raw(&[]); 6];
        for (i, piece) in pieces.iter_mut().enumerate() {
            *piece = Piece::parse(self.rest.split_off(..stored[i]).ok_or(Rule::Y1)?, lens[i])?;
        }
        Rule::Y1.require(size < left || self.rest.is_empty())?;
        Ok(Segment { start: self.start, end: self.start + size, pieces })
    }
}

impl<'a> Iterator for Segments<'a> {
    type Item = Result<Segment<'a>, Rule>;

    fn next(&mut self) -> Option<Self::Item> {
        let segment = (self.start < self.block_len).then(|| self.parse())?;
        self.start = segment.map_or(self.block_len, |segment| segment.end);
        Some(segment)
    }
}
