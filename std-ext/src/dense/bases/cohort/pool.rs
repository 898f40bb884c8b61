//! The pages of the pool, back to back, so that an alignment need not mind where they end.

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::bases::{Cursor, Packed, Pages, packed_room};

use crate::{Result, memory};

/// Where a page starts.
#[derive(Clone, Copy)]
struct Page {
    /// Among all the bases.
    place: usize,
    address: u64,
}

#[derive(Default)]
pub(in crate::dense::bases) struct Pool {
    packed: Vec<u8>,
    len: usize,
    /// In order, and none is empty.
    pages: Vec<Page>,
}

impl Pool {
    pub(super) fn push(&mut self, address: u64, literals: Packed<'_>) -> Result<()> {
        if !literals.is_empty() {
            memory::resize(&mut self.packed, packed_room(self.len + literals.len()))?;
            memory::extend(&mut self.pages, &[Page { place: self.len, address }])?;
            literals.write(false, &mut self.packed, self.len);
            self.len += literals.len();
        }
        Ok(())
    }

    pub(in crate::dense::bases) fn bases(&self) -> Packed<'_> {
        Packed::new(&self.packed, self.len)
    }

    /// The cursor that stands at this `place` of the bases, and how far it can go within its page.
    pub(in crate::dense::bases) fn cursor(
        &self,
        place: usize,
        is_reverse: bool,
    ) -> (Cursor, usize) {
        let next = place - usize::from(is_reverse);
        let number = self.pages.partition_point(|page| page.place <= next) - 1;
        let (page, len) = (self.pages[number], self.page(number).len());
        let at = place - page.place;
        let cursor =
            Cursor { address: page.address as i64 + at as i64, is_reverse, is_founder: false };
        (cursor, if is_reverse { at } else { len - at })
    }

    /// The address and the bases of the last page that starts at `address` or before. Without one,
    /// there are no bases.
    pub(in crate::dense::bases) fn page_at(&self, address: u64) -> (u64, Packed<'_>) {
        match self.pages.partition_point(|page| page.address <= address).checked_sub(1) {
            Some(number) => (self.pages[number].address, self.page(number)),
            None => Default::default(),
        }
    }

    fn page(&self, number: usize) -> Packed<'_> {
        let end = self.pages.get(number + 1).map_or(self.len, |next| next.place);
        Packed::new(&self.packed, end).skip(self.pages[number].place)
    }
}

impl Pages for &Pool {
    fn page(&mut self, address: u64) -> apexz_core::Result<(u64, Packed<'_>)> {
        let (start, bases) = self.page_at(address);
        Rule::G8.require(address - start < bases.len() as u64)?;
        Ok((start, bases))
    }
}
