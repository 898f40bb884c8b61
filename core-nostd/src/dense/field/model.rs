//! The shared record of a field (`spec/apz-field.md`, section 1).

use super::bits::BitReader;
use super::filter::{Choice, Filter, PerPass, TIERS, parse_choices, parse_filters};
use super::float_type::{FloatType, with_format};
use super::grid::Grid;
use super::lattice::Layout;
use super::promise::{Bound, Promise, PromiseExt};
use super::scale::{Map, Scale};
use super::token::{MAX_TABLES, Table};
use crate::Isa;
use crate::array::shape::{MAX_RANK, Shape};
use crate::dense::Rule;
use crate::dense::container::record::check;
use crate::entropy::fields::{Cut, Fields};
use crate::entropy::leb;

/// The longest stored model.
pub const MAX_MODEL_LEN: usize = 4096;

/// The flags in a model's second byte. Its low four bits are the rank.
pub mod flag {
    /// Users see the axes in reverse, so the array is in Fortran order.
    pub const FORTRAN_ORDER: u8 = 0x10;
    /// The values came from a big-endian file.
    pub const BIG_ENDIAN: u8 = 0x20;
    /// The promise has a fill value.
    pub const FILL: u8 = 0x40;
    /// See [`Layout`](super::Layout).
    pub const SLOPED_GHOSTS: u8 = 0x80;
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Header {
    /// The type of the values.
    pub element: FloatType,
    /// The dimensions, and the order in which the values are stored.
    pub shape: Shape,
    /// Whether the values came from a big-endian file. They are restored little-endian all the same.
    pub big_endian: bool,
}

/// How an encoder makes a [`Header`].
pub fn header(element: FloatType, shape: Shape, big_endian: bool) -> Header {
    Header { element, shape, big_endian }
}

/// How the values of a field are predicted and coded. It does not depend on their range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coding {
    /// How tiles are built up.
    pub layout: Layout,
    /// For each tier, what a residual of 1 adds to a prediction.
    pub steps: [u8; TIERS],
    /// The taps of each pass.
    pub filters: PerPass<Filter>,
    /// The tables of each pass.
    pub choices: PerPass<Choice>,
    /// How many of `tables` are used.
    pub table_count: usize,
    /// The tables from number 1 on.
    pub tables: [Table; MAX_TABLES],
}

/// A checked model.
#[derive(Clone, Debug)]
pub struct Model {
    header: Header,
    promise: Promise,
    scale: Scale,
    grid: Grid,
    coding: Coding,
    seed: u64,
}

impl Model {
    /// Checks the payload of a shared record.
    pub fn parse(stored: &[u8]) -> Result<Self, Rule> {
        Rule::C8.require(stored.len() <= MAX_MODEL_LEN)?;
        let input = &mut Fields(stored);
        let [codes, flags, lags] = array(input)?;
        let (element, rank) = (FloatType::ALL[usize::from(codes % 4)], usize::from(flags % 16));
        Rule::V1.require(codes < 3 << 4 && lags < 1 << 6 && rank <= MAX_RANK)?;

        let (mut dims, mut extents) = ([0; MAX_RANK], [0; MAX_RANK]);
        for axis in 0..rank {
            (dims[axis], extents[axis]) = (long(input)?, input.leb().or(Err(Rule::V1))?);
        }
        let mut shape = Shape::new(&dims[..rank]).ok_or(Rule::V2)?;
        if flags & flag::FORTRAN_ORDER != 0 {
            shape = shape.transposed();
        }
        let grid = Grid::new(&shape, &extents[..rank]).ok_or(Rule::V2)?;
        let header = Header { element, shape, big_endian: flags & flag::BIG_ENDIAN != 0 };

        let promise = parse_promise(input, codes >> 2 & 3, flags & flag::FILL != 0)?;
        let scale = parse_scale(input, codes >> 4)?;
        Rule::V4.require(with_format!(element, T => scale.is_sound::<T>()))?;
        let layout = Layout {
            lags: [0, 2, 4].map(|at| lags >> at & 3),
            has_sloped_ghosts: flags & flag::SLOPED_GHOSTS != 0,
        };
        let coding = parse_coding(input, layout, grid.tile_rank())?;
        Ok(Self {
            header,
            promise,
            scale,
            grid,
            coding,
            seed: check(Isa::best(), 0, stored).into(),
        })
    }

    crate::macros::getters! {
        /// What was guaranteed.
        promise: Promise,
        /// How integers become values.
        scale: Scale,
        /// The seed of the checksum of a block's first tile.
        seed: u64,
    }

    /// The type and the shape.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The tiles of the whole array, were it one block.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// How values are predicted and coded.
    pub fn coding(&self) -> &Coding {
        &self.coding
    }

    /// The checksum of the tile with this `number` in its block. It fits no other model.
    pub fn tile_check(&self, isa: Isa, number: u64, body: &[u8]) -> u32 {
        check(isa, self.seed + number, body)
    }

    /// The grid of a block of `len` bytes.
    pub fn block_grid(&self, len: u64) -> Result<Grid, Rule> {
        let row = self.grid.row_len() * self.header.element.size() as u64;
        Rule::V8.require(len.is_multiple_of(row) && len / row <= self.grid.rows())?;
        Ok(self.grid.with_rows(len / row))
    }
}

fn parse_promise(input: &mut Fields<'_>, code: u8, has_fill: bool) -> Result<Promise, Rule> {
    let bound = Bound::KINDS[usize::from(code)](float(input)?);
    let is_derived = matches!(bound, Bound::Relative(_) | Bound::Psnr(_));
    let max_error = if is_derived { float(input)? } else { 0.0 };
    let is_size = |value: f64| value >= 0.0 && value.is_finite();
    Rule::V3.require(is_size(bound.value()) && is_size(max_error))?;
    Ok(Promise::new(bound, max_error, has_fill.then(|| float(input)).transpose()?))
}

fn parse_scale(input: &mut Fields<'_>, code: u8) -> Result<Scale, Rule> {
    let (top, min, max) = (long(input)? as i64, float(input)?, float(input)?);
    let map = match code {
        0 => Map::Linear { unit: float(input)? },
        1 => Map::Log { origin: float(input)?, unit: float(input)? },
        _ => Map::Exact { origin: long(input)? },
    };
    Ok(Scale { map, top, min, max })
}

fn parse_coding(input: &mut Fields<'_>, layout: Layout, axes: usize) -> Result<Coding, Rule> {
    let (steps, mut bits) = (array(input)?, BitReader::new(*input));
    let filters = parse_filters(&mut bits, axes)?;
    let (table_count, mut tables) = (bits.take(4) as usize + 1, [Table::CERTAIN; MAX_TABLES]);
    for table in tables.get_mut(..table_count).ok_or(Rule::V7)? {
        *table = Table::parse(&mut bits)?;
    }
    let choices = parse_choices(&mut bits, axes, table_count)?;
    Rule::V1.require(bits.finish().is_ok_and(|rest| rest.0.is_empty()))?;
    Ok(Coding { layout, steps, filters, choices, table_count, tables })
}

fn array<const N: usize>(input: &mut Fields<'_>) -> Result<[u8; N], Rule> {
    input.bytes(N).and_then(|bytes| bytes.try_into().or(Err(Cut))).or(Err(Rule::V1))
}

fn float(input: &mut Fields<'_>) -> Result<f64, Rule> {
    array(input).map(f64::from_le_bytes)
}

fn long(input: &mut Fields<'_>) -> Result<u64, Rule> {
    leb::take(&mut input.0).ok_or(Rule::V1)
}
