//! Where the parts of a float file lie, and its trailer's sections (`spec/fsz.md`, section 5).

use super::{ElementType, Header, Rule};
use crate::bytes::{array_at, put, u64_at};
use crate::trailer::Trailer;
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

#[doc(hidden)]
impl Promise {
    const NO_FILL: u64 = 0x7FF8_0000_0000_0000;

    /// A promise. A fill of NaN is no fill, since NaN is kept anyway.
    pub fn new(bound: f64, fill: Option<f64>) -> Self {
        Self { bound, fill: fill.filter(|fill| !fill.is_nan()) }
    }

    /// The content of its section.
    pub fn to_bytes(&self) -> [u8; 16] {
        let mut bytes = [0; 16];
        put(&mut bytes, 0, self.bound.to_le_bytes());
        put(&mut bytes, 8, self.fill.map_or(Self::NO_FILL, f64::to_bits).to_le_bytes());
        bytes
    }

    fn from_bytes(bytes: [u8; 16]) -> Self {
        let field = |at| f64::from_le_bytes(array_at(&bytes, at));
        Self::new(field(0), Some(field(8)))
    }
}

/// A parsed file. Its payload lies inside the source that it was parsed from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    /// The header, or what stands for it in a bare stream.
    pub header: Header,
    /// Where the table starts.
    pub table_at: u64,
    /// Where the index starts, if there is one to check against.
    pub index_at: Option<u64>,
    /// The trailer's envelope.
    pub trailer: Option<Trailer>,
    /// What the trailer says was guaranteed.
    pub promise: Option<Promise>,
}

impl Layout {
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
        layout.trailer = Trailer::find(source, head, end, || Ok(header.marked))?;
        if let Some(trailer) = layout.trailer {
            let index_len = header.groups() * INDEX_ENTRY_LEN as u64;
            layout.index_at = Some(trailer.require(source, INDEX_TAG, index_len)?.offset);
            let mut bytes = [0; _];
            trailer.read(source, PROMISE_TAG, &mut bytes)?;
            layout.promise = Some(Promise::from_bytes(bytes));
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
