//! `get --bytes` on an archive.

use std::io::Write;

use apexz::low_level::check_range;

use super::gpu;
use crate::device::Choice;
use crate::failure::About;
use crate::input::Archive;
use crate::number::ByteRange;
use crate::output::Output;
use crate::{Failure, Result};

/// The most bytes that are decoded at a time.
const BATCH_LEN: u64 = 32 << 20;

/// Writes the bytes of `ranges` back to back, in bounded memory.
pub(crate) fn copy_ranges(
    archive: &Archive,
    name: &str,
    ranges: &[ByteRange],
    device: Choice,
    output: &mut Output,
) -> Result<()> {
    for range in ranges {
        check_range(range.offset, range.len, archive.size())
            .map_err(apexz::Error::from)
            .about(name)?;
    }
    if let Some(stream) = device.open(false)? {
        return gpu::copy_ranges(&stream, archive, ranges, output).about(name);
    }

    let mut pieces = ranges.iter().flat_map(|range| range.pieces(BATCH_LEN)).peekable();
    let total = ranges.iter().fold(0u64, |total, range| total.saturating_add(range.len));
    let mut buf = apexz::low_level::memory::zeroed(total.min(BATCH_LEN)).about(name)?;
    while pieces.peek().is_some() {
        let (mut batch, mut room) = (Vec::new(), buf.as_mut_slice());
        while let Some(piece) = pieces.next_if(|piece| piece.len <= room.len() as u64) {
            let (part, rest) = room.split_at_mut(piece.len as usize);
            batch.push((piece.offset, part));
            room = rest;
        }
        let unused = room.len();
        archive.read_ranges(&mut batch).about(name)?;
        output.write_all(&buf[..buf.len() - unused]).map_err(Failure::write)?;
    }
    Ok(())
}
