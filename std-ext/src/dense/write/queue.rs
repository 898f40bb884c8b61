//! Reads and indexes the next members on threads, so that small genomes can be coded side by side.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::compressor::SAMPLE_LEN;
use crate::dense::bases::is_genome;
use crate::dense::tensors::layout::Layout;
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::Options;
use crate::sequence::{Indexed, Indexer};
use crate::{Error, Result, memory, threads};

/// A genome under this size is read whole. A larger one has jobs enough of its own.
const WHOLE_LEN: usize = 8 << 20;
/// The queue is filled to this many bytes for each thread.
const THREAD_LEN: usize = 4 << 20;
/// A member counts as at least so many bytes.
const LEAST_LEN: usize = 64 << 10;

/// An input whose start has been read.
pub(super) struct Loaded<R> {
    pub(super) data: Vec<u8>,
    /// `None` if `data` is all of it.
    pub(super) rest: Option<R>,
    /// Only a genome that is named and whole has it.
    pub(super) indexed: Option<Indexed>,
}

impl<R: Read> Loaded<R> {
    fn new(name: &str, mut input: R, options: &Options) -> Result<Self> {
        let mut data = Vec::new();
        memory::reserve(&mut data, SAMPLE_LEN)?;
        let mut ends_before = |len: usize, data: &mut Vec<u8>| {
            let read = input.by_ref().take((len - data.len()) as u64).read_to_end(data);
            read.map(|_| data.len() < len).map_err(Error::Read)
        };
        let has_ended = ends_before(SAMPLE_LEN, &mut data)?;
        let is_wanted = !name.is_empty() && is_genome(&data) && Layout::header_len(&data) == 0;
        let has_ended = has_ended || is_wanted && ends_before(WHOLE_LEN, &mut data)?;
        data.shrink_to_fit();
        let index = || {
            let mut indexer = Indexer::new(SPILL_LIMIT);
            indexer.push(&data).and_then(|()| indexer.finish(1))
        };
        let indexed = (is_wanted && has_ended)
            .then(|| if options.sequence_index { index() } else { Ok(Indexed::default()) })
            .transpose()?;
        Ok(Self { data, rest: (!has_ended).then_some(input), indexed })
    }
}

/// A member's name, and its input unless that failed.
type Entry<N, R> = (N, Result<Loaded<R>>);

/// The members that are yet to be written.
pub(super) struct Queue<I, N, R> {
    unread: I,
    loaded: VecDeque<Entry<N, R>>,
    /// The weight of those.
    weight: usize,
    threads: usize,
}

impl<I: Iterator<Item = (N, R)> + Send, N: AsRef<str> + Send, R: Read + Send> Queue<I, N, R> {
    pub(super) fn new(unread: I, options: &Options) -> Self {
        let threads = threads::count(options.threads, u64::MAX);
        Self { unread, loaded: VecDeque::new(), weight: 0, threads }
    }

    /// Takes the next member.
    pub(super) fn next(&mut self, options: &Options) -> Result<Option<Entry<N, R>>> {
        // One thread gains nothing from reading ahead, and would only cool its cache.
        let room = if self.threads == 1 { 1 } else { self.threads.saturating_mul(THREAD_LEN) };
        if self.weight <= room / 2 {
            self.fill(room, options)?;
        }
        Ok(self.loaded.pop_front().inspect(|entry| self.weight -= weight(entry)))
    }

    /// The next members, as long as they are whole genomes.
    pub(super) fn genomes(&self) -> Vec<&[u8]> {
        let loaded = self.loaded.iter().map_while(|entry| entry.1.as_ref().ok());
        loaded.map_while(|it| it.indexed.is_some().then_some(&it.data[..])).collect()
    }

    /// Loads members until they weigh as much as there is `room`.
    fn fill(&mut self, room: usize, options: &Options) -> Result<()> {
        let left = self.unread.size_hint().1.map_or(u64::MAX, |left| left as u64);
        let (total, entries) = (AtomicUsize::new(self.weight), Mutex::new(Vec::new()));
        let has_room = || total.load(Relaxed) < room;
        threads::for_each(
            threads::count(self.threads, left),
            std::iter::from_fn(|| has_room().then(|| self.unread.next())?).enumerate(),
            || (),
            |(), (number, (name, input))| {
                let loaded = Loaded::new(name.as_ref(), input, options);
                let entry = (name, loaded);
                total.fetch_add(weight(&entry), Relaxed);
                threads::lock(&entries).push((number, entry));
                Ok::<_, Error>(())
            },
        )?;
        let mut entries = entries.into_inner().unwrap_or_else(PoisonError::into_inner);
        entries.sort_unstable_by_key(|entry| entry.0);
        self.loaded.extend(entries.into_iter().map(|entry| entry.1));
        self.weight = total.into_inner();
        Ok(())
    }
}

/// About the memory that an entry holds.
fn weight<N, R>(entry: &Entry<N, R>) -> usize {
    entry.1.as_ref().map_or(THREAD_LEN, |loaded| loaded.data.len().max(LEAST_LEN))
}
