//! The header, and the geometry that follows from it (`spec/fsz.md`, sections 1 and 2).

use super::{
    ENTRY_LEN, ElementType, MAGIC, MAX_GROUP_TILES, MAX_RANK, Rule, SLOT_TILES, Shape, TILE,
};
use crate::bytes::{array_at, put, u32_at, u64_at};

const F64: u32 = 1;
const TRAILER: u32 = 1 << 8;
const FORTRAN_ORDER: u32 = 1 << 9;
const BIG_ENDIAN: u32 = 1 << 10;
/// Where each extent lies.
const EXTENTS_AT: [usize; MAX_RANK] = [16, 24, 32, 56, 64, 72, 80, 88];
/// Version 1 has larger groups above this many values.
const SMALL_GROUPS_UP_TO: u64 = 20_000_000;

/// Vector kernels load whole vectors, so they are lent this much beyond a group's records.
pub(super) const SLACK: usize = 128;

/// The version of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// FSZ's own.
    One = 1,
    /// With exact values, and up to eight axes.
    Two = 2,
}

impl Version {
    /// The bytes of the header.
    pub const fn header_len(self) -> usize {
        match self {
            Self::One => 56,
            Self::Two => 96,
        }
    }

    /// The axes whose extents the header holds.
    const fn axes(self) -> usize {
        match self {
            Self::One => 3,
            Self::Two => MAX_RANK,
        }
    }

    /// Whether this version can describe an array of that shape.
    pub fn admits(self, shape: &Shape) -> bool {
        self == Self::Two || (1..=self.axes()).contains(&shape.dims().len()) && !shape.is_empty()
    }
}

/// What a float file says about itself.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Header {
    /// The type of the values.
    pub element: ElementType,
    /// The dimensions of the array.
    pub shape: Shape,
    /// Half the quantisation step, which FSZ calls the absolute bound.
    pub stored_bound: f64,
    /// The bytes of the table and the records.
    pub payload_len: u64,
    /// Whether the values were read from big-endian bytes. It is only a label.
    pub big_endian: bool,
    /// Whether a trailer is announced.
    #[doc(hidden)]
    pub marked: bool,
    #[doc(hidden)]
    pub version: Version,
}

impl Header {
    /// The version of the format: 1, which FSZ reads, or 2.
    pub fn format_version(&self) -> u32 {
        self.version as u32
    }
}

#[doc(hidden)]
impl Header {
    /// The bytes of the longest header.
    pub const MAX_LEN: usize = Version::Two.header_len();

    /// A header without labels, whose payload is yet to be measured.
    pub fn new(version: Version, element: ElementType, shape: Shape, stored_bound: f64) -> Self {
        let stored_bound = element.round(stored_bound);
        let (big_endian, marked) = (false, false);
        Self { element, shape, stored_bound, payload_len: 0, big_endian, marked, version }
    }

    /// What the header of a bare stream of `count` values would say.
    pub fn bare(
        element: ElementType,
        count: u64,
        stored_bound: f64,
        payload_len: u64,
    ) -> Result<Self, Rule> {
        let shape = Shape::new(&[count]).ok_or(Rule::S4)?;
        Self { payload_len, ..Self::new(Version::One, element, shape, stored_bound) }.checked()
    }

    /// Parses the start of a file: all of it, or at least [`MAX_LEN`](Self::MAX_LEN) bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, Rule> {
        Rule::S1.require(bytes.len() >= Version::One.header_len() && bytes.starts_with(&MAGIC))?;
        let version = match u32_at(bytes, 4) {
            1 => Version::One,
            2 => Version::Two,
            _ => return Err(Rule::S2),
        };
        Rule::S1.require(bytes.len() >= version.header_len())?;

        let (rank, flags) = (u32_at(bytes, 8), u32_at(bytes, 12));
        Rule::S3.require(rank <= version.axes() as u32 && (rank > 0 || version == Version::Two))?;
        let mut extents = [1; MAX_RANK];
        for axis in 0..version.axes() {
            extents[axis] = u64_at(bytes, EXTENTS_AT[axis]);
        }
        let (used, unused) = extents.split_at(rank as usize);
        Rule::S4.require(unused.iter().all(|&extent| extent == 1))?;
        let shape = Shape::new(used).ok_or(Rule::S4)?;

        let unknown = flags & !(F64 | TRAILER | FORTRAN_ORDER | BIG_ENDIAN);
        Rule::S6.require(unknown == 0 || version == Version::One)?;
        let (element, stored_bound) = match flags & F64 {
            0 => (ElementType::F32, f32::from_le_bytes(array_at(bytes, 40)).into()),
            _ => (ElementType::F64, f64::from_le_bytes(array_at(bytes, 40))),
        };
        let header = Self {
            element,
            shape: if flags & FORTRAN_ORDER == 0 { shape } else { shape.transposed() },
            stored_bound,
            payload_len: u64_at(bytes, 48),
            big_endian: flags & BIG_ENDIAN != 0,
            marked: flags & TRAILER != 0,
            version,
        };
        header.checked()
    }

    fn checked(self) -> Result<Self, Rule> {
        Rule::S4.require(self.version.admits(&self.shape))?;
        Rule::S5.require(self.stored_bound > 0.0)?;
        Rule::S7.require(self.payload_len >= self.table_len())?;
        Rule::S9.require(self.payload_len == 0 || !self.shape.is_empty())?;
        Ok(self)
    }

    /// Writes the header into `buf`, and returns the part that it takes.
    pub fn write<'b>(&self, buf: &'b mut [u8; Self::MAX_LEN]) -> &'b [u8] {
        let flags = (u32::from(self.element == ElementType::F64) * F64)
            | (u32::from(self.marked) * TRAILER)
            | (u32::from(self.shape.is_fortran_order()) * FORTRAN_ORDER)
            | (u32::from(self.big_endian) * BIG_ENDIAN);
        let bound = match self.element {
            ElementType::F32 => (self.stored_bound as f32).to_bits().into(),
            ElementType::F64 => self.stored_bound.to_bits(),
        };
        put(buf, 0, MAGIC);
        put(buf, 4, self.format_version().to_le_bytes());
        put(buf, 8, (self.shape.dims().len() as u32).to_le_bytes());
        put(buf, 12, flags.to_le_bytes());
        for (at, extent) in EXTENTS_AT.into_iter().zip(self.shape.extents()) {
            put(buf, at, extent.to_le_bytes());
        }
        put(buf, 40, bound.to_le_bytes());
        put(buf, 48, self.payload_len.to_le_bytes());
        &buf[..self.version.header_len()]
    }

    /// The number of tiles.
    pub fn tiles(&self) -> u64 {
        self.shape.len().div_ceil(TILE as u64)
    }

    /// The tiles in every group but the last.
    pub fn tiles_per_group(&self) -> usize {
        let is_large = self.version == Version::One && self.shape.len() > SMALL_GROUPS_UP_TO;
        if is_large { MAX_GROUP_TILES } else { SLOT_TILES }
    }

    /// The values in every group but the last.
    pub fn values_per_group(&self) -> u64 {
        (self.tiles_per_group() * TILE) as u64
    }

    /// The number of groups.
    pub fn groups(&self) -> u64 {
        self.shape.len().div_ceil(self.values_per_group())
    }

    /// The bytes of the table.
    pub fn table_len(&self) -> u64 {
        self.tiles() * ENTRY_LEN as u64
    }

    /// The bytes of the records.
    pub fn records_len(&self) -> u64 {
        self.payload_len - self.table_len()
    }

    /// The scratch that is enough for any read from a source that is not a slice.
    pub fn scratch_len(&self) -> usize {
        self.max_group_len().min(self.records_len()) as usize + SLACK
    }

    /// The most bytes that the records of one group can take.
    pub(super) fn max_group_len(&self) -> u64 {
        (self.tiles_per_group() * self.max_tile_len()) as u64
    }

    /// The most bytes that the records of one tile can take.
    pub fn max_tile_len(&self) -> usize {
        match self.version {
            Version::One => 4 * TILE + self.element.size(),
            Version::Two => TILE * self.element.size(),
        }
    }
}
