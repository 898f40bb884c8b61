//! What the fields of a block mean, for the judge and for the writers of cases.

use crate::dense::kind::{Context, Loan};
use crate::dense::list::unzig;

pub(super) const POOL: u8 = 1;
pub(super) const FOUNDER: u8 = 2;
pub(super) const PATCHES: u8 = 4;
pub(super) const CASE: u8 = 8;
pub(super) const OTHERS: u8 = 16;
pub(super) const BREAKS: u8 = 32;

pub(super) const SHIFT: u32 = 0;
pub(super) const INSERT: u32 = 1;
pub(super) const REPLACE: u32 = 2;
pub(super) const JUMP: u32 = 3;
/// What a jump adds to go backward, and to go to the founders.
pub(super) const BACKWARD: u32 = 4;
pub(super) const TO_FOUNDERS: u32 = 8;

/// The longest block of copies, and the longest source.
pub(super) const MAX_LENDER_LEN: usize = 262_144;

/// The most work that the copies of a block of `len` bytes may take.
pub(super) fn max_work(len: usize) -> usize {
    256 * (len + 2048)
}

#[derive(Clone, Default)]
pub(super) struct Block {
    /// `POOL` and `FOUNDER`. The other flags follow from the fields.
    pub(super) lends: u8,
    pub(super) literals: Vec<u8>,
    pub(super) script: Option<Script>,
    pub(super) case: Vec<u32>,
    /// The gap, the size and the byte of each.
    pub(super) runs: Vec<[u32; 3]>,
    pub(super) style: u32,
    pub(super) column: usize,
    /// For each, the bytes of the stretch before it, its size, and the style behind it.
    pub(super) breaks: Vec<[u32; 3]>,
    pub(super) raw: Vec<u8>,
}

#[derive(Clone, Default)]
pub(super) struct Script {
    pub(super) bases: usize,
    pub(super) moves: Vec<u32>,
    /// Of all steps but the last.
    pub(super) lengths: Vec<u32>,
    pub(super) address_bits: usize,
    pub(super) addresses: Vec<u64>,
    pub(super) patches: Vec<u32>,
}

pub(super) fn stride(style: u32) -> usize {
    (style / 2 + 1 + style % 2) as usize
}

impl Block {
    /// Each of its `len` bytes, or `None` for the next letter. The stretches and breaks fit in those.
    pub(super) fn text(&self, len: usize) -> Vec<Option<u8>> {
        let stretch = |style: u32, column: usize, len: usize| {
            (column..column + len).map(move |j| match (style as usize / 2, j % stride(style)) {
                (width, x) if width == 0 || x < width => None,
                (_, x) => Some(if x == stride(style) - 1 { b'\n' } else { b'\r' }),
            })
        };
        let (mut text, mut raw) = (Vec::new(), self.raw.iter().copied());
        let (mut style, mut column) = (self.style, self.column);
        for &[bytes, size, next] in &self.breaks {
            text.extend(stretch(style, column, bytes as usize));
            text.extend(raw.by_ref().take(size as usize).map(Some));
            (style, column) = (next, 0);
        }
        text.extend(stretch(style, column, len - text.len()));
        text
    }
}

/// The cursor of a script.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) address: i64,
    pub(super) is_backward: bool,
    pub(super) is_in_founders: bool,
}

impl Place {
    pub(super) fn advance(&mut self, by: i64) {
        self.address += if self.is_backward { -by } else { by };
    }

    /// Makes a move, and returns the literals that it takes. A jump goes to `address`.
    pub(super) fn make(&mut self, code: u32, address: u64) -> usize {
        let a = code / 4;
        match code % 4 {
            SHIFT => self.advance(unzig(a).cast_signed().into()),
            INSERT => {}
            REPLACE => self.advance(a.into()),
            _ => {
                let [is_backward, is_in_founders] =
                    [BACKWARD, TO_FOUNDERS].map(|it| code & it != 0);
                *self = Self { address: address.cast_signed(), is_backward, is_in_founders };
            }
        }
        [0, a, a, a / 4][code as usize % 4] as usize
    }

    /// The bases that a copy from here gives, as far as it may go.
    pub(super) fn ahead<'a>(self, context: &'a Context) -> impl Iterator<Item = u8> + 'a {
        let found = self.source(context).map(|(Loan { bases, .. }, at)| {
            if self.is_backward { (&[][..], &bases[..=at]) } else { (&bases[at..], &[][..]) }
        });
        let (forward, backward) = found.unwrap_or_default();
        forward.iter().copied().chain(backward.iter().rev().map(|base| 3 - base))
    }

    /// The work of a copy of `len` bases from here, which has that many ahead.
    pub(super) fn work(self, context: &Context, len: usize) -> usize {
        let Some((loan, at)) = self.source(context).filter(|_| len > 0) else { return 0 };
        let start = if self.is_backward { at + 1 - len } else { at };
        let copies =
            loan.copies.iter().filter(|(its, _)| its.start < start + len && start < its.end);
        loan.work + copies.map(|(_, work)| work).sum::<usize>()
    }

    /// What lends the next base, and the place of that in it.
    fn source(self, context: &Context) -> Option<(&Loan, usize)> {
        let first = self.address - i64::from(self.is_backward);
        context.space(self.is_in_founders).iter().find_map(|loan| {
            let at = usize::try_from(first - loan.start as i64).ok()?;
            (at < loan.bases.len()).then_some((loan, at))
        })
    }
}
