//! The pages of the pool, back to back, so that an alignment need not mind where they end.

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::bases::{Cursor, Front, Packed, Page, Pages, packed_room};

use crate::{Result, memory};

/// Where a page starts.
#[derive(Clone, Copy)]
struct Entry {
    /// Among all the bases.
    place: usize,
    address: u64,
    /// The bytes of its block's payload.
    stored: usize,
}

#[derive(Default)]
pub(in crate::dense::bases) struct Pool {
    packed: Vec<u8>,
    len: usize,
    /// In order, and none is empty.
    pages: Vec<Entry>,
}

impl Pool {
    pub(super) fn push(&mut self, address: u64, front: &Front<'_>) -> Result<()> {
        let Front { literals, stored, .. } = *front;
        if !literals.is_empty() {
            memory::resize(&mut self.packed, packed_room(self.len + literals.len()))?;
            memory::extend(&mut self.pages, &[Entry { place: self.len, address, stored }])?;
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

    /// The last page that starts at `address` or before, or else an empty one.
    pub(in crate::dense::bases) fn page_at(&self, address: u64) -> Page<'_> {
        match self.pages.partition_point(|page| page.address <= address).checked_sub(1) {
            Some(number) => {
                let Entry { address, stored, .. } = self.pages[number];
                Page { start: address, bases: self.page(number), stored }
            }
            None => Page::default(),
        }
    }

    fn page(&self, number: usize) -> Packed<'_> {
        let end = self.pages.get(number + 1).map_or(self.len, |next| next.place);
        Packed::new(&self.packed, end).skip(self.pages[number].place)
    }
}

impl Pages for &Pool {
    fn page(&mut self, address: u64) -> apexz_core::Result<Page<'_>> {
        let page = self.page_at(address);
        Rule::G8.require(address - page.start < page.bases.len() as u64)?;
        Ok(page)
    }
}
