//! Arrays that were stored without loss.

use std::io::{self, Write};

use apexz::dense::TensorReader;
use apexz::low_level::dense::{Kind, tensors};
use apexz::low_level::lossless::{ArchiveExt, Framing};

use crate::args::Get;
use crate::failure::{About, say};
use crate::float::{field, slice};
use crate::input::{Archive, Origin, Storage};
use crate::report::Report;
use crate::{Failure, Result};

/// The array of `archive`, for an `option` that needs one.
fn require<'a>(
    archive: &'a Archive,
    name: &str,
    option: &str,
) -> Result<TensorReader<'a, Storage>> {
    archive.tensor().about(name)?.ok_or_else(|| {
        let advice = if archive.members().len() > 1 { ": choose one with --member" } else { "" };
        Failure::usage(format!("{name} is not one array of numbers, which {option} needs{advice}"))
    })
}

/// Whether any of its values were stored within a bound.
pub(super) fn has_field(archive: &Archive) -> bool {
    matches!(archive.framing(), Framing::Dense(it) if it.kinds() & Kind::Field.bit() != 0)
}

/// `get --slice`.
pub(crate) fn get(archive: &Archive, origin: &Origin, args: &Get, text: &str) -> Result<()> {
    if archive.field().about(&origin.name)?.is_some() {
        return field::get(archive, origin, args, text);
    }
    let tensor = require(archive, &origin.name, "--slice")?;
    if args.run.device.open(false)?.is_some() && !args.output.quiet {
        say("apexz: slices are decoded on the CPU, which needs only the blocks that they touch");
    }
    let (stored, len) = (tensor.element_type(), tensor.element_len());
    let element_type = stored.strip_suffix("_BE").unwrap_or(stored);
    let number_len = if element_type.starts_with('C') { len / 2 } else { len };
    slice::write(((element_type, len), tensor.shape()), text, origin, args, |part, out| {
        let mut swapped = Swapped { out, number_len };
        let out = if element_type == stored { swapped.out } else { &mut swapped };
        Ok(tensor.write_selection(part, out)?)
    })
}

/// Reverses the bytes of each number. Writes must hold whole ones.
struct Swapped<'a> {
    out: &'a mut dyn Write,
    number_len: usize,
}

impl Write for Swapped<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut piece = bytes[..bytes.len().min(1 << 16)].to_vec();
        piece.chunks_exact_mut(self.number_len).for_each(<[u8]>::reverse);
        self.out.write_all(&piece).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// What makes a `.npy` file of the original of `archive`, which is no field. It is an error if that
/// `is_required` and cannot be.
pub(super) fn npy_header(archive: &Archive, name: &str, is_required: bool) -> Result<Vec<u8>> {
    let mut magic = [0; 6];
    let is_bare = matches!(archive.files(), [file] if file.shape().is_some());
    if !is_required && !is_bare || archive.read_at(&mut magic, 0).is_ok() && magic == *b"\x93NUMPY"
    {
        return Ok(Vec::new());
    }
    match require(archive, name, "--npy")? {
        tensor if tensor.range() == (0..archive.size()) => {
            tensors::npy_header(tensor.element_type(), tensor.shape()).about(name)
        }
        _ => Err(Failure::usage(format!("{name} has more than an array: choose it with --member"))),
    }
}

/// Adds what `info` says of an array.
pub(crate) fn describe(report: Report, tensor: &TensorReader<'_, Storage>) -> Report {
    crate::float::describe_array(report, tensor.element_type().to_lowercase(), tensor.shape())
}
