//! The commands on arrays of floats.

mod bench;
mod device;
pub(crate) mod field;
mod field_gpu;
pub mod fsz;
mod inspect;
mod original;
pub(crate) mod slice;
mod text;
mod warnings;

use std::io::Write;
use std::path::Path;

use apexz::dense::field::FloatType;
use apexz::float::{Element, Shape};
use apexz::low_level::check_range;
use apexz::low_level::float::{bytes_of, with_element};
pub(crate) use bench::bench;
pub(crate) use inspect::{describe_array, info, verify};

use self::device::Device;
pub(crate) use self::original::is_npy;
use self::original::{Metered, Original};
use crate::args::{Compress, Decompress, Get};
use crate::failure::{About, say, warn};
use crate::input::{Array, Origin, Stored};
use crate::number::ByteRange;
use crate::output::Output;
use crate::{Failure, Result, damage, progress};

pub(crate) fn compress(args: &Compress) -> Result<()> {
    let options = args.codec.float.options(!args.codec.no_trailer, args.run.threads)?;
    let device = Device::choose(args.run.device)?;
    let original = crate::input::Original::open(args.input(), args.codec.gunzip)?;
    let mut output = Output::compressed(&args.output, &original.origin, args.codec.gunzip, "fsz")?;
    let original = Original::new(original, args.codec.gunzip, &args.codec.float)?;
    let name = &original.name;

    let total = original.size()? * args.codec.float.passes();
    let file =
        Metered { file: &original.file, bar: progress::bar(Some(total), &args.output, &output) };
    let input = original.input(&file, &args.codec.float)?;
    let summary = output
        .write_at_offsets(|file| device.compress_to_file(input, &options, file))
        .unwrap_or_else(|| device.compress_to_writer(input, &options, &mut output))
        .about(name)?;
    warn(name, warnings::after_compress(&args.codec.float, &original, &input, &options, &summary)?);
    output.commit()
}

pub(crate) fn decompress(stored: &Stored, args: &Decompress) -> Result<()> {
    let (origin, name) = (&stored.origin, &stored.origin.name);
    if args.member.is_some() {
        return Err(Failure::usage(format!("{name} holds an array of floats, not members")));
    }
    let options = args.reading.options(&args.run).salvage(args.salvage);
    let array = damage::reworded(args.salvage, stored.array(&options))?;
    let device = Device::choose(args.run.device)?;
    let mut output = Output::decompressed(&args.output, origin)?;
    let as_npy = wants_npy(args, origin);

    let header = array.header();
    hint_at_order(&header.shape, args, origin);
    let size = header.shape.len() * header.element.size() as u64;
    let writer = progress::bar(Some(size), &args.output, &output).wrap_write(&mut output);
    if args.salvage {
        let salvage = damage::reworded(true, array.salvage_to(writer, as_npy).about(name))?;
        output.commit()?;
        return damage::salvage_verdict(&salvage, name, size, "NaN");
    }
    device.write(&array, as_npy, writer).about(name)?;
    output.commit()
}

/// Whether an array is to be restored as a `.npy` file.
pub(crate) fn wants_npy(args: &Decompress, origin: &Origin) -> bool {
    // Where the output has no name of its own, `field.npy.fsz` says what it held.
    let held = origin.path.as_ref().map(|path| path.with_extension(""));
    let path = args.output.path.as_ref().filter(|path| *path != Path::new("-")).or(held.as_ref());
    args.floats.npy || path.is_some_and(|path| is_npy(path))
}

/// Tells whoever gets raw values if they are not in C order.
pub(crate) fn hint_at_order(shape: &Shape, args: &Decompress, origin: &Origin) {
    if shape.is_fortran_order() && !wants_npy(args, origin) && !args.output.quiet {
        warn(&origin.name, ["the values are in Fortran order; --npy keeps the shape"]);
    }
}

pub(crate) fn get(stored: &Stored, args: &Get) -> Result<()> {
    let name = &stored.origin.name;
    let wants_other = args.sequences.is_given() || !args.members.is_empty();
    if wants_other || args.bytes.is_empty() == args.floats.slice().is_none() {
        let ways = "either --slice 10:20,:,5 or --bytes OFFSET:LENGTH";
        return Err(Failure::usage(format!("{name} holds an array of floats: use {ways}")));
    }
    let device = Device::choose(args.run.device)?;
    let array = stored.array(&args.reading.options(&args.run))?;
    let element = array.header().element;
    let Some(slice) = args.floats.slice() else {
        let mut output = Output::part(&args.output, &stored.origin)?;
        with_element!(element, F => copy_bytes::<F>(&device, &array, &args.bytes, &mut output))
            .about(name)?;
        return output.commit();
    };

    if matches!(device, Device::Gpu(..)) && !args.output.quiet {
        say("apexz: slices are decoded on the CPU, which needs only the tiles that they touch");
    }
    let array_of = ((FloatType::from(element).label(), element.size()), &array.header().shape);
    slice::write(array_of, slice, &stored.origin, args, |part, out| {
        Ok(array.write_selection(part, out)?)
    })
}

/// Writes ranges of the raw little-endian array back to back, in bounded memory.
fn copy_bytes<F: Element>(
    device: &Device,
    array: &Array,
    ranges: &[ByteRange],
    out: &mut Output,
) -> apexz_gpu::Result<()> {
    const PIECE: u64 = 8 << 20;
    let each = size_of::<F>() as u64;
    let size = array.header().shape.len() * each;
    ranges.iter().try_for_each(|range| check_range(range.offset, range.len, size))?;
    let mut values = Vec::new();
    for ByteRange { offset: start, len } in ranges.iter().flat_map(|range| range.pieces(PIECE)) {
        let end = start + len;
        values.resize((end.div_ceil(each) - start / each) as usize, F::ZERO);
        device.read(array, start / each, &mut values)?;
        let bytes = &bytes_of(&mut values, false)[(start % each) as usize..];
        out.write_all(&bytes[..len as usize]).map_err(apexz::Error::Write)?;
    }
    Ok(())
}
