//! The fields of a block of planes.

use crate::dense::Rule;
use crate::entropy::fields::Fields;

/// The most values in a block.
pub const MAX_VALUES: usize = 1 << 16;
/// The bytes of a plane that one set of rANS states decodes.
pub const SEGMENT_LEN: usize = 1 << 14;
/// The most bytes of a value.
pub const MAX_WIDTH: usize = 8;
/// The most deltas that a block may have.
pub const MAX_DELTAS: usize = 3;
/// Where the number of deltas lies in the layout byte. The logarithm of the width is below it.
pub const DELTAS_SHIFT: u32 = 2;
/// The bit of the layout byte for rotated residuals.
pub const ROTATED: u8 = 1 << 4;

/// How the values of a block become residuals.
#[derive(Clone, Copy, Debug)]
pub struct Transform {
    /// The bytes of a value.
    pub width: usize,
    /// Whether the top bit has moved to the bottom. There are no deltas then.
    pub is_rotated: bool,
    /// How many of `all_strides` count.
    pub deltas: usize,
    /// The distance of each delta, in values.
    pub all_strides: [usize; MAX_DELTAS],
}

impl Transform {
    /// The distance of each delta, in values.
    pub fn strides(&self) -> &[usize] {
        &self.all_strides[..self.deltas]
    }

    /// The first byte of the payload.
    pub fn layout(&self) -> u8 {
        let rotated = if self.is_rotated { ROTATED } else { 0 };
        self.width.ilog2() as u8 | (self.deltas as u8) << DELTAS_SHIFT | rotated
    }
}

/// A payload that keeps the rules J1 and J2.
pub(super) struct Payload<'a> {
    pub(super) transform: Transform,
    /// The values of the block.
    pub(super) count: usize,
    /// As they are stored.
    pub(super) planes: [&'a [u8]; MAX_WIDTH],
}

impl<'a> Payload<'a> {
    pub(super) fn parse(body: &'a [u8], span: usize) -> Result<Self, Rule> {
        let mut fields = Fields(body);
        let layout = fields.byte().or(Err(Rule::J1))?;
        let (width, deltas) = (1 << (layout & 3), usize::from(layout >> DELTAS_SHIFT & 3));
        let (is_rotated, count) = (layout & ROTATED != 0, span / width);
        Rule::J2.require(layout < 2 * ROTATED && !(is_rotated && deltas > 0))?;
        Rule::J2.require(span.is_multiple_of(width) && (1..=MAX_VALUES).contains(&count))?;
        let mut all_strides = [0; MAX_DELTAS];
        for stride in &mut all_strides[..deltas] {
            *stride = fields.leb().or(Err(Rule::J1))? as usize;
            Rule::J2.require((1..count).contains(stride))?;
        }
        let mut planes = [&[][..]; MAX_WIDTH];
        for plane in &mut planes[..width] {
            *plane = fields.string().or(Err(Rule::J1))?;
            Rule::J1.require((1..=count).contains(&plane.len()))?;
        }
        Rule::J1.require(fields.0.is_empty())?;
        Ok(Self { transform: Transform { width, is_rotated, deltas, all_strides }, count, planes })
    }
}
