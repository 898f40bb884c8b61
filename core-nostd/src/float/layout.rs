//! Where the parts of a float file lie, and its trailer's sections (`spec/fsz.md`, section 5).

use super::header::{Header, HeaderExt};
use super::{ElementType, Rule, Shape};
use crate::bytes::{array_at, put, u64_at};
use crate::macros::getters;
use crate::trailer::{self, Trailer};
use crate::{Result, Source};

/// The tag of the section with each group's offset and checksum.
pub const INDEX_TAG: [u8; 4] = *b"FIDX";
/// The bytes that it has for a group.
pub const INDEX_ENTRY_LEN: usize = 16;
/// The tag of the section that holds the [`Promise`].
pub const PROMISE_TAG: [u8; 4] = *b"FINF";

/// What the encoder guaranteed, having checked every value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Promise {
    /// No finite value is further than this from its original.
    pub bound: f64,
    /// The declared fill value, which returns bit for bit, as NaN and infinities do.
    pub fill: Option<f64>,
}

/// How a [`Promise`] is made and stored.
pub trait PromiseExt {
    /// A promise. A fill of NaN is no fill, since NaN is kept anyway.
    fn new(bound: f64, fill: Option<f64>) -> Self;
    /// The content of its section.
    fn to_bytes(&self) -> [u8; 16];
}

impl PromiseExt for Promise {
    fn new(bound: f64, fill: Option<f64>) -> Self {
        Self { bound, fill: fill.filter(|fill| !fill.is_nan()) }
    }

    fn to_bytes(&self) -> [u8; 16] {
        const NO_FILL: u64 = 0x7FF8_0000_0000_0000;
        let mut bytes = [0; 16];
        put(&mut bytes, 0, self.bound.to_le_bytes());
        put(&mut bytes, 8, self.fill.map_or(NO_FILL, f64::to_bits).to_le_bytes());
        bytes
    }
}

/// A parsed file. Its payload lies inside the source that it was parsed from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    header: Header,
    table_at: u64,
    index_at: Option<u64>,
    trailer: Option<Trailer>,
    promise: Option<Promise>,
}

impl Layout {
    getters! {
        /// Where the table starts.
        table_at: u64,
        /// Where the index starts, if there is one to check against.
        index_at: Option<u64>,
        /// The trailer's envelope.
        trailer: Option<Trailer>,
        /// What the trailer says was guaranteed.
        promise: Option<Promise>,
    }

    /// The header, or what stands for it in a bare stream.
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The same file as an array of this `shape`, if that has as many values.
    pub fn reshaped(mut self, shape: Shape) -> Option<Self> {
        let fits = shape.len() == self.header.shape.len();
        self.header.shape = shape;
        fits.then_some(self)
    }

    /// Parses the header, and the trailer too if `with_trailer`.
    pub fn parse(source: Source<'_>, with_trailer: bool) -> Result<Self> {
        let mut buf = [0; Header::MAX_LEN];
        let head = source.fetch(0, source.size().min(Header::MAX_LEN as u64) as usize, &mut buf)?;
        let header = Header::parse(head)?;
        let head = &head[..header.version.header_len()];
        let mut layout = Self::new(header, head.len() as u64);
        Rule::S8.require(header.payload_len <= source.size() - layout.table_at)?;
        if !with_trailer {
            return Ok(layout);
        }

        let end = layout.table_at + header.payload_len;
        layout.trailer = Trailer::find(source, head, end)?;
        trailer::Rule::A1.require(layout.trailer.is_some() || !header.marked)?;
        if let Some(trailer) = layout.trailer {
            let index_len = header.groups() * INDEX_ENTRY_LEN as u64;
            layout.index_at = Some(trailer.require(source, INDEX_TAG, index_len)?.offset);
            let mut bytes = [0; 16];
            trailer.read(source, PROMISE_TAG, &mut bytes)?;
            let field = |at| f64::from_le_bytes(array_at(&bytes, at));
            layout.promise = Some(Promise::new(field(0), Some(field(8))));
        }
        Ok(layout)
    }

    /// The layout of a bare stream of `size` bytes.
    pub fn bare(size: u64, element: ElementType, count: u64, stored_bound: f64) -> Result<Self> {
        Ok(Self::new(Header::bare(element, count, stored_bound, size)?, 0))
    }

    fn new(header: Header, table_at: u64) -> Self {
        Self { header, table_at, index_at: None, trailer: None, promise: None }
    }

    /// Where the records start.
    pub fn records_at(&self) -> u64 {
        self.table_at + self.header.table_len()
    }

    /// What the index says of a group: where its records start and end, and its checksum.
    pub fn indexed(&self, source: Source<'_>, group: u64) -> Result<Option<(u64, u64, u64)>> {
        let Some(index_at) = self.index_at else { return Ok(None) };
        // More of the trailer follows the last entry, so the next offset can always be read.
        let mut bytes = [0; INDEX_ENTRY_LEN + 8];
        source.copy(index_at + group * INDEX_ENTRY_LEN as u64, &mut bytes)?;
        let is_last = group + 1 == self.header.groups();
        let end = if is_last { self.header.records_len() } else { u64_at(&bytes, 16) };
        Ok(Some((u64_at(&bytes, 0), end, u64_at(&bytes, 8))))
    }
}
