//! Decodes a file from front to back, on threads, with no need to seek.

use std::io::{self, Read, Write};
use std::sync::Arc;

use apexz_core::SourceKind;
use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{Block, Record, ScratchLayout, id, load_tables};

use super::records::{Event, Records, Shared};
use crate::io::read_options::ReadOptionsExt;
use crate::{Error, ReadOptions, Result, memory, threads};

/// A job ends once it has this many original bytes, or this many members.
const JOB_LEN: usize = 1 << 20;
const JOB_MEMBERS: usize = 1 << 10;
/// About what a thread holds at the default block sizes.
const THREAD_MEMORY: u64 = 8 << 20;

/// Is shown a member's name, an offset in the member, and the bytes there.
type Visit<'a> = &'a mut (dyn FnMut(&str, u64, &[u8]) -> io::Result<()> + Send);

/// Decodes an `.apz` file from `input` to `output`, in bounded memory and with no temporary file.
///
/// Every byte of the file is checked. If it is damaged or cut short, all that comes before the fault
/// is written, and then the error is returned. The result is a warning for the user, as that of
/// [`Archive::warning`](crate::lossless::Archive::warning).
pub fn decompress_stream(
    input: impl Read + Send,
    mut output: impl Write + Send,
    options: &ReadOptions,
) -> Result<Option<String>> {
    let warning = decompress_members(input, options, |_, _, bytes| output.write_all(bytes))?;
    output.flush().map_err(Error::Write).map(|()| warning)
}

/// Like [`decompress_stream`], but shows `visit` the original in pieces, each with the name of its
/// member and its offset in that.
///
/// Each member has exactly one piece at offset 0, which is empty if the member is. Data that is no
/// member has an empty name. An error from `visit` is returned as [`Error::Write`].
pub fn decompress_members(
    mut input: impl Read + Send,
    options: &ReadOptions,
    mut visit: impl FnMut(&str, u64, &[u8]) -> io::Result<()> + Send,
) -> Result<Option<String>> {
    decode(&mut input, options, u64::MAX, &mut visit)
}

/// `size` is the most bytes that the original can have.
pub(crate) fn decode(
    input: &mut (dyn Read + Send),
    options: &ReadOptions,
    size: u64,
    visit: Visit<'_>,
) -> Result<Option<String>> {
    let mut records = Records::new(input, options.isa, options.verify);
    let mut place = Place { visit, name: None, offset: 0 };
    let affordable = options.memory_limit.map_or(u64::MAX, |limit| limit / THREAD_MEMORY);
    let mut has_ended = false;
    threads::pipeline(
        options.threads_for(affordable.min(size / JOB_LEN as u64)),
        Job::default,
        |job| {
            let goes_on = !has_ended;
            has_ended = has_ended || !job.fill(&mut records);
            Ok(goes_on)
        },
        |job| job.decode(options),
        |job| job.drain(&mut place),
    )?;
    place.begin(None)?;
    Ok(rest_warning(records.rest_len))
}

/// Checks all of a file but what its blocks decode to.
pub(super) fn check_records(input: &mut (dyn Read + Send), options: &ReadOptions) -> Result<()> {
    let (mut records, mut buf) = (Records::new(input, options.isa, true), Vec::new());
    while records.next(&mut buf)?.is_some() {
        crate::interrupt::check()?;
        buf.clear();
    }
    Ok(())
}

/// What to say of `len` bytes behind the last archive.
pub(crate) fn rest_warning(len: u64) -> Option<String> {
    (len > 0).then(|| {
        format!("{len} bytes at the end are an unfinished append or padding, and are not read")
    })
}

/// Where in the original the next bytes belong.
struct Place<'a> {
    visit: Visit<'a>,
    /// The member in hand.
    name: Option<String>,
    offset: u64,
}

impl Place<'_> {
    /// Ends the member in hand, and begins the next if there is one.
    fn begin(&mut self, next: Option<String>) -> Result<()> {
        match (std::mem::replace(&mut self.name, next), std::mem::take(&mut self.offset)) {
            (Some(name), 0) => (self.visit)(&name, 0, &[]).map_err(Error::Write),
            _ => Ok(()),
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if let (Some(name), [_, ..]) = (&self.name, bytes) {
            (self.visit)(name, self.offset, bytes).map_err(Error::Write)?;
            self.offset += bytes.len() as u64;
        }
        Ok(())
    }
}

/// A run of blocks that need the same shared record, and the memory to decode them.
#[derive(Default)]
struct Job {
    records: Vec<u8>,
    shared: Option<Arc<Shared>>,
    /// The members that start among the blocks, and where in `out`.
    members: Vec<(String, usize)>,
    len: usize,
    /// What stopped the reading. The blocks before it are still written.
    failure: Option<Error>,

    out: Vec<u8>,
    parts: ScratchLayout,
    scratch: Vec<u8>,
    /// The shared record whose tables `scratch` holds.
    loaded: Option<Arc<Shared>>,
}

impl Job {
    /// Takes the next blocks, and returns whether more may follow.
    fn fill(&mut self, records: &mut Records<'_>) -> bool {
        self.records.clear();
        (self.shared, self.len) = (records.shared.clone(), 0);
        while self.len < JOB_LEN && self.members.len() < JOB_MEMBERS {
            match records.next(&mut self.records) {
                Ok(Some(Event::Block(span))) => self.len += span as usize,
                Ok(Some(Event::Member(name))) => self.members.push((name, self.len)),
                Ok(Some(Event::Shared)) => break,
                Ok(None) => return false,
                Err(error) => {
                    self.failure = Some(error);
                    return false;
                }
            }
            // A new archive forgets the shared records of the last.
            if self.shared.is_some() && records.shared.is_none() {
                break;
            }
        }
        true
    }

    fn decode(&mut self, options: &ReadOptions) -> Result<()> {
        options.check_memory(self.len as u64)?;
        let (mut records, mut out) =
            (self.records.as_slice(), memory::room(&mut self.out, self.len)?);
        while !records.is_empty() {
            let record = Record::parse(records)?;
            let (block, span) = (Block::parse(&record)?, record.head().span());
            let parts = self.parts.covering(span, block.kind().bit(), SourceKind::Slice);
            if parts != self.parts {
                options.check_memory(parts.total() as u64)?;
                memory::room(&mut self.scratch, parts.total())?;
                (self.parts, self.loaded) = (parts, None);
            }
            let buffers = parts.split(&mut self.scratch);
            if let Some(number) = block.tables() {
                let needed = (id::SHARED + block.kind() as u8, number);
                let shared = self.shared.as_ref().filter(|it| (it.id, it.number) == needed);
                let shared = shared.ok_or(Rule::C8)?;
                if self.loaded.take().is_none_or(|loaded| !Arc::ptr_eq(&loaded, shared)) {
                    load_tables(options.isa, block.kind(), &shared.payload, buffers.model)?;
                }
                self.loaded = Some(shared.clone());
            }
            let decoded;
            (decoded, out) = out.split_at_mut(span as usize);
            block.decode(options.isa, buffers.model, buffers.work, decoded, 0..span as usize)?;
            records = &records[record.head().record_len() as usize..];
        }
        Ok(())
    }

    fn drain(&mut self, place: &mut Place<'_>) -> Result<()> {
        let mut done = 0;
        for (name, start) in self.members.drain(..) {
            place.write(&self.out[std::mem::replace(&mut done, start)..start])?;
            place.begin(Some(name))?;
        }
        place.write(&self.out[done..self.len])?;
        self.failure.take().map_or(Ok(()), Err)
    }
}
