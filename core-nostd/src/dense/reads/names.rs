//! The names of a block's later records, from their template.
//!
//! Every part of a name is a stretch of one buffer of characters. It holds the literals, the pools,
//! and the digits of the numbers of a batch of names.

use core::ops::Range;

use super::limits::{MAX_DIGITS, MAX_FIELDS};
use super::wide::{self, MARGIN};
use crate::Isa;
use crate::bytes::{array_at, put};
use crate::dense::Rule;
use crate::entropy::fields::{Bits, Fields};
use crate::entropy::list::List;

/// The records that are decoded together, a column at a time.
pub(super) const BATCH: usize = 64;

/// The bytes after a name that [`Names::write`] may overwrite.
pub(super) const OVERRUN: usize = 32;

/// For each name of a batch, where a field's characters start, and then how many they are.
type Column = [[u32; BATCH]; 2];

const COLUMNS_LEN: usize = MAX_FIELDS * size_of::<Column>();
const DIGITS_LEN: usize = BATCH * MAX_DIGITS;

/// The scratch for the names of a block of `block_len` bytes.
pub(super) const fn room_len(block_len: usize) -> usize {
    (COLUMNS_LEN + MAX_FIELDS * DIGITS_LEN + block_len + MARGIN).next_multiple_of(64)
}

#[derive(Clone, Copy)]
enum Form<'a> {
    Number { least_digits: u32 },
    Text { pool_len: u32, letters: &'a [u8], ranks: Bits<'a>, sizes: List<'a> },
}

#[derive(Clone, Copy)]
struct Field<'a> {
    /// The literal before it.
    literal: &'a [u8],
    form: Form<'a>,
    /// The numbers, or the offsets in the pool.
    values: List<'a>,
}

/// The stored form of the names.
#[derive(Default)]
pub(super) struct Template<'a> {
    fields: [Option<Field<'a>>; MAX_FIELDS],
    last_literal: &'a [u8],
}

impl<'a> Template<'a> {
    /// Takes the template of `count` names in a block of `block_len` bytes.
    pub(super) fn parse(
        &mut self,
        fields: &mut Fields<'a>,
        count: usize,
        block_len: usize,
    ) -> Result<(), Rule> {
        let mut chars = 0;
        for field in self.fields.get_mut(..fields.byte()?.into()).ok_or(Rule::N7)? {
            let (literal, least_digits) = (fields.string()?, u32::from(fields.byte()?));
            Rule::N7.require(least_digits <= MAX_DIGITS as u32)?;
            chars += literal.len() as u64;
            *field = Some(if least_digits > 0 {
                let values = List::parse(fields, count)?;
                Field { literal, form: Form::Number { least_digits }, values }
            } else {
                let (pool_len, highest) = (fields.leb()?, usize::from(fields.byte()?));
                let letters = fields.bytes(highest + 1)?;
                let ranks = fields.bits(u64::from(pool_len) * u64::from(rank_bits(letters)))?;
                let (values, sizes) = (List::parse(fields, count)?, List::parse(fields, count)?);
                chars += u64::from(pool_len);
                Field { literal, form: Form::Text { pool_len, letters, ranks, sizes }, values }
            });
        }
        self.last_literal = fields.string()?;
        Rule::N7.require(chars + self.last_literal.len() as u64 <= block_len as u64)
    }
}

/// The bits of a rank among `letters`.
#[inline(always)]
fn rank_bits(letters: &[u8]) -> u32 {
    letters.len().next_power_of_two().trailing_zeros()
}

/// Where a literal lies among the characters. The pool or the digits of its field follow it.
#[derive(Clone, Copy, Default)]
struct Literal {
    start: u32,
    len: u32,
}

/// Decodes names a batch at a time.
pub(super) struct Names<'a, 'b> {
    template: &'b mut Template<'a>,
    literals: [Literal; MAX_FIELDS + 1],
    /// One for each field.
    columns: &'b mut [Column],
    chars: &'b mut [u8],
    literals_len: u32,
}

impl<'a, 'b> Names<'a, 'b> {
    /// Lays out the literals and the pools in `room`, which has [`room_len`] aligned bytes.
    #[inline(always)]
    pub(super) fn new(template: &'b mut Template<'a>, room: &'b mut [u8]) -> Self {
        let (columns, chars) = room.split_at_mut(COLUMNS_LEN);
        let mut literals = [Literal::default(); MAX_FIELDS + 1];
        let (mut count, mut end, mut literals_len) = (0, 0, 0);
        loop {
            let field = template.fields.get(count).and_then(Option::as_ref);
            let literal = field.map_or(template.last_literal, |field| field.literal);
            chars[end..][..literal.len()].copy_from_slice(literal);
            literals[count] = Literal { start: end as u32, len: literal.len() as u32 };
            (end, literals_len) = (end + literal.len(), literals_len + literal.len() as u32);
            end += match field.map(|field| &field.form) {
                None => break,
                Some(Form::Number { .. }) => DIGITS_LEN,
                Some(&Form::Text { pool_len, letters, ranks, .. }) => {
                    unpack_pool(letters, ranks, &mut chars[end..][..pool_len as usize]);
                    pool_len as usize
                }
            };
            count += 1;
        }
        let columns = &mut bytemuck::cast_slice_mut(columns)[..count];
        Self { template, literals, columns, chars, literals_len }
    }

    /// Decodes the next `count` names, at most [`BATCH`], and returns their lengths.
    #[inline(always)]
    pub(super) fn read(&mut self, isa: Isa, count: usize) -> Result<[u32; BATCH], Rule> {
        let mut lens = [self.literals_len; BATCH];
        let fields = self.template.fields.iter_mut().flatten();
        for (([starts, sizes], literal), field) in
            self.columns.iter_mut().zip(&self.literals).zip(fields)
        {
            let (starts, sizes) = (&mut starts[..count], &mut sizes[..count]);
            let base = literal.start + literal.len;
            field.values.read_with(isa, starts)?;
            match &mut field.form {
                Form::Number { least_digits } => {
                    Rule::N8.require(
                        starts.iter().fold(0, |most, &number| number.max(most)) < 100_000_000,
                    )?;
                    let digits = self.chars[base as usize..].as_chunks_mut().0;
                    write_numbers(starts, *least_digits, digits, sizes);
                    for (i, (start, size)) in starts.iter_mut().zip(&*sizes).enumerate() {
                        *start = base + ((i + 1) * MAX_DIGITS) as u32 - size;
                    }
                }
                Form::Text { pool_len, sizes: list, .. } => {
                    list.read_with(isa, sizes)?;
                    let ends =
                        starts.iter().zip(&*sizes).map(|(start, &size)| start.saturating_add(size));
                    Rule::N8.require(ends.fold(0, u32::max) <= *pool_len)?;
                    starts.iter_mut().for_each(|start| *start += base);
                }
            }
            lens.iter_mut().zip(&*sizes).for_each(|(len, size)| *len += size);
        }
        Ok(lens)
    }

    /// Writes the names in `range` of the batch at their `places` in `out`, a part of all at a time. A
    /// name that starts within [`OVERRUN`] bytes of the end of another is spoiled.
    #[inline(always)]
    pub(super) fn write(&self, range: Range<usize>, places: &[u32], out: &mut [u8]) {
        let mut cursors = [0; BATCH];
        let cursors = &mut cursors[range.clone()];
        cursors.copy_from_slice(&places[range.clone()]);
        for (number, literal) in self.literals[..=self.columns.len()].iter().enumerate() {
            for done in (0..literal.len).step_by(OVERRUN) {
                let chars = array_at::<OVERRUN>(self.chars, (literal.start + done) as usize);
                cursors.iter().for_each(|&at| put(out, (at + done) as usize, chars));
            }
            let Some([starts, sizes]) = self.columns.get(number) else { return };
            let (starts, sizes) = (&starts[range.clone()], &sizes[range.clone()]);
            cursors.iter_mut().for_each(|at| *at += literal.len);
            let parts =
                cursors.iter().zip(starts).map(|(&at, &start)| (at as usize, start as usize));
            if sizes.iter().fold(0, |most, &size| size.max(most)) <= MAX_DIGITS as u32 {
                parts.for_each(|(at, start)| {
                    put(out, at, array_at::<MAX_DIGITS>(self.chars, start))
                });
            } else {
                for ((at, start), &size) in parts.zip(sizes) {
                    wide::copy::<OVERRUN>(self.chars, start, out, at, size as usize);
                }
            }
            cursors.iter_mut().zip(sizes).for_each(|(at, size)| *at += size);
        }
    }

    /// Name `i` of the batch.
    #[inline(always)]
    pub(super) fn get(&self, i: usize) -> Name<'_> {
        Name { literals: &self.literals, columns: self.columns, chars: self.chars, i }
    }
}

/// One name of a batch.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    literals: &'a [Literal; MAX_FIELDS + 1],
    columns: &'a [Column],
    chars: &'a [u8],
    i: usize,
}

impl<'a> Name<'a> {
    /// Gives `put` each part in turn.
    pub(super) fn parts(&self, mut put: impl FnMut(&'a [u8])) {
        let mut put = |start: u32, len: u32| put(&self.chars[start as usize..][..len as usize]);
        for ([starts, sizes], literal) in self.columns.iter().zip(self.literals) {
            put(literal.start, literal.len);
            put(starts[self.i], sizes[self.i]);
        }
        let last = self.literals[self.columns.len()];
        put(last.start, last.len);
    }
}

#[inline(always)]
fn unpack_pool(letters: &[u8], ranks: Bits<'_>, pool: &mut [u8]) {
    const GROUP: usize = Bits::WORD as usize / 8;
    let bits = rank_bits(letters);
    for (i, chars) in pool.chunks_mut(GROUP).enumerate() {
        let mut word = ranks.word((i * GROUP) as u32 * bits);
        for char in chars {
            *char = letters[(word as usize & ((1 << bits) - 1)).min(letters.len() - 1)];
            word >>= bits;
        }
    }
}

/// Writes all eight digits of each number, and how many of them count. The compiler vectorises this.
#[inline(always)]
fn write_numbers(numbers: &[u32], least: u32, digits: &mut [[u8; MAX_DIGITS]], sizes: &mut [u32]) {
    const POWERS: [i32; 7] = [10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    // Both steps divide by a multiplication; the second does it for two numbers at once.
    let four_digits = |number: u32| {
        let hundreds = (number * 5243) >> 19;
        let pairs = hundreds | (number - 100 * hundreds) << 16;
        let tens = ((pairs * 103) >> 10) & 0x000F_000F;
        tens | (pairs - 10 * tens) << 8 | u32::from_le_bytes(*b"0000")
    };
    for ((&number, digits), size) in numbers.iter().zip(digits).zip(sizes) {
        let (high, low) = (four_digits(number / 10_000), four_digits(number % 10_000));
        *digits = (u64::from(high) | u64::from(low) << 32).to_le_bytes();
        *size = least
            .max(1 + POWERS.iter().map(|&power| u32::from(number as i32 >= power)).sum::<u32>());
    }
}
