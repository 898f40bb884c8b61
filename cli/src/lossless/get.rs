//! `get` on an archive, or on some of its members.

use super::ranges::copy_ranges;
use crate::args::Get;
use crate::args::float::WHOLE;
use crate::dense::tensors;
use crate::failure::About;
use crate::float::is_npy;
use crate::input::{Archive, Stored};
use crate::number::ByteRange;
use crate::output::Output;
use crate::{Failure, Result, sequence};

pub(crate) fn get(stored: &Stored, args: &Get) -> Result<()> {
    let name = &stored.origin.name;
    if let Some(slice) = args.floats.slice() {
        return get_slice(stored, args, slice);
    }
    let (has_bytes, has_regions) = (!args.bytes.is_empty(), args.sequences.is_given());
    if has_bytes == has_regions && (has_bytes || args.members.is_empty()) {
        return Err(Failure::usage("say what to get: either regions, or --bytes OFFSET:LENGTH"));
    }
    let whole = stored.archive(&args.reading.options(&args.run))?;
    let archives = match args.members.as_slice() {
        [] => vec![whole],
        members => members.iter().map(|it| whole.member(it).about(name)).collect::<Result<_>>()?,
    };
    // A tensor has no header of its own, and would not open as the `.npy` file that it is called.
    let is_bare =
        |it: &Archive| it.tensor().is_ok_and(|it| it.is_some_and(|it| it.range().start == 0));
    let wants_npy = args.output.path.as_deref().is_some_and(is_npy);
    if wants_npy && !has_bytes && !has_regions && archives.iter().any(is_bare) {
        return match &archives[..] {
            [archive] => tensors::get(archive, &stored.origin, args, WHOLE),
            _ => Err(Failure::usage("a .npy file holds one array: give one --member")),
        };
    }
    let is_arrays = |it: &Archive| it.members().iter().all(|member| member.shape().is_some());
    if has_regions && archives.iter().all(|it| !it.members().is_empty() && is_arrays(it)) {
        let ways = "use --member NAME, and --slice for a part";
        return Err(Failure::usage(format!("{name} holds arrays, not sequences: {ways}")));
    }
    let mut output = Output::part(&args.output, &stored.origin)?;
    if has_regions || !has_bytes && args.sequences.shapes_records() {
        sequence::get(&archives, name, args, &mut output)?;
        return output.commit();
    }
    for archive in &archives {
        let all = [ByteRange { offset: 0, len: archive.size() }];
        let ranges = if has_bytes { &args.bytes[..] } else { &all };
        copy_ranges(archive, name, ranges, args.run.device, &mut output)?;
    }
    output.commit()
}

fn get_slice(stored: &Stored, args: &Get, slice: &str) -> Result<()> {
    let name = &stored.origin.name;
    let whole = stored.archive(&args.reading.options(&args.run))?;
    let archive = match args.members.as_slice() {
        _ if !args.bytes.is_empty() || args.sequences.is_given() => {
            return Err(Failure::usage(
                "--slice, --npy and --text cannot be used with --bytes or regions",
            ));
        }
        [] => whole,
        [member] => whole.member(member).about(name)?,
        _ => return Err(Failure::usage("--slice, --npy and --text read one member at a time")),
    };
    tensors::get(&archive, &stored.origin, args, slice)
}
