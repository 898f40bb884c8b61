//! Finding and writing what is left of a damaged archive.

use std::hash::Hasher;
use std::io::Write;
use std::ops::Range;

use apexz_core::lossless::Rule;

use super::view::View;
use crate::salvage::{Losses, Salvager, is_loss};
use crate::{Error, Result, Salvage};

impl View<'_> {
    pub(super) fn damaged_ranges(self) -> Result<Vec<Range<u64>>> {
        let mut all = Losses::default();
        self.read_what_is_left(Error::is_damage, |_, losses| {
            all.append(losses);
            Ok(())
        })?;
        Ok(all.ranges)
    }

    pub(super) fn salvage_to(self, output: &mut (dyn Write + Send)) -> Result<Salvage> {
        let (mut salvager, mut hasher) = (Salvager::new(output, &[]), self.hasher(true));
        let mut is_whole = true;
        self.read_what_is_left(is_loss, |bytes, losses| {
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

    /// Shows `visit` the original in order, with zeros for the blocks whose error `is_loss`.
    fn read_what_is_left(
        self,
        is_loss: fn(&Error) -> bool,
        visit: impl FnMut(&[u8], Losses) -> Result<()> + Send,
    ) -> Result<()> {
        self.stream(
            self.split(),
            |worker, offset, out| {
                let block = self.shared.framing.cut_at(offset, 1);
                let block = ((block.end - block.start) as usize, 0);
                Losses::read(offset, out, block, is_loss, |at, out| worker.read(at, out, false))
            },
            visit,
        )
    }
}
