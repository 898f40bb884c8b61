//! Reads a list of integers one value at a time.

use crate::Isa;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::list::List;
use crate::vectorised::vectorised;

/// A list of which a known number of values are left.
#[derive(Clone, Copy, Default)]
pub(super) struct Column<'a> {
    list: List<'a>,
    pub(super) len: usize,
}

impl<'a> Column<'a> {
    /// Takes a list of `len` values. One of none is not stored.
    #[inline]
    pub(super) fn parse(fields: &mut Fields<'a>, len: usize) -> Result<Self, Rule> {
        if len == 0 {
            return Ok(Self::default());
        }
        Ok(Self { list: List::parse(fields, len).or(Err(Rule::G1))?, len })
    }

    /// Reads as many values as are left and fit in `batch`.
    #[inline(never)] // All lists share one copy of the code.
    pub(super) fn read<'b>(
        &mut self,
        isa: Isa,
        batch: &'b mut [u32],
    ) -> Result<&'b mut [u32], Rule> {
        let len = self.len.min(batch.len());
        let (list, out) = (&mut self.list, &mut batch[..len]);
        vectorised(
            isa,
            #[inline(always)]
            || list.read_with(isa, out).or(Err(Rule::G1)),
        )?;
        self.len -= len;
        Ok(&mut batch[..len])
    }

    /// Its values, one by one.
    #[inline]
    pub(super) fn values<const BATCH_LEN: usize>(self, isa: Isa) -> Values<'a, BATCH_LEN> {
        Values { column: self, isa, batch: [0; BATCH_LEN], next: 0, end: 0 }
    }
}

/// The values of a list. Large batches are quicker to read, and small ones quicker to set up.
pub(super) struct Values<'a, const BATCH_LEN: usize = 8> {
    column: Column<'a>,
    isa: Isa,
    batch: [u32; BATCH_LEN],
    next: usize,
    end: usize,
}

impl<const BATCH_LEN: usize> Values<'_, BATCH_LEN> {
    /// The next value, if there is one.
    #[inline]
    pub(super) fn take(&mut self) -> Result<Option<u32>, Rule> {
        if self.next == self.end {
            if self.column.len == 0 {
                return Ok(None);
            }
            (self.next, self.end) = (0, self.column.read(self.isa, &mut self.batch)?.len());
        }
        self.next += 1;
        Ok(Some(self.batch[(self.next - 1) % BATCH_LEN]))
    }

    /// The next values, as far as they have been read.
    #[inline(always)]
    pub(super) fn ready(&self) -> &[u32] {
        &self.batch[self.next..self.end]
    }

    /// Drops so many of those.
    #[inline(always)]
    pub(super) fn skip(&mut self, count: usize) {
        self.next += count;
    }
}

/// The next value of each of several lists, which are equally long.
#[inline]
pub(super) fn take_row<const N: usize>(
    lists: &mut [Values<'_>; N],
) -> Result<Option<[u32; N]>, Rule> {
    let mut row = [0; N];
    for (value, list) in row.iter_mut().zip(lists) {
        let Some(next) = list.take()? else { return Ok(None) };
        *value = next;
    }
    Ok(Some(row))
}

#[inline]
pub(super) fn take_leb(fields: &mut Fields<'_>) -> Result<usize, Rule> {
    Ok(fields.leb().or(Err(Rule::G1))? as usize)
}

/// Takes a count from 1 to `most` if it `is_present`.
#[inline]
pub(super) fn take_count(
    fields: &mut Fields<'_>,
    is_present: bool,
    most: usize,
) -> Result<usize, Rule> {
    if !is_present {
        return Ok(0);
    }
    Some(take_leb(fields)?).filter(|count| (1..=most).contains(count)).ok_or(Rule::G2)
}
