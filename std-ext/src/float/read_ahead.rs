//! Fetches the index and table entries of several groups at once.
//!
//! A group needs its index entry, its table entries and its records, from three parts of the file.
//! The first two are small, so a read of neighbouring groups takes them in one batch.

use std::io;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use apexz_core::low_level::float::{ENTRY_LEN, HeaderExt, INDEX_ENTRY_LEN, Layout};

use crate::ReadAt;

/// The most groups whose entries are fetched at once.
const MAX_GROUPS: u64 = 64;

/// Storage for one read of a float file.
pub(super) struct ReadAhead<'a> {
    input: &'a dyn ReadAt,
    /// The table, and the index if there is one.
    parts: [Part; 2],
    groups: u64,
    window: Mutex<Window>,
}

/// A part of the file that has entries of one length for each group.
#[derive(Clone, Copy)]
struct Part {
    start: u64,
    len: u64,
    per_group: u64,
    /// The bytes after a group's entries that are read with them.
    overlap: u64,
}

struct Window {
    groups: Range<u64>,
    /// The groups to fetch if the next that is needed does not follow these.
    first_count: u64,
    bytes: [Vec<u8>; 2],
}

impl<'a> ReadAhead<'a> {
    /// The read is known to take at least `groups` groups in a row.
    pub(super) fn new(input: &'a dyn ReadAt, layout: &Layout, groups: u64) -> Self {
        let header = layout.header();
        let table = Part {
            start: layout.table_at(),
            len: header.table_len(),
            per_group: (header.tiles_per_group() * ENTRY_LEN) as u64,
            overlap: 0,
        };
        let (start, per_group) = (layout.index_at(), INDEX_ENTRY_LEN as u64);
        // The next entry starts with the offset at which this group ends.
        let (len, overlap) = start.map_or((0, 0), |_| (header.groups() * per_group, 8));
        let index = Part { start: start.unwrap_or(0), len, per_group, overlap };
        let window = Window { groups: 0..0, first_count: groups.max(1), bytes: Default::default() };
        Self { input, parts: [table, index], groups: header.groups(), window: window.into() }
    }

    /// Loads a window from group `first` on. It doubles for as long as groups are read in order.
    fn load(&self, window: &mut Window, first: u64) -> io::Result<()> {
        let Range { start, end } = std::mem::take(&mut window.groups);
        let count = if first == end && end > 0 { 2 * (end - start) } else { window.first_count };
        let groups = first..self.groups.min(first + count.min(MAX_GROUPS));
        let requests = self.parts.iter().zip(&mut window.bytes).filter(|(part, _)| part.len > 0);
        let mut requests = Vec::from_iter(requests.map(|(part, bytes)| {
            let [from, to] = [groups.start, groups.end].map(|it| part.len.min(it * part.per_group));
            bytes.resize((to - from + part.overlap) as usize, 0);
            (part.start + from, bytes.as_mut_slice())
        }));
        self.input.read_batch(&mut requests).map(|()| window.groups = groups)
    }
}

impl ReadAt for ReadAhead<'_> {
    fn size(&self) -> io::Result<u64> {
        self.input.size()
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        let holds = |part: &Part| (part.start..part.start + part.len).contains(&offset);
        let Some(which) = self.parts.iter().position(holds) else {
            return self.input.read_exact_at(buf, offset);
        };
        let Part { start, per_group, .. } = self.parts[which];
        let mut window = self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if !window.groups.contains(&((offset - start) / per_group)) {
            self.load(&mut window, (offset - start) / per_group)?;
        }
        window.bytes[which].read_exact_at(buf, offset - start - window.groups.start * per_group)
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        self.input.as_bytes()
    }
}
