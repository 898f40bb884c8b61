//! The header, and the geometry that follows from it (`spec/fsz.md`, sections 1 and 2).

use super::tile::{ENTRY_LEN, MAX_GROUP_TILES, SLOT_TILES, TILE};
use super::{ElementType, MAX_RANK, Rule, Shape};
use crate::bytes::{array_at, put, u32_at, u64_at};
use crate::codec::FLOAT_MAGIC as MAGIC;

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
        match self {
            Self::One => (1..=self.axes()).contains(&shape.dims().len()) && !shape.is_empty(),
            Self::Two => true,
        }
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
    pub(super) marked: bool,
    pub(super) version: Version,
}

impl Header {
    /// The version of the format: 1, which FSZ reads, or 2.
    pub fn format_version(&self) -> u32 {
        self.version as u32
    }

    fn checked(self) -> Result<Self, Rule> {
        Rule::S4.require(self.version.admits(&self.shape))?;
        Rule::S5.require(self.stored_bound > 0.0)?;
        Rule::S7.require(self.payload_len >= self.table_len())?;
        Rule::S9.require(self.payload_len == 0 || !self.shape.is_empty())?;
        Ok(self)
    }

    /// The most bytes that the records of one group can take.
    pub(super) fn max_group_len(&self) -> u64 {
        (self.tiles_per_group() * self.max_tile_len()) as u64
    }
}

/// How a [`Header`] is stored, and the geometry that follows from it.
pub trait HeaderExt: Sized {
    /// The bytes of the longest header.
    const MAX_LEN: usize;
    /// A header without labels, whose payload is yet to be measured.
    fn new(version: Version, element: ElementType, shape: Shape, stored_bound: f64) -> Self;
    /// What the header of a bare stream of `count` values would say.
    fn bare(
        element: ElementType,
        count: u64,
        stored_bound: f64,
        payload_len: u64,
    ) -> Result<Self, Rule>;
    /// Parses the start of a file: all of it, or at least [`MAX_LEN`](Self::MAX_LEN) bytes.
    fn parse(bytes: &[u8]) -> Result<Self, Rule>;
    /// Writes the header into `buf`, and returns the part that it takes.
    fn write<'b>(&self, buf: &'b mut [u8; Header::MAX_LEN]) -> &'b [u8];
    /// The tiles in every group but the last.
    fn tiles_per_group(&self) -> usize;
    /// The values in every group but the last.
    fn values_per_group(&self) -> u64;
    /// The number of groups.
    fn groups(&self) -> u64;
    /// The bytes of the table.
    fn table_len(&self) -> u64;
    /// The bytes of the records.
    fn records_len(&self) -> u64;
    /// The scratch that is enough for any read from a source that is not a slice.
    fn scratch_len(&self) -> usize;
    /// The most bytes that the records of one tile can take.
    fn max_tile_len(&self) -> usize;
    /// The version of the format.
    fn version(&self) -> Version;
    /// Whether a trailer is announced.
    fn is_marked(&self) -> bool;
    /// Says whether a trailer follows.
    fn set_marked(&mut self, marked: bool);
}

impl HeaderExt for Header {
    const MAX_LEN: usize = crate::trailer::envelope::MAX_HEADER_LEN;

    fn new(version: Version, element: ElementType, shape: Shape, stored_bound: f64) -> Self {
        let stored_bound = element.round(stored_bound);
        let (big_endian, marked) = (false, false);
        Self { element, shape, stored_bound, payload_len: 0, big_endian, marked, version }
    }

    fn bare(
        element: ElementType,
        count: u64,
        stored_bound: f64,
        payload_len: u64,
    ) -> Result<Self, Rule> {
        let shape = Shape::new(&[count]).ok_or(Rule::S4)?;
        Self { payload_len, ..Self::new(Version::One, element, shape, stored_bound) }.checked()
    }

    fn parse(bytes: &[u8]) -> Result<Self, Rule> {
        Rule::S1.require(bytes.len() >= Version::One.header_len() && bytes.starts_with(&MAGIC))?;
        let version = match u32_at(bytes, 4) {
            1 => Version::One,
            2 => Version::Two,
            _ => return Err(Rule::S2),
        };
        Rule::S1.require(bytes.len() >= version.header_len())?;

        let (rank, flags) = (u32_at(bytes, 8), u32_at(bytes, 12));
        let (least_rank, known_flags) = match version {
            Version::One => (1, u32::MAX),
            Version::Two => (0, F64 | TRAILER | FORTRAN_ORDER | BIG_ENDIAN),
        };
        Rule::S3.require(least_rank <= rank && rank <= version.axes() as u32)?;
        let mut extents = [1; MAX_RANK];
        for axis in 0..version.axes() {
            extents[axis] = u64_at(bytes, EXTENTS_AT[axis]);
        }
        let (used, unused) = extents.split_at(rank as usize);
        Rule::S4.require(unused.iter().all(|&extent| extent == 1))?;
        let shape = Shape::new(used).ok_or(Rule::S4)?;

        Rule::S6.require(flags & !known_flags == 0)?;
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

    fn write<'b>(&self, buf: &'b mut [u8; Header::MAX_LEN]) -> &'b [u8] {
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

    fn tiles_per_group(&self) -> usize {
        match self.version {
            Version::One if self.shape.len() > SMALL_GROUPS_UP_TO => MAX_GROUP_TILES,
            Version::One | Version::Two => SLOT_TILES,
        }
    }

    fn values_per_group(&self) -> u64 {
        (self.tiles_per_group() * TILE) as u64
    }

    fn groups(&self) -> u64 {
        self.shape.len().div_ceil(self.values_per_group())
    }

    fn table_len(&self) -> u64 {
        self.shape.len().div_ceil(TILE as u64) * ENTRY_LEN as u64
    }

    fn records_len(&self) -> u64 {
        self.payload_len - self.table_len()
    }

    fn scratch_len(&self) -> usize {
        self.max_group_len().min(self.records_len()) as usize + SLACK
    }

    fn max_tile_len(&self) -> usize {
        match self.version {
            Version::One => 4 * TILE + self.element.size(),
            Version::Two => TILE * self.element.size(),
        }
    }

    fn version(&self) -> Version {
        self.version
    }

    fn is_marked(&self) -> bool {
        self.marked
    }

    fn set_marked(&mut self, marked: bool) {
        self.marked = marked;
    }
}
