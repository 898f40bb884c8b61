//! The founders, which are kept as they are stored, and found by what they copy from the pool.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use apexz_core::dense::Rule;
use apexz_core::low_level::dense::bases::{
    Cursor, NoSources, Packed, SourceBlock, Sources, Spaces, Step, expand, packed_room,
};

use super::address_map::AddressMap;
use super::pool::Pool;
use crate::dense::kept::KeptBlock;
use crate::{Isa, Result, memory};

/// Copies are listed by the cells of the pool that they touch.
const CELL_LEN: u64 = 1 << 13;
/// A shorter copy is not listed.
const MIN_COPY_LEN: usize = 16;
/// So many founders stay expanded, in at most 32 MiB.
const EXPANDED_COUNT: usize = 512;

/// The part of a founder's copy that lies in one cell.
#[derive(Clone, Copy)]
struct Anchor {
    /// Its place in the cell.
    from: u16,
    to: u16,
    is_reverse: bool,
    founder: u32,
    /// The founder's base that comes from `from`.
    at: u32,
}

/// The bases of a founder.
pub(in crate::dense::bases) struct Expanded {
    packed: Vec<u8>,
    len: usize,
}

impl Expanded {
    pub(in crate::dense::bases) fn bases(&self) -> Packed<'_> {
        Packed::new(&self.packed, self.len)
    }
}

#[derive(Default)]
pub(in crate::dense::bases) struct Founders {
    /// In order.
    blocks: Vec<KeptBlock>,
    cells: AddressMap<u64, Vec<Anchor>>,
    /// About the bytes of both.
    size: u64,
    /// Those that were expanded last, oldest first. It saves time, and changes no result.
    expanded: Mutex<VecDeque<(u64, Arc<Expanded>)>>,
}

impl Founders {
    pub(super) fn push(&mut self, block: KeptBlock) -> Result<()> {
        let (front, founder) = (block.source()?.front, self.blocks.len() as u32);
        let script = front.script()?.ok_or(Rule::G2)?;
        let mut steps = script.steps(Isa::best(), front.literals.len());
        memory::require_headroom(0)?;
        while let Some(Step { copy, cursor, .. }) = steps.take()? {
            if copy.len() < MIN_COPY_LEN {
                continue;
            }
            let start = u64::try_from(cursor.lowest(copy.len())).or(Err(Rule::G8))?;
            let end = start + copy.len() as u64;
            for cell in start / CELL_LEN..end.div_ceil(CELL_LEN) {
                let first = cell * CELL_LEN;
                let (from, to) = (start.max(first), end.min(first + CELL_LEN));
                let passed = (from - start) as usize;
                let at =
                    if cursor.is_reverse { copy.end - 1 - passed } else { copy.start + passed };
                let [from, to] = [from, to].map(|address| (address - first) as u16);
                let anchor =
                    Anchor { from, to, is_reverse: cursor.is_reverse, founder, at: at as u32 };
                self.cells.try_reserve(1).map_err(|_| memory::refused(self.size))?;
                memory::extend(self.cells.entry(cell).or_default(), &[anchor])?;
                self.size += 2 * size_of::<Anchor>() as u64;
            }
        }
        self.size += block.payload.len() as u64;
        memory::reserve(&mut self.blocks, 1).map(|()| self.blocks.push(block))
    }

    /// About the bytes that they take.
    pub(in crate::dense::bases) fn size(&self) -> u64 {
        self.size
    }

    /// For each founder that copies the base which `cursor` gives next from the pool: where that founder
    /// starts, and the cursor that gives the base from it.
    pub(in crate::dense::bases) fn at(
        &self,
        cursor: Cursor,
    ) -> impl Iterator<Item = (u64, Cursor)> {
        let address = cursor.lowest(1) as u64;
        let place = (address % CELL_LEN) as u16;
        let anchors = self.cells.get(&(address / CELL_LEN)).into_iter().flatten();
        anchors.filter(move |anchor| (anchor.from..anchor.to).contains(&place)).map(move |anchor| {
            let (start, by) =
                (self.blocks[anchor.founder as usize].start, i64::from(place - anchor.from));
            let base =
                start as i64 + i64::from(anchor.at) + if anchor.is_reverse { -by } else { by };
            let is_reverse = anchor.is_reverse != cursor.is_reverse;
            (start, Cursor { address: base + i64::from(is_reverse), is_reverse, is_founder: true })
        })
    }

    /// The bases of the founder at `start`.
    pub(in crate::dense::bases) fn expand(
        &self,
        start: u64,
        mut pool: &Pool,
    ) -> Result<Arc<Expanded>> {
        let recent = || self.expanded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, expanded)) = recent().iter().rfind(|it| it.0 == start) {
            return Ok(expanded.clone());
        }
        let front = self.source(start)?.front;
        let script = front.script()?.ok_or(Rule::G2)?;
        let (len, mut packed) = (script.len(), memory::zeroed(packed_room(script.len()) as u64)?);
        let spaces = Spaces { start, pool: &mut pool, founders: &mut NoSources };
        expand(Isa::best(), (&front, &script), 0..len, spaces, &mut packed, &mut [])?;

        let (expanded, mut recent) = (Arc::new(Expanded { packed, len }), recent());
        if recent.len() == EXPANDED_COUNT {
            recent.pop_front();
        }
        recent.push_back((start, expanded.clone()));
        Ok(expanded)
    }

    /// The last founder that starts at `address` or before.
    fn source(&self, address: u64) -> Result<SourceBlock<'_>, Rule> {
        let before = &self.blocks[..self.blocks.partition_point(|it| it.start <= address)];
        before.last().ok_or(Rule::G8)?.source()
    }
}

impl Sources for &Founders {
    fn block(&mut self, address: u64) -> apexz_core::Result<SourceBlock<'_>> {
        Ok(self.source(address)?)
    }
}
