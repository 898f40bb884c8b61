//! Writes the trailer's envelope around the sections that a codec has built.

use apexz_core::low_level::checksum::Checksum;
use apexz_core::low_level::trailer::{self, HEAD_LEN, Section};

use crate::io::spill::Spill;
use crate::{Isa, Result};

/// The bytes of a trailer with these sections.
pub(crate) fn len(sections: &[([u8; 4], Spill)]) -> u64 {
    sections.iter().map(|(_, body)| body.size()).sum::<u64>()
        + trailer::envelope_len(sections.len())
}

/// Hands `write` the trailer of the archive that begins with `header` and ends at `start`.
///
/// Small sections that every reader needs belong last, where one read of the file's end gets them.
pub(crate) fn write(
    header: &[u8],
    start: u64,
    sections: &[([u8; 4], Spill)],
    mut write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    write(&trailer::head(len(sections)))?;

    let mut directory = Vec::new();
    let mut offset = start + HEAD_LEN as u64;
    for (tag, body) in sections {
        let mut sum = Checksum::new(Isa::best(), 0);
        body.replay(|piece| {
            sum.update(piece);
            write(piece)
        })?;
        directory.push(Section { tag: *tag, offset, len: body.size(), checksum: sum.finish() });
        offset += body.size();
    }

    let mut tail = Vec::new();
    trailer::close(header, start, &directory, |bytes| tail.extend_from_slice(bytes));
    write(&tail)
}
