//! Slices of the fields in `.apz` archives.
//!
//! A tile spans many rows, so a slice cannot be given a few rows at a time without decoding tiles again
//! and again. It is instead filled by a [`Job`], a few tiles in each call.

use apexz::dense::field::{Array, Bound, FloatType};
use apexz::low_level::dense::stored_field;
use apexz::low_level::lossless::ArchiveExt;
use apexz::low_level::{Isa, ReadOptionsExt, memory};
use apexz::{DecodeError, Result};
use apexz_core::SourceKind;
use apexz_core::low_level::dense::field::{Cover, Field, TileReader};

use crate::host::{File, Reply};
use crate::lossless::Archive;
use crate::selection::{self, next_part};
use crate::status::{Status, handle, status};

/// The most bytes that one job fills. A module's memory never shrinks.
const JOB_LEN: u64 = 64 << 20;
/// The tiles that are fetched side by side, and then decoded in one call.
const STEP_TILES: usize = 64;

fn array(archive: &Archive) -> Result<Array<'_, File>> {
    Ok(archive.field()?.ok_or(DecodeError::NotField)?)
}

/// Replies as `open` does for an `.fsz` array, less the open file. If the archive is not one field,
/// the reply is empty.
#[unsafe(no_mangle)]
extern "C" fn field(archive: &Archive) -> Status {
    status(|| {
        let Some(array) = archive.field()? else { return Ok(Reply) };
        let promise = array.promise();
        let pointwise = match promise.map(|it| it.bound) {
            Some(Bound::Pointwise(share)) => share,
            _ => f64::NAN,
        };
        Ok(Reply
            .text("float")
            .text(array.header().element.to_string())
            .count(archive.is_verified())
            .number(promise.map_or(0.0, |it| it.max_error.unwrap_or(f64::INFINITY)))
            .number(promise.and_then(|it| it.fill).unwrap_or(f64::NAN))
            .number(pointwise)
            .counts(array.header().shape.dims()))
    })
}

/// As `select` for an `.fsz` array.
#[unsafe(no_mangle)]
extern "C" fn field_select(archive: &Archive, is_read: bool) -> Status {
    status(|| {
        let header = *array(archive)?.header();
        let selection = selection::parse(&header.shape)?;
        if is_read {
            let width = header.element.size().max(size_of::<f32>());
            archive.checked_len(selection.shape().len().saturating_mul(width as u64))?;
        }
        Ok(selection::reply(&selection))
    })
}

/// A part of a slice that is being filled.
struct Job {
    field: Field,
    cover: Cover,
    /// The block and the number of each tile that the part touches.
    tiles: Vec<(u64, u64)>,
    /// How many of those are in `values`.
    done: usize,
    /// Little-endian, as JavaScript's arrays are wherever WebAssembly runs.
    values: Vec<u8>,
    scratch: Vec<u8>,
}

/// Replies with a job for the values of the selection that follow the first `done`, and their count.
#[unsafe(no_mangle)]
extern "C" fn field_start(archive: &Archive, done: f64) -> Status {
    status(|| {
        let array = array(archive)?;
        let field = stored_field(&array).ok_or(DecodeError::NotField)?.clone();
        let width = array.header().element.size() as u64;
        let selection = selection::parse(&array.header().shape)?;
        let part = next_part(selection, done as u64, JOB_LEN / width);
        let (cover, mut tiles) = (Cover::new(field.model().grid(), &part), Vec::new());
        cover.tiles(field.block_rows()).try_for_each(|tile| memory::extend(&mut tiles, &[tile]))?;
        let (count, scratch_len) = (part.shape().len(), field.scratch_len(SourceKind::Reader));
        archive.options().check_memory(scratch_len as u64)?;
        let (values, scratch) = (memory::zeroed(count * width)?, memory::zeroed(scratch_len as _)?);
        Ok(Reply.count(handle(Job { field, cover, tiles, done: 0, values, scratch })).count(count))
    })
}

/// Decodes some more tiles, and replies with the share that is done. At 1 it replies with the values too.
#[unsafe(no_mangle)]
extern "C" fn field_step(archive: &Archive, job: &mut Job) -> Status {
    status(|| {
        let Job { field, cover, tiles, done, values, scratch } = job;
        let step = &tiles[*done..tiles.len().min(*done + STEP_TILES)];
        ask_for(archive, field, step, scratch)?;
        let mut reader = TileReader::new(field, Isa::best(), SourceKind::Reader, scratch)?;
        for &place in step {
            archive.with_source(|source| {
                let (tile, decoded) = reader.read(source, place)?;
                field.scatter(cover, (place.0, &tile), decoded, values);
                Ok::<_, DecodeError>(())
            })?;
        }
        *done += step.len();
        if *done == tiles.len() {
            reply_values(field.model().header().element, values);
        }
        Ok(Reply.number(*done as f64 / tiles.len() as f64))
    })
}

#[unsafe(no_mangle)]
extern "C" fn field_end(_job: Box<Job>) {}

/// Tries to fetch every one of `tiles`, even after a miss, so that JavaScript learns of all that they
/// lack at once.
fn ask_for(archive: &Archive, field: &Field, tiles: &[(u64, u64)], buf: &mut [u8]) -> Result<()> {
    let (mut last, mut outcome) = (None, Ok(()));
    for &place in tiles {
        outcome = outcome.and(archive.with_source(|source| {
            field.fetch((source, Isa::best()), place, &mut last, buf).map(drop)
        }));
    }
    outcome
}

/// JavaScript has no arrays for the types of 16 bits, so they become `f32`, which holds them exactly.
fn reply_values(element: FloatType, values: &[u8]) {
    if element.size() >= size_of::<f32>() {
        Reply.bytes(values);
        return;
    }
    let mut wide = [0f32; 4096];
    for narrow in values.chunks(wide.len() * element.size()) {
        let wide = &mut wide[..narrow.len() / element.size()];
        for (wide, narrow) in wide.iter_mut().zip(narrow.chunks(element.size())) {
            *wide = element.read_le(narrow) as f32;
        }
        Reply.bytes(bytemuck::cast_slice(wide));
    }
}
