//! `get` on an archive, or on some of its members.

use super::ranges::copy_ranges;
use crate::args::Get;
use crate::dense::tensors;
use crate::failure::About;
use crate::float::is_npy;
use crate::input::Stored;
use crate::number::ByteRange;
use crate::output::Output;
use crate::{Failure, Result, sequence};

pub(crate) fn get(stored: &Stored, args: &Get) -> Result<()> {
    let name = &stored.origin.name;
    if let Some(slice) = &args.floats.slice {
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
    if let ([archive], false) = (&archives[..], has_bytes || has_regions)
        && args.output.path.as_deref().is_some_and(is_npy)
        && archive.tensor().is_ok_and(|it| it.is_some_and(|it| it.range().start == 0))
    {
        return tensors::get(archive, &stored.origin, args, "...");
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
            return Err(Failure::usage("--slice cannot be used with --bytes or regions"));
        }
        [] => whole,
        [member] => whole.member(member).about(name)?,
        _ => return Err(Failure::usage("--slice reads one member at a time")),
    };
    tensors::get(&archive, &stored.origin, args, slice)
}
