//! Runs a script: it gathers bases from the literals, the pool and the founders.
//!
//! A founder's script can be read only from its start. So the copies from founders wait in a queue, in
//! the order of their addresses, and one pass over a script serves all that come from its founder.

use core::ops::Range;

use super::packed::Packed;
use super::payload::{Front, flag};
use super::piece::{Piece, Slot};
use super::script::{Script, Step};
use super::sources::{Pages, SourceBlock, Sources, Spaces};
use crate::dense::Rule;
use crate::{Isa, Result};

/// The scratch for the queue.
pub const QUEUE_LEN: usize = 1024 * size_of::<Slot>();
/// With so few steps, a block seldom returns to a founder. Its copies do not wait, so that it goes
/// through the pages of the pool only once.
const FEW_STEPS: usize = 64;
const PATCH_BATCH_LEN: usize = 48;

/// The terms of rule G9. A unit of work is about what it takes to pass over one patch.
const WORK_PER_BYTE: u64 = 256;
const FREE_BYTES: u64 = 2048;
const STORED_PER_WORK: usize = 16;
const WORK_PER_STEP: usize = 4;

/// Writes the bases in `range` of a `copies` block to `out`, and returns them.
///
/// `out` has the [room](super::packed_room) for them. `queue` has [`QUEUE_LEN`] bytes, unless the block
/// is a founder.
pub fn expand<'o>(
    isa: Isa,
    (front, script): (&Front<'_>, &Script<'_>),
    range: Range<usize>,
    Spaces { start, pool, founders }: Spaces<'_>,
    out: &'o mut [u8],
    queue: &mut [u8],
) -> Result<Packed<'o>> {
    let work = WORK_PER_BYTE * (front.span() as u64 + FREE_BYTES);
    let (block, output) =
        (&SourceBlock { start, front: *front }, &mut Output { isa, pool, out, work });
    let all =
        Piece { start: start + range.start as u64, len: range.len(), at: 0, is_reverse: false };
    let wanted = &[all.to_slot()];
    let mut queue = Queue { founders, slots: queue.as_chunks_mut().0, len: 0 };
    let most = if script.step_count() <= FEW_STEPS { 1 } else { queue.slots.len() };
    output.copy(block, script, wanted, &mut |output, piece| {
        queue.insert(piece);
        if queue.len == most { queue.serve(output) } else { Ok(()) }
    })?;
    queue.serve(output)?;
    output.patch(start, script, wanted)?;
    Ok(Packed::new(out, range.len()))
}

/// The bases so far.
struct Output<'a> {
    isa: Isa,
    pool: &'a mut dyn Pages,
    out: &'a mut [u8],
    /// What the block may still ask for.
    work: u64,
}

impl Output<'_> {
    #[inline]
    fn charge(&mut self, work: u64) -> Result<(), Rule> {
        self.work = self.work.checked_sub(work).ok_or(Rule::G9)?;
        Ok(())
    }

    /// Writes the `wanted` pieces of a block, which are in order, as they are before its patches. What
    /// the block copies from founders goes to `defer`.
    fn copy(
        &mut self,
        &SourceBlock { start, ref front }: &SourceBlock<'_>,
        script: &Script<'_>,
        mut wanted: &[Slot],
        defer: &mut dyn FnMut(&mut Self, Piece) -> Result<()>,
    ) -> Result<()> {
        let mut steps = script.steps(self.isa, front.literals.len());
        while let Some(Step { literals, copy, cursor }) = steps.take()? {
            Rule::G8.require(!cursor.is_founder || front.flags & flag::FOUNDER == 0)?;
            let next = wanted.first().map_or(0, |next| (Piece::of(next).start - start) as usize);
            if copy.end < next {
                steps.pass(next);
                continue;
            }
            let [first, middle, end] =
                [copy.start - literals.len(), copy.start, copy.end].map(|at| start + at as u64);
            for piece in pieces_before(wanted, end) {
                if let Some(part) = piece.within(first..middle) {
                    let skip = literals.start + (part.start - first) as usize;
                    let bases = front.literals.get(skip, part.len).ok_or(Rule::G7)?;
                    bases.write_between(self.isa, part.is_reverse, self.out, part.at);
                }
                let Some(part) = piece.within(middle..end) else { continue };
                let lowest = cursor.advanced((part.start - middle) as i64).lowest(part.len);
                let lowest = u64::try_from(lowest).ok().filter(|&lowest| lowest < start);
                let is_reverse = part.is_reverse != cursor.is_reverse;
                let part = Piece { start: lowest.ok_or(Rule::G8)?, is_reverse, ..part };
                if cursor.is_founder { defer(self, part)? } else { self.copy_from_pool(part)? }
            }
            wanted = unfinished(wanted, end);
            // A read of the last base goes on, to check that nothing is left over.
            if wanted.is_empty() && copy.end < script.len() {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn copy_from_pool(&mut self, piece: Piece) -> Result<()> {
        let page = self.pool.page(piece.start)?;
        let bases = page.bases.get((piece.start - page.start) as usize, piece.len);
        bases.ok_or(Rule::G8)?.write_between(self.isa, piece.is_reverse, self.out, piece.at);
        let work = page.stored / STORED_PER_WORK;
        Ok(self.charge(work as u64)?)
    }

    /// Applies to the `wanted` pieces the patches of the block at `start`.
    fn patch(&mut self, start: u64, script: &Script<'_>, mut wanted: &[Slot]) -> Result<()> {
        let (mut patches, batch) = (script.patch_batches(self.isa), &mut [0; PATCH_BATCH_LEN]);
        while let Some(first) = wanted.first().map(Piece::of) {
            let batch = patches.take(batch, (first.start - start) as usize)?;
            if batch.is_empty() {
                break;
            }
            let end = start + patches.passed() as u64;
            for piece in pieces_before(wanted, end) {
                let skip = (piece.start - start) as usize;
                let before = batch.partition_point(|&patch| patch as usize / 4 < skip);
                for &patch in &batch[before..] {
                    let at = patch as usize / 4 - skip;
                    if at >= piece.len {
                        break;
                    }
                    let at = piece.at + if piece.is_reverse { piece.len - 1 - at } else { at };
                    self.out[at / 4] ^= ((patch % 4) << (at % 4 * 2)) as u8;
                }
            }
            // As for the steps.
            if patches.passed() < script.len() {
                wanted = unfinished(wanted, end);
            }
        }
        Ok(())
    }
}

/// Those of the ordered `pieces` that start before `end`.
#[inline(always)]
fn pieces_before(pieces: &[Slot], end: u64) -> impl Iterator<Item = Piece> {
    pieces.iter().map(Piece::of).take_while(move |piece| piece.start < end)
}

/// `pieces` from the first on that passes `end`.
#[inline(always)]
fn unfinished(pieces: &[Slot], end: u64) -> &[Slot] {
    &pieces[pieces.iter().take_while(|&slot| Piece::of(slot).end() <= end).count()..]
}

/// The pieces that are yet to be copied from founders.
struct Queue<'a> {
    founders: &'a mut dyn Sources,
    /// The first `len` are in use, in the order of their addresses.
    slots: &'a mut [Slot],
    len: usize,
}

impl Queue<'_> {
    #[inline]
    fn insert(&mut self, piece: Piece) {
        let at = self.slots[..self.len].partition_point(|slot| Piece::of(slot).start < piece.start);
        self.slots.copy_within(at..self.len, at + 1);
        (self.slots[at], self.len) = (piece.to_slot(), self.len + 1);
    }

    /// Writes them all, founder by founder.
    fn serve(&mut self, output: &mut Output<'_>) -> Result<()> {
        let mut rest = &self.slots[..core::mem::take(&mut self.len)];
        while let Some(first) = rest.first() {
            let founder = self.founders.block(Piece::of(first).start)?;
            let SourceBlock { start, front } = &founder;
            let script = front.script()?.filter(|_| front.flags & flag::FOUNDER != 0);
            let script = &script.ok_or(Rule::G8)?;
            let later = unfinished(rest, start + script.len() as u64);
            let wanted = &rest[..rest.len() - later.len()];
            Rule::G8.require(!wanted.is_empty())?;

            let passed = WORK_PER_STEP * script.step_count() + script.patch_count();
            output
                .charge((front.stored / STORED_PER_WORK + passed) as u64 * wanted.len() as u64)?;
            output.copy(&founder, script, wanted, &mut |_, _| Err(Rule::G8.into()))?;
            output.patch(*start, script, wanted)?;
            rest = later;
        }
        Ok(())
    }
}
