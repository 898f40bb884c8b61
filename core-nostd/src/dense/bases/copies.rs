//! Runs a script: it gathers bases from the literals, the pool and the founders.

use core::ops::Range;

use super::packed::Packed;
use super::payload::{Front, flag};
use super::script::Script;
use crate::dense::Rule;
use crate::{Isa, Result};

/// A block that lends bases.
#[derive(Clone, Copy)]
pub struct SourceBlock<'a> {
    /// Where it starts in its archive's original.
    pub start: u64,
    /// The start of its payload.
    pub front: Front<'a>,
}

/// Finds the blocks of an archive by address. It is asked for the same one many times in a row.
pub trait Sources {
    /// The block that holds this offset of the archive's original. Its checksum has been verified.
    fn block(&mut self, address: u64) -> Result<SourceBlock<'_>>;
}

/// Finds the pages of the pool by address.
pub trait Pages {
    /// Where the block with this address starts, and its literals. It must be part of the pool.
    fn page(&mut self, address: u64) -> Result<(u64, Packed<'_>)>;
}

impl<S: Sources> Pages for S {
    fn page(&mut self, address: u64) -> Result<(u64, Packed<'_>)> {
        let SourceBlock { start, front } = self.block(address)?;
        Rule::G8.require(front.is_in_pool())?;
        Ok((start, front.literals))
    }
}

/// Stands where a block may have no sources.
pub struct NoSources;

impl Sources for NoSources {
    fn block(&mut self, _: u64) -> Result<SourceBlock<'_>> {
        Err(Rule::G8.into())
    }
}

/// What a block copies from. A founder is held while its own sources are fetched, so there are two.
pub struct Spaces<'a> {
    /// Where the block starts in its archive's original. Its sources lie before.
    pub start: u64,
    /// It serves the pool.
    pub pool: &'a mut dyn Pages,
    /// It serves the founders.
    pub founders: &'a mut dyn Sources,
}

/// Writes the bases in `range` of a `copies` block to `out`, and returns them.
///
/// `out` has the [room](super::packed_room) for them. `spare` has that for the largest block, unless
/// this one is a founder.
pub fn expand<'o>(
    isa: Isa,
    (front, script): (&Front<'_>, &Script<'_>),
    range: Range<usize>,
    Spaces { start, pool, founders }: Spaces<'_>,
    out: &'o mut [u8],
    spare: &mut [u8],
) -> Result<Packed<'o>> {
    let mut founder = Founder { isa, bases: spare, start: 0, held: 0..0 };
    let mut steps = script.steps(isa, front.literals.len());
    while let Some(step) = steps.take()? {
        Rule::G8.require(!step.cursor.is_founder || front.flags & flag::FOUNDER == 0)?;
        if step.copy.end <= range.start {
            continue;
        }
        let first = step.copy.start - step.literals.len();
        if let Some((skip, len, at)) = clip(first..step.copy.start, &range) {
            let literals = front.literals.get(step.literals.start + skip, len);
            literals.ok_or(Rule::G7)?.write(false, out, at);
        }
        if let Some((skip, len, at)) = clip(step.copy.clone(), &range) {
            let cursor = step.cursor.advanced(skip as i64);
            let lowest = u64::try_from(cursor.lowest(len)).ok().filter(|&lowest| lowest < start);
            let lowest = lowest.ok_or(Rule::G8)?;
            let bases = if cursor.is_founder {
                founder.get(lowest..lowest + len as u64, cursor.is_reverse, pool, founders)?
            } else {
                let (start, page) = pool.page(lowest)?;
                page.get((lowest - start) as usize, len).ok_or(Rule::G8)?
            };
            bases.write(cursor.is_reverse, out, at);
        }
        if step.copy.end >= range.end && range.end < script.len() {
            break;
        }
    }
    script.patch(isa, range.clone(), out)?;
    Ok(Packed::new(out, range.len()))
}

/// Of `part`, how much lies before `range`, how much within, and where in `range` that starts.
#[inline(always)]
fn clip(part: Range<usize>, range: &Range<usize>) -> Option<(usize, usize, usize)> {
    let (from, to) = (part.start.max(range.start), part.end.min(range.end));
    (from < to).then(|| (from - part.start, to - from, from - range.start))
}

/// The bases of a founder that were expanded last.
struct Founder<'a> {
    isa: Isa,
    bases: &'a mut [u8],
    /// Where that founder starts.
    start: u64,
    /// The addresses of `bases`.
    held: Range<u64>,
}

impl Founder<'_> {
    /// The bases at the `wanted` addresses.
    fn get(
        &mut self,
        wanted: Range<u64>,
        is_reverse: bool,
        pool: &mut dyn Pages,
        founders: &mut dyn Sources,
    ) -> Result<Packed<'_>> {
        if wanted.start < self.held.start || wanted.end > self.held.end {
            let SourceBlock { start, front } = founders.block(wanted.start)?;
            let script = front.script()?.filter(|_| front.flags & flag::FOUNDER != 0);
            let script = script.filter(|script| wanted.end - start <= script.len() as u64);
            let script = script.ok_or(Rule::G8)?;
            // A script is read from its start each time. So a run of short copies from one founder
            // takes twice as much at each turn.
            let ahead = if start == self.start { self.held.end - self.held.start } else { 0 };
            let (from, to) = (wanted.start - start, wanted.end - start);
            let range = match is_reverse {
                true => from.min(to.saturating_sub(2 * ahead))..to,
                false => from..to.max((from + 2 * ahead).min(script.len() as u64)),
            };
            (self.start, self.held) = (start, start + range.start..start + range.end);
            let spaces = Spaces { start, pool, founders: &mut NoSources };
            let range = range.start as usize..range.end as usize;
            expand(self.isa, (&front, &script), range, spaces, self.bases, &mut [])?;
        }
        let held = Packed::new(self.bases, (self.held.end - self.held.start) as usize);
        let (at, len) = (wanted.start - self.held.start, wanted.end - wanted.start);
        Ok(held.get(at as usize, len as usize).ok_or(Rule::G8)?)
    }
}
