//! The parts of a block's payload.

use super::limits::MAX_BLOCK_LEN;
use super::names::Template;
use super::record::Shape;
use super::tables::Coding;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::list::List;

/// A block whose parts lie inside its payload, and whose counts suit its length.
pub(super) struct Block<'a> {
    /// The bytes of the first record that lie before the block.
    pub(super) skip: usize,
    pub(super) first: Shape,
    pub(super) first_name: &'a [u8],
    pub(super) tail: &'a [u8],
    /// The number of records after the first, which the lists and the template describe.
    pub(super) later: usize,
    pub(super) lengths: List<'a>,
    pub(super) styles: List<'a>,
    /// The bases and the qualities.
    pub(super) tracks: [Track<'a>; 2],
    /// The states and words of rANS.
    pub(super) stream: &'a [u8],
}

/// What a block stores of a track, outside the stream.
pub(super) struct Track<'a> {
    pub(super) len: usize,
    pub(super) runs: usize,
    /// The gaps, sizes and bytes of the runs.
    pub(super) lists: [List<'a>; 3],
    /// Empty unless the track is packed.
    pub(super) ranks: &'a [u8],
}

impl<'a> Block<'a> {
    /// Parses the payload of a block of `len` bytes. Its names go to `template`, which is large.
    pub(super) fn parse(
        payload: &'a [u8],
        len: usize,
        codings: [Coding; 2],
        template: &mut Template<'a>,
    ) -> Result<Self, Rule> {
        let mut fields = Fields(payload);
        let (skip, length, style) = (fields.leb()? as usize, fields.leb()?, fields.leb()?);
        let (first_name, tail, later) =
            (fields.string()?, fields.string()?, fields.leb()? as usize);
        Rule::N4.require(
            later.max(first_name.len()) <= len && tail.len() < len && len <= MAX_BLOCK_LEN,
        )?;
        let first = Shape::new(first_name.len(), length, style)?;
        Rule::N5.require(skip < first.size())?;

        let [mut lengths, mut styles] = [List::default(); 2];
        if later > 0 {
            (lengths, styles) =
                (List::parse(&mut fields, later)?, List::parse(&mut fields, later)?);
            template.parse(&mut fields, later, len)?;
        }
        let bases = Track::parse(&mut fields, codings[0], len)?;
        let qualities = Track::parse(&mut fields, codings[1], len - bases.len)?;
        Rule::N1.require(codings != [Coding::Packed; 2] || fields.0.is_empty())?;
        let tracks = [bases, qualities];
        Ok(Self { skip, first, first_name, tail, later, lengths, styles, tracks, stream: fields.0 })
    }
}

impl<'a> Track<'a> {
    fn parse(fields: &mut Fields<'a>, coding: Coding, most: usize) -> Result<Self, Rule> {
        let (len, runs) = (fields.leb()? as usize, fields.leb()? as usize);
        Rule::N4.require(len <= most)?;
        Rule::N9.require(runs <= len)?;
        let mut lists = [List::default(); 3];
        if runs > 0 {
            for list in &mut lists {
                *list = List::parse(fields, runs)?;
            }
        }
        let ranks = fields.bytes(if coding == Coding::Packed { len.div_ceil(4) } else { 0 })?;
        Ok(Self { len, runs, lists, ranks })
    }
}
