//! The steps and patches of a `copies` block.

use core::hint::select_unpredictable;
use core::ops::Range;

use super::values::{Column, Values, take_count, take_leb};
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::fields::{Bits, Fields};
use crate::vectorised::vectorised;

const MAX_ADDRESS_BITS: u32 = 48;

/// The most steps of a block with `len` bases. It bounds the sources that one block can ask for.
pub const fn max_steps(len: usize) -> usize {
    len / 8 + 16
}

/// What a step does before it copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Advances the cursor, or takes it back.
    Shift(i32),
    /// Takes so many literals.
    Insert(u32),
    /// Takes so many literals, and advances the cursor by as much.
    Replace(u32),
    /// Takes literals, and sets the cursor to the next address.
    Jump {
        /// How many.
        literals: u32,
        /// The cursor's direction.
        is_reverse: bool,
        /// Its space.
        is_founder: bool,
    },
}

impl Move {
    /// The move as it is stored.
    #[inline]
    pub fn code(self) -> u32 {
        match self {
            Self::Shift(by) => 4 * (by << 1 ^ by >> 31) as u32,
            Self::Insert(literals) => 4 * literals + 1,
            Self::Replace(literals) => 4 * literals + 2,
            Self::Jump { literals, is_reverse, is_founder } => {
                16 * literals + 8 * u32::from(is_founder) + 4 * u32::from(is_reverse) + 3
            }
        }
    }
}

/// Where a copy takes its bases from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// Going backward, the first base is the one before this.
    pub address: i64,
    /// Whether it goes backward, on the other strand.
    pub is_reverse: bool,
    /// Whether it is in the founders, and not in the pool.
    pub is_founder: bool,
}

impl Cursor {
    /// The cursor after so many bases.
    #[inline(always)]
    #[must_use]
    pub fn advanced(self, by: i64) -> Self {
        Self { address: self.address + if self.is_reverse { -by } else { by }, ..self }
    }

    /// The lowest address of the next `len` bases.
    #[inline(always)]
    pub fn lowest(self, len: usize) -> i64 {
        self.address - if self.is_reverse { len as i64 } else { 0 }
    }
}

/// Some literals and then a copy, all within the block's bases and literals.
#[derive(Clone, Debug)]
pub struct Step {
    /// The block's literals that it takes. They end where the copy starts.
    pub literals: Range<usize>,
    /// The block's bases that the copy gives.
    pub copy: Range<usize>,
    /// Where the copy starts in its source.
    pub cursor: Cursor,
}

/// The fields of a script.
#[derive(Clone, Copy)]
pub struct Script<'a> {
    len: usize,
    moves: Column<'a>,
    lengths: Column<'a>,
    jumps: u32,
    width: u32,
    addresses: Bits<'a>,
    patches: Column<'a>,
}

impl<'a> Script<'a> {
    pub(super) fn parse(
        fields: &mut Fields<'a>,
        has_patches: bool,
        span: usize,
    ) -> Result<Self, Rule> {
        let (len, steps) = (take_leb(fields)?, take_leb(fields)?);
        Rule::G6.require(len <= span && (1..=max_steps(len)).contains(&steps))?;
        let (moves, lengths) = (Column::parse(fields, steps)?, Column::parse(fields, steps - 1)?);
        let (jumps, width) = (take_leb(fields)?, u32::from(fields.byte().or(Err(Rule::G1))?));
        Rule::G6.require(jumps <= steps && width <= MAX_ADDRESS_BITS)?;
        let addresses = fields.bits(jumps as u64 * u64::from(width)).or(Err(Rule::G1))?;
        let patches = take_count(fields, has_patches, span)?;
        let patches = Column::parse(fields, patches)?;
        Ok(Self { len, moves, lengths, jumps: jumps as u32, width, addresses, patches })
    }

    /// The number of bases that it gives.
    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "nobody asks")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Its steps, in a block with so many `literals`.
    #[inline]
    pub fn steps(&self, isa: Isa, literals: usize) -> Steps<'_, 'a> {
        let (moves, lengths) = (self.moves.values(isa), self.lengths.values(isa));
        let (address, jump, at, taken, jumps) = Default::default();
        Steps { script: self, moves, lengths, literals, address, jump, at, taken, jumps }
    }

    /// Its patches in order: the base that each changes, and what it XORs that with.
    pub fn patches(&self, isa: Isa) -> impl Iterator<Item = Result<(usize, u8), Rule>> + use<'a> {
        let (mut values, mut next, len) = (self.patches.values::<32>(isa), 0, self.len);
        core::iter::from_fn(move || values.take().transpose()).map(move |patch| {
            let (at, change) = patch.map(|it| (next + (it / 3) as usize, (it % 3 + 1) as u8))?;
            Rule::G7.require(at < len)?;
            next = at + 1;
            Ok((at, change))
        })
    }

    /// The same in batches.
    #[inline]
    pub(super) fn patch_batches(&self, isa: Isa) -> Patches<'a> {
        Patches { isa, list: self.patches, passed: 0, len: self.len }
    }

    #[inline]
    pub(super) fn step_count(&self) -> usize {
        self.moves.len
    }

    #[inline]
    pub(super) fn patch_count(&self) -> usize {
        self.patches.len
    }
}

/// Goes through the patches of a script.
pub(super) struct Patches<'a> {
    isa: Isa,
    list: Column<'a>,
    /// The bases up to the last patch so far, and in all.
    passed: usize,
    len: usize,
}

impl Patches<'_> {
    /// The next batch with a patch of base `first` or of a later one, which is empty if there is none.
    /// Each patch is four times its base, plus what it XORs that with.
    #[inline]
    pub(super) fn take<'b>(
        &mut self,
        batch: &'b mut [u32],
        first: usize,
    ) -> Result<&'b [u32], Rule> {
        loop {
            let (patches, mut next) = (self.list.read(self.isa, batch)?, self.passed as u32);
            // Most batches lie before a window, and a sum is much quicker than the loop below.
            let passed: u64 = vectorised(
                self.isa,
                #[inline(always)]
                || patches.iter().map(|&patch| u64::from(patch / 3 + 1)).sum(),
            );
            Rule::G7.require(passed <= (self.len - self.passed) as u64)?;
            self.passed += passed as usize;
            if self.passed > first || patches.is_empty() {
                let count = patches.len();
                for patch in patches {
                    let at = next + *patch / 3;
                    (*patch, next) = (4 * at + *patch % 3 + 1, at + 1);
                }
                return Ok(&batch[..count]);
            }
        }
    }

    #[inline]
    pub(super) fn passed(&self) -> usize {
        self.passed
    }
}

/// Goes through the steps of a script.
pub struct Steps<'s, 'a> {
    script: &'s Script<'a>,
    moves: Values<'a, 32>,
    lengths: Values<'a, 32>,
    literals: usize,
    /// The cursor's address, and the argument of its last jump. Whole words stay in registers.
    address: i64,
    jump: u32,
    /// The bases, literals and addresses so far.
    at: usize,
    taken: usize,
    jumps: u32,
}

impl Steps<'_, '_> {
    /// The next step, if there is one.
    #[inline(always)]
    pub fn take(&mut self) -> Result<Option<Step>, Rule> {
        let script = self.script;
        let Some(code) = self.moves.take()? else {
            let is_spent = (self.at, self.taken) == (script.len, self.literals);
            return Rule::G7.require(is_spent && self.jumps == script.jumps).map(|()| None);
        };
        let (a, is_jump, (literals, by)) = (code / 4, is_jump(code), effect(code));
        let target = script.addresses.number(self.jumps * script.width, script.width) as i64;
        let moved = self.cursor().advanced(by.into()).address;
        self.address = select_unpredictable(is_jump, target, moved);
        self.jump = select_unpredictable(is_jump, a, self.jump);
        self.jumps += u32::from(is_jump);
        Rule::G7.require(self.jumps <= script.jumps)?;
        let (literals, start) =
            (self.taken..self.taken + literals as usize, self.at + literals as usize);
        Rule::G7.require(literals.end <= self.literals && start <= script.len)?;
        let len = self.lengths.take()?.map_or(script.len - start, |len| len as usize);
        Rule::G7.require(len <= script.len - start)?;
        let cursor = self.cursor();
        (self.address, self.at, self.taken) =
            (cursor.advanced(len as i64).address, start + len, literals.end);
        Ok(Some(Step { literals, copy: start..self.at, cursor }))
    }

    /// Passes quickly over some of the steps that end before `base`. It leaves every jump, and the
    /// checks, to [`take`](Self::take).
    #[inline(always)]
    pub(super) fn pass(&mut self, base: usize) {
        let (mut at, mut taken, mut distance, mut count) = (self.at, self.taken, 0, 0);
        for (&code, &len) in self.moves.ready().iter().zip(self.lengths.ready()) {
            let (literals, by) = effect(code);
            let end = at as u64 + u64::from(literals) + u64::from(len);
            if is_jump(code) || end >= base as u64 {
                break;
            }
            (at, taken) = (end as usize, taken + literals as usize);
            (distance, count) = (distance + i64::from(by) + i64::from(len), count + 1);
        }
        (self.address, self.at, self.taken) = (self.cursor().advanced(distance).address, at, taken);
        self.moves.skip(count);
        self.lengths.skip(count);
    }

    #[inline(always)]
    fn cursor(&self) -> Cursor {
        let Self { address, jump, .. } = *self;
        Cursor { address, is_reverse: jump & 1 != 0, is_founder: jump & 2 != 0 }
    }
}

#[inline(always)]
fn is_jump(code: u32) -> bool {
    code % 4 == 3
}

/// The literals that a move takes, and how far it advances the cursor unless it is a jump.
#[inline(always)]
fn effect(code: u32) -> (u32, i32) {
    // The moves come in no order, so this chooses among values and takes no branch.
    let (a, is_shift) = (code / 4, code.is_multiple_of(4));
    let literals = select_unpredictable(is_shift, 0, a >> (2 * u32::from(is_jump(code))));
    let replaced = select_unpredictable(code % 4 == 2, a as i32, 0);
    (literals, select_unpredictable(is_shift, (a >> 1) as i32 ^ -((a & 1) as i32), replaced))
}
