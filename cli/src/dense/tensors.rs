//! Arrays that were stored without loss, and safetensors files.

use std::io::{self, Write};

use apexz::ReadAt;
use apexz::dense::TensorReader;
use apexz::dense::field::Input;
use apexz::low_level::dense::tensors::{self, Layout, Section};
use apexz::low_level::sequence::quoted;

use crate::args::Get;
use crate::failure::{About, say};
use crate::float::{field, slice};
use crate::input::{Archive, Origin, Original, Storage};
use crate::report::Report;
use crate::{Failure, Result};

/// The bytes that are compared at a time.
const PIECE: u64 = 8 << 20;

/// The array of `archive`, for an `option` that needs one.
fn require<'a>(
    archive: &'a Archive,
    name: &str,
    option: &str,
) -> Result<TensorReader<'a, Storage>> {
    archive.tensor().about(name)?.ok_or_else(|| {
        let advice = if archive.members().len() > 1 { ": choose one with --member" } else { "" };
        Failure::usage(format!("{name} is not one array, which {option} needs{advice}"))
    })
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

/// `verify --original` for a safetensors file: each field keeps its promise, and all else is exact.
/// `archive` is that file, or one tensor of it.
pub(super) fn verify(archive: &Archive, name: &str, original: Original) -> Result<String> {
    let other = original.origin.name.clone();
    let file = original.into_storage()?;
    let layout = Layout::of(&*file).about(&other)?;
    let differs =
        |what: &str| Failure::damage(format!("{name}: {what} differs from that in {other}"));
    let is_same = |stored: u64, original: u64, len: u64| -> Result<bool> {
        for at in (0..len).step_by(PIECE as usize) {
            let [mut ours, mut theirs] = [0; 2].map(|_| vec![0; PIECE.min(len - at) as usize]);
            archive.read_at(&mut ours, stored + at).about(name)?;
            file.read_exact_at(&mut theirs, original + at).about(&other)?;
            if ours != theirs {
                return Ok(false);
            }
        }
        Ok(true)
    };
    // A file stands for its array if that is its only one, and has no name.
    let is_whole = |archive: &Archive| file.size().is_ok_and(|size| size == archive.size());
    let alone = match archive.files() {
        [only] => Some(only.name()).filter(|_| only.shape().is_some() && !is_whole(archive)),
        _ => {
            return Err(Failure::usage(format!(
                "{name} holds several files: choose one with --member"
            )));
        }
    };
    if alone.is_none()
        && (archive.size() != file.size().about(&other)?
            || !is_same(0, 0, layout.header.len() as u64)?)
    {
        return Err(differs("the header"));
    }

    let (mut exact, mut fields, mut most) = (0, 0, 0f64);
    for (tensor, start) in layout.places().filter(|it| alone.is_none_or(|only| only == it.0.name()))
    {
        let what = format!("tensor {}", quoted(tensor.name().as_bytes()));
        let member = archive.member(tensor.name()).ok().filter(|it| it.size() == tensor.size());
        if alone.is_some() && member.is_none() {
            return Err(differs(&what));
        }
        let array = member.as_ref().map(Archive::field).transpose().about(name)?.flatten();
        if let Some((array, promise)) = array.as_ref().and_then(|it| Some((it, it.promise()?))) {
            let values = Section::new(&*file, start..start + tensor.size());
            let input = Input::raw(&values, array.header().element);
            let found = array.compare(input.about(&other)?).about(name)?;
            field::verdict(&found, Some(promise), &format!("{name}: {what}"))?;
            (fields, most) = (fields + 1, most.max(found.max_error));
        } else if is_same(if alone.is_some() { 0 } else { start }, start, tensor.size())? {
            exact += 1;
        } else {
            return Err(differs(&what));
        }
    }
    match (alone, exact + fields) {
        (Some(only), 0) => Err(Failure::usage(format!("{other} has no tensor named '{only}'"))),
        _ if fields == 0 => Ok("ok: every tensor is exact".into()),
        (_, all) => Ok(format!(
            "ok: {fields} of {all} tensors keep their bounds and the rest are exact; the largest error is {most:.3e}"
        )),
    }
}
