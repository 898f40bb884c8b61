//! Divides letters into the parts of the two DNA packs.

mod avx2;
mod letters;

use apexz_core::low_level::dispatch;
pub(crate) use letters::Letters;

use crate::Isa;
use crate::entropy::{Counts, count, push_leb};

const GROUP_LEN: usize = 32;

/// Appends a group for each 32 of `letters`, and one for the rest.
pub(crate) fn split_groups(isa: Isa, letters: &[u8], groups: &mut Vec<Letters>) {
    let whole = letters.as_chunks::<GROUP_LEN>().0;
    let done = dispatch!(isa, [avx2]::split_bases(whole, groups), else 0);
    groups.extend(letters[GROUP_LEN * done..].chunks(GROUP_LEN).map(Letters::new));
}

/// A chunk's letters, taken apart. The buffers serve one chunk after another.
#[derive(Default)]
pub(super) struct Split {
    len: usize,
    groups: Vec<Letters>,
    /// Where the exceptions are.
    places: Vec<u32>,
    /// Four bases a byte.
    pub(super) bases: Vec<u8>,
    /// A byte for each exception.
    pub(super) values: Vec<u8>,
}

impl Split {
    /// Takes `letters` apart, and returns the counts of the bytes of `bases`.
    pub(super) fn split(&mut self, isa: Isa, letters: &[u8]) -> Counts {
        self.len = letters.len();
        self.groups.clear();
        split_groups(isa, letters, &mut self.groups);

        self.bases.clear();
        self.bases.extend(self.groups.iter().flat_map(|group| group.bases));
        self.bases.truncate(letters.len().div_ceil(4));
        self.places.clear();
        for (group, start) in self.groups.iter().zip((0..).step_by(GROUP_LEN)) {
            let mut exceptions = group.exceptions;
            while exceptions != 0 {
                self.places.push(start + exceptions.trailing_zeros());
                exceptions &= exceptions - 1;
            }
        }
        self.values.clear();
        self.values.extend(self.places.iter().map(|&place| letters[place as usize]));
        self.fill_holes()
    }

    /// An exception's two bits are free, so it gets the ones that make the commonest byte.
    fn fill_holes(&mut self) -> Counts {
        let mut counts = count(&self.bases);
        // The holes are all `A` so far, which must not make `A` look common.
        let holed = || self.places.chunk_by(|a, b| a / 4 == b / 4);
        holed().for_each(|holes| counts[usize::from(self.bases[holes[0] as usize / 4])] -= 1);
        for holes in holed() {
            let byte = &mut self.bases[holes[0] as usize / 4];
            for at in holes {
                let fills = [0, 1, 2, 3].map(|code| *byte | code << (6 - 2 * (at % 4)));
                let rank = |fill: u8| u64::from(counts[usize::from(fill)]) << 8 | u64::from(fill);
                *byte = fills.map(rank).into_iter().fold(0, u64::max) as u8;
            }
            counts[usize::from(*byte)] += 1;
        }
        counts
    }

    fn gaps(&self) -> impl Iterator<Item = u32> {
        self.places.iter().scan(0, |last, &place| Some(place - std::mem::replace(last, place)))
    }

    /// Writes the gaps between exceptions as the open pack has them.
    pub(super) fn leb_gaps(&self, out: &mut Vec<u8>) {
        self.gaps().for_each(|gap| push_leb(out, gap));
    }

    /// Writes the gaps between exceptions as the zstd pack has them.
    pub(super) fn wide_gaps(&self, out: &mut Vec<u8>) {
        out.extend(self.gaps().flat_map(u32::to_le_bytes));
    }

    /// Shows `visit` each place where the case changes. An exception never ends a run.
    fn for_each_case_change(&self, mut visit: impl FnMut(usize)) {
        let mut case = 0;
        for (group, start) in self.groups.iter().zip((0..).step_by(GROUP_LEN)) {
            let mut ahead =
                !group.exceptions & u32::MAX >> (start + GROUP_LEN).saturating_sub(self.len);
            while let others @ 1.. = (group.lower ^ case) & ahead {
                visit(start + others.trailing_zeros() as usize);
                (case, ahead) = (!case, ahead & u32::MAX << others.trailing_zeros());
            }
        }
    }

    /// Writes the case as the open pack has it: runs of upper and lower in turn.
    pub(super) fn case_runs(&self, out: &mut Vec<u8>) {
        let mut start = 0;
        self.for_each_case_change(|at| {
            push_leb(out, (at - std::mem::replace(&mut start, at)) as u32)
        });
        push_leb(out, (self.len - start) as u32);
    }

    /// Writes the case as the zstd pack has it, to an empty `out`: a bit for each letter.
    pub(super) fn case_bits(&self, out: &mut Vec<u8>) {
        let mut case = 0;
        self.for_each_case_change(|at| {
            out.resize(at / 8 + 1, case);
            out[at / 8] ^= u8::MAX >> (at % 8);
            case = !case;
        });
        out.resize(self.len.div_ceil(8), case);
    }
}
