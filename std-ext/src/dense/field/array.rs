//! The array that an open archive holds.

use std::borrow::Cow;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

use apexz_core::SourceKind;
use apexz_core::dense::field::{FloatType, Header, Promise, Value};
use apexz_core::float::{Selection, Shape};

use apexz_core::low_level::dense::field::{
    Cover, Field, Format, TileReader, check_request, header, to_native, with_format,
};
use apexz_core::low_level::float::SelectionExt;
use bytemuck::cast_slice_mut;

use super::compare::{Comparer, Comparison};
use super::input::{Input, swap_bytes};
use super::options::Model;
use super::tiling::Tiling;
use crate::archive::{Archive, ArchiveExt, Framing};
use crate::dense::tensors::number::npy_header;
use crate::float::view::write_in_parts;
use crate::io::read_at::with_source;
use crate::io::read_options::ReadOptionsExt;
use crate::io::remote::in_rounds;
use crate::{DecodeError, Error, ReadAt, Result, Salvage, interrupt, memory, threads};

/// The most bytes of a selection that are held at a time. Tiles are cheaper to read whole, so this is
/// two of the largest blocks.
const SELECTED_IN_MEMORY: u64 = 128 << 20;
/// A thread is started for no fewer tiles.
const THREAD_TILES: u64 = 8;

/// A field in an open archive, from [`Archive::field`]. Any number of threads can read from it at once.
///
/// A read fetches, checks and decodes only the tiles that it touches.
#[derive(Debug)]
pub struct Array<'a, R> {
    archive: &'a Archive<R>,
    contents: Cow<'a, Contents>,
}

/// What opening an array finds.
#[derive(Clone, Debug)]
pub(super) struct Contents {
    header: Header,
    /// An empty array has none.
    field: Option<Field>,
}

impl<R: ReadAt> Archive<R> {
    /// The original as an array, if it is one [field](crate::dense::field).
    ///
    /// In an archive of several, open the [member](Self::member) first.
    pub fn field(&self) -> Result<Option<Array<'_, R>>> {
        Ok(Contents::of(self)?
            .map(|contents| Array { archive: self, contents: Cow::Owned(contents) }))
    }
}

impl Contents {
    pub(super) fn of(archive: &Archive<impl ReadAt>) -> Result<Option<Self>> {
        let Framing::Dense(catalog) = archive.framing() else { return Ok(None) };
        let (header, field) = match (catalog.parts(), catalog.lone_empty()) {
            ([part], _) if part.has_field() || catalog.listed_field(part).is_some() => {
                // A salvage has checked every record that it lists, and moves their offsets.
                let (member, verifies) = match catalog.listed_field(part) {
                    Some(listed) if !part.has_field() => (listed, true),
                    _ => (&part.stored, archive.options().verify && !archive.options().salvage),
                };
                match archive.with_source(|source| Field::open(source, member, verifies)) {
                    Err(Error::Decode(DecodeError::NotField)) => (None, None),
                    field => field.map(|it| (Some(*it.model().header()), Some(it)))?,
                }
            }
            ([], Some(member)) => {
                let element = member.element_type().and_then(FloatType::from_name);
                let shape = member.shape().and_then(Shape::new).filter(Shape::is_empty);
                (element.zip(shape).map(|(element, shape)| header(element, shape, false)), None)
            }
            _ => (None, None),
        };
        Ok(header.map(|header| Self { header, field }))
    }
}

/// Decompresses a whole field into a new vector, in the order in which its values are stored.
pub fn decompress<V: Value>(file: &[u8]) -> Result<Vec<V>> {
    Archive::new(file)?.field()?.ok_or(DecodeError::NotField)?.to_vec()
}

impl<'a, R: ReadAt> Array<'a, R> {
    pub(super) fn new(archive: &'a Archive<R>, contents: &'a Contents) -> Self {
        Self { archive, contents: Cow::Borrowed(contents) }
    }

    /// The type and the shape.
    pub fn header(&self) -> &Header {
        &self.contents.header
    }

    /// What the encoder guaranteed, unless the array is empty.
    pub fn promise(&self) -> Option<Promise> {
        self.contents.field.as_ref().map(|field| field.model().promise())
    }

    /// What was learned from the array, unless that is empty. It can [serve](super::Options::model)
    /// for others.
    pub fn model(&self) -> Option<Model> {
        let model = self.contents.field.as_ref()?.model();
        let dims = self.stored_shape().dims().to_vec();
        let tiling = Tiling { extents: model.grid().extents().collect(), dims };
        Some(Model(Arc::new((tiling, model.coding().clone()))))
    }

    /// Fills `out` with the selected values, in C order.
    pub fn read_selection<V: Value>(&self, selection: &Selection, out: &mut [V]) -> Result<()> {
        check_request::<V>(&self.contents.header, selection, out.len())?;
        self.read_bytes(selection, cast_slice_mut(out)).map(|()| to_native(out))
    }

    /// Fills `out` with all the values, in the order in which they are stored.
    pub fn read_all<V: Value>(&self, out: &mut [V]) -> Result<()> {
        check_request::<V>(&self.contents.header, &whole(&self.contents.header.shape), out.len())?;
        let (blocks, bytes) = (
            self.contents.field.as_ref().map_or(0, |it| it.member().blocks()),
            cast_slice_mut(out),
        );
        // Threads that have a block each need not take turns at the output.
        if blocks >= 4 * self.archive.options().threads_for(u64::MAX) as u64 {
            self.archive.decompress_into(bytes)?;
        } else {
            self.read_bytes(&whole(&self.stored_shape()), bytes)?;
        }
        to_native(out);
        Ok(())
    }

    /// All the values, in the order in which they are stored.
    pub fn to_vec<V: Value>(&self) -> Result<Vec<V>> {
        let mut values = memory::zeroed(
            (self.archive.checked_size()? / self.contents.header.element.size()) as u64,
        )?;
        self.read_all(&mut values).map(|()| values)
    }

    /// Writes a `.npy` file with the shape, axis order and byte order of the original.
    ///
    /// For the values alone, use [`Archive::decompress_to`]. NumPy has no `bf16`.
    pub fn write_npy(&self, mut out: impl Write + Send) -> Result<()> {
        let Header { element, shape, big_endian, .. } = self.contents.header;
        let element_type = format!("{}{}", element.label(), if big_endian { "_BE" } else { "" });
        out.write_all(&npy_header(&element_type, &shape)?).map_err(Error::Write)?;
        let mut swapped = Vec::new();
        self.archive.decompress_to(Pieces(|bytes: &[u8]| {
            if !big_endian {
                return out.write_all(bytes);
            }
            bytes.clone_into(&mut swapped);
            swap_bytes(element, &mut swapped);
            out.write_all(&swapped)
        }))?;
        out.flush().map_err(Error::Write)
    }

    /// Writes all the values that can be read, with NaN for each tile that is lost: as a
    /// little-endian `.npy` file if `as_npy`, and else raw. See [`Archive::salvage_to`].
    pub fn salvage_to(&self, mut out: impl Write + Send, as_npy: bool) -> Result<Salvage> {
        let Header { element, shape, .. } = self.contents.header;
        if as_npy {
            out.write_all(&npy_header(element.label(), &shape)?).map_err(Error::Write)?;
        }
        self.archive.salvage_to(out)
    }

    /// Writes the selected values as little-endian bytes, in C order and in bounded memory.
    pub fn write_selection(&self, selection: &Selection, mut out: impl Write) -> Result<()> {
        if *selection.parent() != self.contents.header.shape {
            return Err(DecodeError::OtherShape.into());
        }
        let read = |part: &Selection, out: &mut [u8]| self.read_bytes(part, out);
        with_format!(self.contents.header.element, T => {
            write_in_parts::<<T as Format>::Stored>(selection, SELECTED_IN_MEMORY, &read, &mut out)
        })
    }

    /// Holds every value against `original`, which has the same type and is stored in the same order.
    pub fn compare<'b>(&self, original: impl Into<Input<'b>>) -> Result<Comparison> {
        let mut comparer = Comparer::new(&self.contents.header, self.promise(), original.into())?;
        let mut failure = None;
        let result = self.archive.decompress_to(Pieces(|bytes: &[u8]| {
            failure = comparer.push(bytes).err();
            if failure.is_some() { Err(std::io::ErrorKind::Other.into()) } else { Ok(()) }
        }));
        failure.map_or(result, Err).map(|()| comparer.finish())
    }

    fn stored_shape(&self) -> Shape {
        let shape = self.contents.header.shape;
        if shape.is_fortran_order() { shape.transposed() } else { shape }
    }

    pub(in crate::dense) fn read_bytes(&self, selection: &Selection, out: &mut [u8]) -> Result<()> {
        match &self.contents.field {
            Some(field) if !out.is_empty() => read(self.archive, field, selection, out),
            _ => Ok(()),
        }
    }
}

/// The stored field behind `array`, for a reader that fetches its tiles itself. An empty one has none.
pub fn stored_field<'a, R>(array: &'a Array<'_, R>) -> Option<&'a Field> {
    array.contents.field.as_ref()
}

fn whole(shape: &Shape) -> Selection {
    Selection::new(shape, &[]).expect("no index can be wrong")
}

/// Fills `out`, which is not empty, with little-endian values.
fn read(
    archive: &(impl ArchiveExt + Sync),
    field: &Field,
    selection: &Selection,
    out: &mut [u8],
) -> Result<()> {
    let (cover, options) = (Cover::new(field.model().grid(), selection), archive.options());
    let kind =
        if archive.input().as_bytes().is_some() { SourceKind::Slice } else { SourceKind::Reader };
    let (tiles, scratch_len) = (cover.tiles(field.block_rows()), field.scratch_len(kind) as u64);
    options.check_memory(scratch_len)?;
    if let Some(remote) = archive.input().as_remote() {
        let mut scratch = memory::zeroed(scratch_len)?;
        let mut reader = TileReader::new(field, options.isa, kind, &mut scratch)?;
        let size = remote.size().map_err(Error::Read)?;
        return in_rounds(remote, field.model().max_tile_len() as u64, tiles, |input, place| {
            with_source(input, size, |source| {
                let (tile, values) = reader.read(source, *place)?;
                field.scatter(&cover, (place.0, &tile), values, out);
                Ok::<_, DecodeError>(())
            })
        });
    }
    let affordable = options.memory_limit.map_or(u64::MAX, |limit| limit / scratch_len);
    let threads = options
        .threads_for(affordable.min(tiles.clone().take(1 << 12).count() as u64 / THREAD_TILES));
    let (tiles, out) = (Mutex::new(Some(tiles)), Mutex::new(out));
    let next = || tiles.lock().unwrap_or_else(PoisonError::into_inner).as_mut()?.next();
    let work = || {
        let mut scratch = memory::zeroed(scratch_len)?;
        let mut reader = TileReader::new(field, options.isa, kind, &mut scratch)?;
        while let Some(place) = next() {
            interrupt::check()?;
            archive.with_source(|source| {
                let (tile, values) = reader.read(source, place)?;
                field.scatter(
                    &cover,
                    (place.0, &tile),
                    values,
                    &mut out.lock().unwrap_or_else(PoisonError::into_inner),
                );
                Ok::<_, DecodeError>(())
            })?;
        }
        Ok(())
    };
    threads::for_each(
        threads,
        0..threads,
        || (),
        |(), _| {
            work().inspect_err(|_| *tiles.lock().unwrap_or_else(PoisonError::into_inner) = None)
        },
    )
}

/// An output that shows each write to a function. An archive writes whole blocks, and so whole values.
struct Pieces<F>(F);

impl<F: FnMut(&[u8]) -> std::io::Result<()>> Write for Pieces<F> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
