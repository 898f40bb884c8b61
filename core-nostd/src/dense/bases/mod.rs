//! Decodes blocks of the `bases` and `copies` kinds, as `spec/apz-bases.md` says.
//
//   payload → lines → letters → packed bases, which are the literals or come from copies → script

mod copies;
mod letters;
mod lines;
mod packed;
mod payload;
mod piece;
mod script;
mod sources;
mod values;

pub use copies::{QUEUE_LEN, expand};
use letters::Letters;
use lines::Lines;
pub use packed::{Packed, WORD_BASES, packed_room, reverse_complement};
pub use payload::{Front, MAX_COPIES_LEN, MAX_WIDTH, Payload, flag};
pub use script::{Cursor, Move, Script, Step, Steps, max_steps};
pub use sources::{NoSources, Page, Pages, SourceBlock, Sources, Spaces};

use super::kind::Kind;
use crate::{Isa, Result};

/// The scratch for a block of `kind`.
pub const fn work_len(kind: Kind) -> usize {
    match kind {
        Kind::Copies => lines::TILE_ROOM + packed_room(MAX_COPIES_LEN) + QUEUE_LEN,
        _ => lines::TILE_ROOM,
    }
}

/// Fills `out` from byte `offset` of a block with this `span`. `work` has [`work_len`] bytes.
#[inline(never)] // The npm package splits its modules here.
pub fn decode(
    isa: Isa,
    (kind, payload, span): (Kind, &[u8], usize),
    spaces: Spaces<'_>,
    work: &mut [u8],
    (offset, out): (usize, &mut [u8]),
) -> Result<()> {
    let payload = Payload::parse(kind, payload, span)?;
    let (tile, work) = work.split_at_mut(lines::TILE_ROOM);
    let (mut lines, mut letters) = (Lines::new(isa, &payload)?, Letters::new(isa, &payload)?);
    let first = letters.skip(lines.skip(offset)?)?;
    let bases = match &payload.script {
        None => payload.front.literals.skip(first),
        Some(script) => {
            let (own, queue) = work.split_at_mut(packed_room(MAX_COPIES_LEN));
            // No byte takes more than one base.
            let range = first..script.len().min(first + out.len());
            expand(isa, (&payload.front, script), range, spaces, own, &mut queue[..QUEUE_LEN])?
        }
    };
    lines.write(isa, out, tile, |out| letters.write(isa, (bases, first), out))?;
    if offset + out.len() == span {
        lines.finish()?;
        letters.finish()?;
    }
    Ok(())
}
