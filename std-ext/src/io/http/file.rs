//! A file on a web server, read by range requests.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex};
use std::{fmt, slice};

use super::agent::CONNECTIONS;
use super::answer::{Content, Version};
use super::cache::{Cache, Extent, MAX_READ_AHEAD};
use super::client::Client;
use super::fault::Fault;
use super::options::HttpOptions;
use super::per_process::PerProcess;
use super::url::redact;
use crate::io::read_at::Remote;
use crate::threads::{self, lock};
use crate::{Error, ReadAt, interrupt, memory};

/// The first request, which also tells the size. It takes a small file whole.
const FIRST_LEN: usize = 64 << 10;

/// A file at an `http` or `https` URL, as storage for an archive or an array.
///
/// Reads that lie close share a request, and reading on makes the requests grow. It keeps up to
/// 128 MiB of what it has fetched. A read fails if the file has changed since it was opened. Threads
/// may share it, and a forked child makes connections of its own.
///
/// ```no_run
/// use apexz::io::{HttpFile, HttpOptions};
///
/// let options = HttpOptions::new().header("Authorization", "Bearer TOKEN")?;
/// let file = HttpFile::open("https://example.org/genome.fa.apz", &options)?;
/// let archive = apexz::lossless::Archive::new(file)?;
/// # Ok::<(), apexz::Error>(())
/// ```
pub struct HttpFile {
    /// The URL without its secrets.
    name: String,
    size: u64,
    version: Version,
    session: PerProcess<Session>,
}

struct Session {
    client: Client,
    cache: Mutex<Cache>,
    /// Tells that an extent has its outcome.
    settled: Condvar,
}

impl Session {
    fn new(client: Client, size: u64) -> Self {
        Self { client, cache: Cache::new(size).into(), settled: Condvar::new() }
    }

    /// Gives `extent` its outcome, unless it has one. A later read asks again for one that failed.
    fn settle(&self, extent: &Arc<Extent>, outcome: Result<Vec<u8>, Fault>) {
        let mut cache = lock(&self.cache);
        if extent.bytes.get_or_init(|| outcome).is_err() {
            cache.remove(extent);
        }
        self.settled.notify_all();
    }

    /// Waits for an extent that another thread may be fetching. `None` if that one was interrupted.
    fn wait_for<'a>(&self, extent: &'a Extent) -> Result<Option<&'a [u8]>, Fault> {
        loop {
            let cache = lock(&self.cache);
            match extent.bytes.get() {
                Some(Ok(bytes)) => return Ok(Some(bytes)),
                Some(Err(fault)) if fault.is_interruption() => return Ok(None),
                Some(Err(fault)) => return Err(fault.clone()),
                None => drop(self.settled.wait_timeout(cache, interrupt::PERIOD)),
            }
            interrupt::check()?;
        }
    }
}

impl HttpFile {
    /// Opens the file at `url`, with one request.
    ///
    /// If the server ignores ranges, that is an [`Error::Read`] of the kind
    /// [`Unsupported`](ErrorKind::Unsupported).
    pub fn open(url: &str, options: &HttpOptions) -> Result<Self, Error> {
        let client = Client::new(url, options)?;
        let (size, version, first) = client.persist(|| first_request(&client))?;
        let session = Session::new(client, size);
        if !first.is_empty() {
            let extent = lock(&session.cache).insert(0..first.len() as u64);
            session.settle(&extent, Ok(first));
        }
        Ok(Self { name: redact(url), size, version, session: PerProcess::new(session) })
    }

    fn session(&self) -> &Session {
        self.session.get(|parent| Session::new(parent.client.detached(), self.size))
    }

    /// Fetches extents that this thread has claimed, several at once.
    fn fetch_all(&self, claimed: &[Arc<Extent>]) -> Result<(), Fault> {
        let session = self.session();
        let fetch = |(): &mut (), extent: &Arc<Extent>| {
            self.fetch(&extent.range).map(|bytes| session.settle(extent, Ok(bytes)))
        };
        let threads = claimed.len().min(CONNECTIONS);
        threads::for_each(threads, claimed.iter(), || (), fetch).inspect_err(|fault| {
            claimed.iter().for_each(|extent| session.settle(extent, Err(fault.clone())));
        })
    }

    fn fetch(&self, range: &Range<u64>) -> Result<Vec<u8>, Fault> {
        let (mut bytes, mut filled) = (memory::zeroed(range.end - range.start)?, 0);
        let client = &self.session().client;
        client.persist(|| {
            // A retry goes on where the last try broke off, and a server may limit a range's length.
            while filled < bytes.len() {
                let start = range.start + filled as u64;
                let mut answer = client.get(Some(start..range.end))?;
                let (held, size) = match answer.content() {
                    Some(Content::Part { range, size }) => (range, size),
                    Some(Content::Whole { size }) => (0..self.size, size.unwrap_or(self.size)),
                    None => (0..0, self.size),
                };
                if size != self.size || answer.version().differs_from(&self.version) {
                    return Err(Fault::other("the file has changed since it was opened"));
                } else if held.start != start || held.is_empty() {
                    let why =
                        format!("{} did not send the range that was asked for", answer.server);
                    return Err(Fault::passing(ErrorKind::Other, why));
                }
                let end = (held.end.min(range.end) - range.start) as usize;
                answer.body.fill(&mut bytes[..end], &mut filled)?;
                if filled < end {
                    return Err(Fault::cut_short(&answer.server));
                }
            }
            Ok(())
        })?;
        Ok(bytes)
    }

    /// Fills the start of `buf` from `offset`, and returns how much of it.
    fn read_some(&self, buf: &mut [u8], offset: u64) -> Result<usize, Fault> {
        let (session, range) =
            (self.session(), offset..offset + MAX_READ_AHEAD.min(buf.len() as u64));
        let (claimed, extents) = {
            let mut cache = lock(&session.cache);
            let found = (cache.claim(slice::from_ref(&range)), cache.read(&range));
            cache.trim();
            found
        };
        self.fetch_all(&claimed)?;
        let mut filled = 0;
        for extent in extents {
            let Some(bytes) = session.wait_for(&extent)? else { break };
            filled += copy((extent.range.start, bytes), offset + filled as u64, &mut buf[filled..]);
        }
        Ok(filled)
    }
}

/// The size and the version of the file, and its first bytes.
fn first_request(client: &Client) -> Result<(u64, Version, Vec<u8>), Fault> {
    let mut answer = client.get(Some(0..FIRST_LEN as u64))?;
    let (mut bytes, mut len) = (vec![0; FIRST_LEN + 1], 0);
    let size = match answer.content() {
        Some(Content::Part { range, size }) if range.start == 0 => {
            answer.body.fill(&mut bytes[..range.end.min(FIRST_LEN as u64) as usize], &mut len)?;
            Some(size)
        }
        // A server may answer so if the range covers the whole file.
        Some(Content::Whole { .. }) => {
            answer.body.fill(&mut bytes, &mut len)?;
            (len <= FIRST_LEN).then_some(len as u64)
        }
        _ => None,
    };
    bytes.truncate(len);
    if answer.is_web_page(&bytes) {
        let advice = "it may want a login, or the address of the raw file";
        return Err(Fault::other(format!("{} sent a web page: {advice}", answer.server)));
    }
    let why = || format!("{} ignores range requests", answer.server);
    let size = size.ok_or_else(|| Fault::lasting(ErrorKind::Unsupported, why()))?;
    Ok((size, answer.version(), bytes))
}

/// Copies what `bytes`, which lie at `start`, have from `offset` on. Returns how much that is.
fn copy((start, bytes): (u64, &[u8]), offset: u64, buf: &mut [u8]) -> usize {
    let bytes = offset.checked_sub(start).map_or(&[][..], |skipped| &bytes[skipped as usize..]);
    let len = bytes.len().min(buf.len());
    buf[..len].copy_from_slice(&bytes[..len]);
    len
}

fn range_of(buf: &[u8], offset: u64) -> Range<u64> {
    offset..offset.saturating_add(buf.len() as u64)
}

impl ReadAt for HttpFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        if !buf.is_empty() && range_of(buf, offset).end > self.size {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let mut filled = 0;
        while filled < buf.len() {
            filled += self.read_some(&mut buf[filled..], offset + filled as u64)?;
        }
        Ok(())
    }

    fn read_batch(&self, requests: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        self.prefetch(&mut Vec::from_iter(requests.iter().map(|(at, buf)| range_of(buf, *at))))?;
        requests.iter_mut().try_for_each(|(offset, buf)| self.read_exact_at(buf, *offset))
    }

    fn as_remote(&self) -> Option<&dyn Remote> {
        Some(self)
    }
}

impl Remote for HttpFile {
    fn read_cached(&self, buf: &mut [u8], offset: u64) -> bool {
        if buf.is_empty() {
            return true;
        }
        let (extents, mut filled) = (lock(&self.session().cache).read(&range_of(buf, offset)), 0);
        for extent in extents {
            let Some(Ok(bytes)) = extent.bytes.get() else { break };
            filled += copy((extent.range.start, bytes), offset + filled as u64, &mut buf[filled..]);
        }
        filled == buf.len()
    }

    fn prefetch(&self, ranges: &mut [Range<u64>]) -> io::Result<u64> {
        ranges.sort_unstable_by_key(|range| range.start);
        let cache = &self.session().cache;
        let claimed = lock(cache).claim(ranges);
        lock(cache).trim();
        self.fetch_all(&claimed)?;
        Ok(claimed.iter().map(|extent| extent.range.end - extent.range.start).sum())
    }
}

impl fmt::Debug for HttpFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpFile").field("url", &self.name).field("size", &self.size).finish()
    }
}
