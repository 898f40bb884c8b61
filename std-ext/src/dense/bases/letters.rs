//! Divides letters into bases, their case, and runs of other bytes.

use apexz_core::low_level::dense::bases::{Packed, WORD_BASES, packed_room, reverse_complement};

use crate::lossless::encode::dna::{Letters as Group, split_groups};
use crate::{Isa, Result, memory};

/// The letters of a block, taken apart. The buffers serve one block after another.
#[derive(Default)]
pub(super) struct Letters {
    groups: Vec<Group>,
    packed: Vec<u8>,
    len: usize,
    /// The bases between the changes of case.
    pub(super) case: Vec<u32>,
    /// The gap, size and byte of each run.
    pub(super) runs: [Vec<u32>; 3],
    /// The bases before the last change of case, and before the last run.
    case_at: usize,
    run_at: usize,
}

impl Letters {
    pub(super) fn bases(&self) -> Packed<'_> {
        Packed::new(&self.packed, self.len)
    }

    /// The packed bases, without a last byte that is not full.
    pub(super) fn whole_bytes(&self) -> &[u8] {
        &self.packed[..self.len / 4]
    }

    /// Takes `letters` apart, or returns `false` if they have too many runs to gain from that.
    pub(super) fn split(&mut self, isa: Isa, letters: &[u8]) -> Result<bool> {
        let mut groups = std::mem::take(&mut self.groups);
        groups.clear();
        memory::reserve(&mut groups, letters.len().div_ceil(WORD_BASES))?;
        split_groups(isa, letters, &mut groups);
        memory::room(&mut self.packed, packed_room(letters.len()))?;
        self.runs.iter_mut().chain([&mut self.case]).for_each(Vec::clear);
        (self.len, self.case_at, self.run_at) = (0, 0, 0);

        let most_runs = letters.len() / 8 + 2;
        for (group, letters) in groups.iter().zip(letters.chunks(WORD_BASES)) {
            // The groups have the first base in the highest bits of a byte.
            let word = !reverse_complement(u64::from_be_bytes(group.bases));
            if group.exceptions == 0 {
                self.push_bases(word, group.lower, letters.len())?;
                continue;
            }
            let mut at = 0;
            while at < letters.len() {
                let bases =
                    ((group.exceptions >> at).trailing_zeros() as usize).min(letters.len() - at);
                if bases > 0 {
                    self.push_bases(word >> (2 * at), group.lower >> at, bases)?;
                    at += bases;
                } else {
                    let size = letters[at..].iter().take_while(|&&it| it == letters[at]).count();
                    self.push_run(letters[at], size)?;
                    at += size;
                }
            }
            if self.runs[0].len() > most_runs {
                return Ok(false);
            }
        }
        self.groups = groups;
        Ok(true)
    }

    /// Adds the first `count` bases of `word`. `lower` has a bit for each.
    #[inline(always)]
    fn push_bases(&mut self, word: u64, lower: u32, count: usize) -> Result<()> {
        let (out, shift) = (&mut self.packed[self.len / 4..][..9], self.len % 4 * 2);
        if shift == 0 {
            out[..8].copy_from_slice(&word.to_le_bytes());
        } else {
            out[0] = out[0] & ((1 << shift) - 1) | (word << shift) as u8;
            out[1..].copy_from_slice(&(word >> (8 - shift)).to_le_bytes());
        }
        let before = lower << 1 | (self.case.len() % 2) as u32;
        let mut changes = (lower ^ before) & u32::MAX >> (WORD_BASES - count);
        while changes != 0 {
            let at = self.len + changes.trailing_zeros() as usize;
            memory::extend(&mut self.case, &[(at - self.case_at) as u32])?;
            (self.case_at, changes) = (at, changes & (changes - 1));
        }
        self.len += count;
        Ok(())
    }

    fn push_run(&mut self, byte: u8, size: usize) -> Result<()> {
        let row = [(self.len - self.run_at) as u32, size as u32, byte.into()];
        self.run_at = self.len;
        if let ([_, sizes, bytes], 0) = (&mut self.runs, row[0])
            && let Some(last) = sizes.last_mut().filter(|_| bytes.last() == Some(&row[2]))
        {
            *last += row[1];
            return Ok(());
        }
        self.runs.iter_mut().zip(row).try_for_each(|(list, value)| memory::extend(list, &[value]))
    }
}
