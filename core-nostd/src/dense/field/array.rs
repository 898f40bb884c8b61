//! Reads slices of a field, a tile at a time.

use bytemuck::{cast_slice, cast_slice_mut};

use super::block::TABLES_LEN;
use super::cover::Cover;
use super::float_type::{Format, Value, with_format};
use super::grid::Tile;
use super::member::{Field, Located};
use super::model::Header;
use super::promise::Promise;
use super::tile::TileDecoder;
use crate::array::select::Selection;
use crate::dense::catalog::{Catalog, Part};
use crate::dense::scratch::misalignment;
use crate::error::check_output;
use crate::isa::WithIsa;
use crate::{Error, Isa, Result, Source, SourceKind};

/// An open field. A read fetches, checks and decodes only the tiles that it touches.
///
/// ```
/// use apexz_core::dense::field::Array;
/// use apexz_core::float::Selection;
///
/// # let flash: &[u8] = include_bytes!("../../../tests/fixtures/field_f32.apz");
/// let array = Array::open(flash)?;
/// let shape = array.header().shape;
/// assert_eq!(shape.dims(), [12, 20, 30]);
///
/// let (mut profile, mut scratch) = ([0f32; 12], vec![0; array.scratch_len()]);
/// array.read_selection(&Selection::parse(&shape, ":,5,7")?, &mut profile, &mut scratch)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Array<'a> {
    source: Source<'a>,
    field: Field,
    isa: Isa,
}

impl<'a> Array<'a> {
    /// Opens an `.apz` file whose original is one field, and not empty.
    pub fn open(source: impl Into<Source<'a>>) -> Result<Self> {
        let source = source.into();
        Self::of(source, Catalog::open(source, true)?.only.ok_or(Error::NotField)?)
    }

    /// Opens the member with this name, if there is one.
    pub fn open_member(source: impl Into<Source<'a>>, name: &str) -> Result<Option<Self>> {
        let source = source.into();
        let found = Catalog::open(source, true)?.find(source, name)?;
        found.map(|(part, _)| Self::of(source, part)).transpose()
    }

    fn of(source: Source<'a>, part: Part) -> Result<Self> {
        Ok(Self { source, field: Field::open(source, &part.stored, true)?, isa: Isa::best() })
    }

    /// The type and the shape.
    pub fn header(&self) -> &Header {
        self.field.model().header()
    }

    /// What the encoder guaranteed.
    pub fn promise(&self) -> Promise {
        self.field.model().promise()
    }

    /// The bytes of scratch that a read needs. They grow with the tile, and not with the array.
    pub fn scratch_len(&self) -> usize {
        self.field.scratch_len(self.source.kind())
    }

    /// Fills `out` with the selected values, in C order.
    pub fn read_selection<V: Value>(
        &self,
        selection: &Selection,
        out: &mut [V],
        scratch: &mut [u8],
    ) -> Result<()> {
        check_request::<V>(self.header(), selection, out.len())?;
        self.read_bytes(selection, cast_slice_mut(out), scratch)?;
        to_native(out);
        Ok(())
    }

    fn read_bytes(&self, selection: &Selection, out: &mut [u8], scratch: &mut [u8]) -> Result<()> {
        if out.is_empty() {
            return Ok(());
        }
        let cover = Cover::new(self.field.model().grid(), selection);
        let mut reader = TileReader::new(&self.field, self.isa, self.source.kind(), scratch)?;
        cover.tiles(self.field.block_rows()).try_for_each(|place| {
            let (tile, values) = reader.read(self.source, place)?;
            self.field.scatter(&cover, (place.0, &tile), values, out);
            Ok(())
        })
    }
}

impl WithIsa for Array<'_> {
    fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }
}

/// Refuses a selection of another array, or an output of another type or length.
pub fn check_request<V: Value>(header: &Header, selection: &Selection, len: usize) -> Result<()> {
    if selection.parent != header.shape {
        return Err(Error::OtherShape);
    } else if size_of::<V>() != header.element.size() {
        return Err(Error::ElementType);
    }
    check_output(selection.shape().len(), len)
}

/// Turns little-endian values into this machine's, or back.
pub fn to_native<V: Value>(values: &mut [V]) {
    if cfg!(target_endian = "big") {
        cast_slice_mut::<_, u8>(values).chunks_mut(size_of::<V>()).for_each(<[u8]>::reverse);
    }
}

impl Field {
    /// The scratch of a [`TileReader`].
    pub fn scratch_len(&self, source: SourceKind) -> usize {
        let stored = if source == SourceKind::Reader { self.model().max_tile_len() } else { 0 };
        64 + TABLES_LEN + self.model().work_len() + stored
    }

    /// Copies what `cover` selects of the `values` of a tile of this block to `out`.
    pub fn scatter(
        &self,
        cover: &Cover,
        (block, tile): (u64, &Tile),
        values: &[u8],
        out: &mut [u8],
    ) {
        with_format!(self.model().header().element, T => cover.scatter::<<T as Format>::Stored>(
            tile,
            block * self.block_rows(),
            cast_slice(values),
            cast_slice_mut(out),
        ));
    }
}

/// Fetches and decodes the tiles of a field.
pub struct TileReader<'a> {
    field: &'a Field,
    decoder: TileDecoder<'a>,
    last: Option<Located>,
    stored: &'a mut [u8],
}

impl<'a> TileReader<'a> {
    /// Builds the tables in `scratch`.
    pub fn new(
        field: &'a Field,
        isa: Isa,
        source: SourceKind,
        scratch: &'a mut [u8],
    ) -> Result<Self> {
        let (needed, given) = (field.scratch_len(source) as u64, scratch.len() as u64);
        if given < needed {
            return Err(Error::ScratchSize { needed, given });
        }
        let (model, skip) = (field.model(), misalignment(scratch));
        let (slots, rest) = scratch[skip..].split_at_mut(TABLES_LEN);
        let (work, stored) = rest.split_at_mut(model.work_len());
        model.build_tables(slots);
        Ok(Self { field, decoder: TileDecoder::new(isa, model, slots, work), last: None, stored })
    }

    /// The box and the little-endian values of the tile with this block and number.
    pub fn read<'b>(
        &'b mut self,
        source: Source<'b>,
        place: (u64, u64),
    ) -> Result<(Tile, &'b [u8])> {
        let (tile, body) =
            self.field.fetch((source, self.decoder.isa), place, &mut self.last, self.stored)?;
        Ok((tile, self.decoder.decode(tile.size, body)?))
    }
}
