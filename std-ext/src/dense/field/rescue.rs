//! Takes the intact tiles out of a damaged block. Each has a checksum of its own.

use std::ops::Range;

use apexz_core::SourceKind;
use apexz_core::low_level::dense::Member;
use apexz_core::low_level::dense::field::{Field, Format, TileReader, with_format};
use bytemuck::{cast_slice, cast_slice_mut};

use crate::io::storage::AnyStorage;
use crate::salvage::is_loss;
use crate::{DecodeError, Error, Isa, Result, interrupt, memory};

/// Bytes like this are NaN in each type of float.
pub(crate) const NAN_BYTE: u8 = 0xFF;

/// Writes what is left of block `number` of `member` to `out`, and leaves the rest of that as it is.
/// Returns the ranges of `out` that are not written.
pub(crate) fn rescue(
    (input, isa): (&AnyStorage<'_>, Isa),
    (member, number): (&Member, u64),
    out: &mut [u8],
) -> Result<Vec<Range<usize>>> {
    let field = match input.with_source(|source| Field::open(source, member, true)) {
        Err(error) if is_loss(&error) || matches!(error, Error::Decode(DecodeError::NotField)) => {
            return Ok(Vec::from_iter(Some(0..out.len())));
        }
        opened => opened?,
    };
    let (model, kind) = (field.model(), SourceKind::Reader);
    let (element, grid) = (model.header().element, model.block_grid(out.len() as u64)?);
    let mut scratch = memory::zeroed(field.scratch_len(kind) as u64)?;
    let mut reader = TileReader::new(&field, isa, kind, &mut scratch)?;
    let mut is_found: Vec<u8> = memory::zeroed((out.len() / element.size()) as u64)?;
    let ones = vec![1; grid.tile_size().iter().product()];
    for tile in 0..grid.tiles() {
        interrupt::check()?;
        let read = input.with_source(|source| {
            let (tile, values) = reader.read(source, (number, tile))?;
            with_format!(element, T => {
                tile.scatter::<<T as Format>::Stored>(cast_slice(values), cast_slice_mut(out));
            });
            tile.scatter(&ones, &mut is_found);
            Ok::<_, DecodeError>(())
        });
        read.or_else(|error| if is_loss(&error) { Ok(()) } else { Err(error) })?;
    }
    let (mut lost, mut at) = (Vec::new(), 0);
    for run in is_found.chunk_by(u8::eq) {
        let start = at;
        at += run.len() * element.size();
        if run[0] == 0 {
            memory::reserve(&mut lost, 1)?;
            lost.push(start..at);
        }
    }
    Ok(lost)
}
