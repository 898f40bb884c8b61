//! Codes one chunk (`spec/hdf5.md`, section 2).

use std::borrow::Cow;

use apexz::dense::field::{self, Bound, FloatType, Input};
use apexz::lossless::{self, Archive, Profile};
use apexz::low_level::float::with_element;
use apexz::{ReadOptions, Result, float};

use crate::parameters::{Floats, Layout, Settings, invalid};

/// HDF5 codes one chunk at a time, so a large one takes all cores.
fn threads(len: usize) -> usize {
    if len < 1 << 20 { 1 } else { 0 }
}

/// The file that stands for `chunk`.
pub(crate) fn encode(words: &[u32], chunk: &[u8]) -> Result<Vec<u8>> {
    let (settings, layout) = (Settings::parse(words)?, Layout::parse(words)?);
    layout.check_len(chunk.len() as u64)?;
    let threads = threads(chunk.len());
    let (Some((format, bound)), Some(floats)) = (settings.lossy, layout.floats) else {
        let options = lossless::Options::new().profile(Profile::Dense).sequence_index(false);
        let options = settings.level.into_iter().fold(options, lossless::Options::level);
        return lossless::compress(chunk, &options.threads(threads));
    };
    let options = field::Options::new(Bound::Absolute(bound)).threads(threads);
    let options = settings.level.into_iter().fold(options, field::Options::level);
    let options = settings.fill.into_iter().fold(options, |all, fill| all.fill(fill.value));

    let (size, mut values) = (floats.element.size(), Cow::from(chunk));
    if floats.is_shuffled {
        values = transposed(chunk, size).into();
    }
    if floats.is_big_endian {
        swap_bytes(values.to_mut(), size);
    }
    let values = &*values;
    field::compress_chunk(
        Input::raw(&values, floats.element)?.dims(&layout.dims)?,
        &options,
        format,
    )
}

/// The chunk that `file` stands for, in what `allocate` gives: zeros, aligned for any value.
pub(crate) fn decode<B: AsMut<[u8]>>(
    words: &[u32],
    file: &[u8],
    allocate: impl FnOnce(usize) -> Result<B>,
) -> Result<B> {
    let layout = Layout::parse(words)?;
    let options = ReadOptions::new().threads(threads(4 * file.len()));
    if let (Some(floats), true) = (layout.floats, file.starts_with(b"FSZ")) {
        let array = float::Array::with_options(file, &options)?;
        let (element, count) = (array.header().element, array.header().shape.len());
        if array.promise().is_none() || floats.element != element.into() {
            return invalid(format!("the chunk is not a checked file of {}", floats.element));
        }
        layout.check_len(count.saturating_mul(element.size() as u64))?;
        let mut chunk = allocate(array.checked_len(count)? * element.size())?;
        let out = chunk.as_mut();
        with_element!(element, F => array.read::<F>(0, bytemuck::cast_slice_mut(out)))?;
        restore(out, floats);
        return Ok(chunk);
    }

    let archive = Archive::with_options(file, &options)?;
    if !archive.is_verified() {
        return invalid("the chunk has no checksums");
    }
    layout.check_len(archive.size())?;
    let mut chunk = allocate(archive.checked_size()?)?;
    let out = chunk.as_mut();
    let Some(floats) = layout.floats else {
        return archive.decompress_into(out).map(|()| chunk);
    };
    let Some(array) = archive.field()?.filter(|it| it.header().element == floats.element) else {
        return invalid(format!("the chunk is not a field of {}", floats.element));
    };
    match floats.element {
        FloatType::F16 | FloatType::Bf16 => array.read_all::<u16>(bytemuck::cast_slice_mut(out)),
        FloatType::F32 => array.read_all::<f32>(bytemuck::cast_slice_mut(out)),
        FloatType::F64 => array.read_all::<f64>(bytemuck::cast_slice_mut(out)),
    }?;
    restore(out, floats);
    Ok(chunk)
}

/// Makes this machine's `values` what the filter was handed.
fn restore(values: &mut [u8], floats: Floats) {
    let size = floats.element.size();
    if floats.is_big_endian != cfg!(target_endian = "big") {
        swap_bytes(values, size);
    }
    if floats.is_shuffled {
        let planes = transposed(values, values.len() / size);
        values.copy_from_slice(&planes);
    }
}

fn swap_bytes(values: &mut [u8], size: usize) {
    values.chunks_exact_mut(size).for_each(<[u8]>::reverse);
}

/// The columns of a matrix of bytes with so many `rows`.
fn transposed(matrix: &[u8], rows: usize) -> Vec<u8> {
    let (mut out, columns) = (vec![0; matrix.len()], matrix.len() / rows);
    for (row, bytes) in matrix.chunks_exact(columns).enumerate() {
        out[row..].iter_mut().step_by(rows).zip(bytes).for_each(|(to, &byte)| *to = byte);
    }
    out
}
