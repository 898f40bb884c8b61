//! Finding and writing what is left of a damaged archive.

use std::hash::Hasher;
use std::io::Write;
use std::ops::Range;

use apexz_core::lossless::Rule;

use super::framing::Framing;
use super::view::View;
use super::worker::Worker;
use crate::dense::field::rescue::{NAN_BYTE, rescue};
use crate::salvage::{Losses, Salvager, is_loss};
use crate::{Error, Result, Salvage};

impl View<'_> {
    pub(super) fn damaged_ranges(self) -> Result<Vec<Range<u64>>> {
        let mut all = Losses::default();
        let find = |worker: &mut Worker<'_>, offset, out: &mut [u8]| {
            self.read_blocks(worker, (offset, out), Error::is_damage, 0)
        };
        self.stream(self.split(), find, |_, losses| {
            all.append(losses);
            Ok(())
        })?;
        Ok(all.ranges)
    }

    pub(super) fn salvage_to(self, output: &mut (dyn Write + Send)) -> Result<Salvage> {
        let (mut salvager, mut hasher) = (Salvager::new(output, &[]), self.hasher(true));
        let mut is_whole = true;
        let save = |worker: &mut Worker<'_>, offset, out: &mut [u8]| self.save(worker, offset, out);
        self.stream(self.split(), save, |bytes, losses| {
            is_whole &= losses.ranges.is_empty();
            hasher.iter_mut().for_each(|hasher| hasher.write(bytes));
            salvager.push(bytes, losses)
        })?;
        let is_verified = match hasher {
            Some(_) if is_whole => self.check_hash(hasher).is_ok(),
            _ => self.is_verified(),
        };
        let wrong_hash = (is_whole && !is_verified && self.shared.framing.hash().is_some())
            .then_some(Rule::X1.into());
        salvager.finish(self.input.damage().or(wrong_hash), is_verified)
    }

    /// Fills `out` with what is left of a job: its sound blocks, and of a field its sound tiles too.
    fn save(self, worker: &mut Worker<'_>, offset: u64, out: &mut [u8]) -> Result<Losses> {
        let Framing::Dense(catalog) = &self.shared.framing else {
            return self.read_blocks(worker, (offset, out), is_loss, 0);
        };
        let part = catalog.part_at(offset);
        let field = catalog.listed_field(part).or(part.has_field().then_some(&part.stored));
        let filler = if field.is_some() { NAN_BYTE } else { 0 };
        let mut losses = self.read_blocks(worker, (offset, out), is_loss, filler)?;
        let Some(field) = field else { return Ok(losses) };
        let block_size = u64::from(field.block_size());
        for blocks in std::mem::take(&mut losses.ranges) {
            let lost = &mut out[(blocks.start - offset) as usize..(blocks.end - offset) as usize];
            let starts = blocks.step_by(block_size as usize);
            for (block, start) in lost.chunks_mut(block_size as usize).zip(starts) {
                let place = (field, (start - part.origin) / block_size);
                for range in rescue((self.input, self.shared.options.isa), place, block)? {
                    losses.add(start + range.start as u64..start + range.end as u64);
                }
            }
        }
        Ok(losses)
    }

    /// Fills `out` from `offset`, with `filler` for the blocks whose error `is_loss`.
    fn read_blocks(
        self,
        worker: &mut Worker<'_>,
        (offset, out): (u64, &mut [u8]),
        is_loss: fn(&Error) -> bool,
        filler: u8,
    ) -> Result<Losses> {
        let block = self.shared.framing.cut_at(offset, 1);
        let block = ((block.end - block.start) as usize, filler);
        Losses::read(offset, out, block, is_loss, |at, out| worker.read(at, out, false))
    }
}
