//! Decodes a file from front to back, on threads, with no need to seek.

use std::io::{self, Read, Write};

use super::job::{JOB_LEN, Job};
use super::records::Records;
use crate::dense::kept::KeptBlock;
use crate::io::read_options::ReadOptionsExt;
use crate::{Error, Isa, ReadOptions, Result, threads};

/// About what a thread holds at the default block sizes.
const THREAD_MEMORY: u64 = 8 << 20;

/// A name, and an offset in what has it.
type Spot<'a> = (&'a str, u64);

/// Is shown a place in a file, the place in a part of it if it lies in one, and the bytes there.
type Visit<'a> = &'a mut (dyn FnMut(Spot<'_>, Option<Spot<'_>>, &[u8]) -> io::Result<()> + Send);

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
/// member has an empty name, and a safetensors file comes whole, under its own. An error from `visit`
/// is returned as [`Error::Write`].
pub fn decompress_members(
    mut input: impl Read + Send,
    options: &ReadOptions,
    mut visit: impl FnMut(&str, u64, &[u8]) -> io::Result<()> + Send,
) -> Result<Option<String>> {
    decompress_parts(&mut input, options, &mut |(name, offset), part, bytes| {
        if part.is_some() && bytes.is_empty() { Ok(()) } else { visit(name, offset, bytes) }
    })
}

/// Like [`decompress_members`], and also says in which part of its file a piece lies. An empty part
/// has an empty piece.
pub fn decompress_parts(
    input: &mut (dyn Read + Send),
    options: &ReadOptions,
    visit: Visit<'_>,
) -> Result<Option<String>> {
    decode(input, options, u64::MAX, visit)
}

/// `size` is the most bytes that the original can have.
pub(crate) fn decode(
    input: &mut (dyn Read + Send),
    options: &ReadOptions,
    size: u64,
    visit: Visit<'_>,
) -> Result<Option<String>> {
    let mut records = Records::new(Box::new(input), options.isa, options.verify);
    let mut place = Place { visit, file: None, part: None };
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
        |job| {
            job.decode(options);
            Ok(())
        },
        |job| place.take(job),
    )?;
    place.end(true)?;
    Ok(rest_warning(records.rest_len))
}

/// Checks all of a file but what its blocks decode to.
pub(super) fn check_records(input: &mut (dyn Read + Send), options: &ReadOptions) -> Result<()> {
    pass_all(&mut Records::new(Box::new(input), options.isa, true).without_sources())
}

/// The blocks of one archive that later ones may copy from.
pub(in crate::dense) fn read_sources(input: impl Read + Send, isa: Isa) -> Result<Vec<KeptBlock>> {
    let mut records = Records::new(Box::new(input), isa, true);
    pass_all(&mut records)?;
    Ok(records.shelf.take())
}

fn pass_all(records: &mut Records<'_>) -> Result<()> {
    let mut buf = Vec::new();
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
    /// The file in hand and its part, each with the bytes that it has had.
    file: Option<(String, u64)>,
    part: Option<(String, u64)>,
}

impl Place<'_> {
    fn take(&mut self, job: &mut Job) -> Result<()> {
        let mut done = 0;
        for (name, is_part, start) in std::mem::take(&mut job.members) {
            self.write(&job.decoded()[std::mem::replace(&mut done, start)..start])?;
            self.end(!is_part)?;
            *(if is_part { &mut self.part } else { &mut self.file }) = Some((name, 0));
        }
        self.write(&job.decoded()[done..])?;
        job.failure.take().map_or(Ok(()), Err)
    }

    /// Ends the part in hand, and the file too if it `is_whole`. What had no piece gets an empty one.
    fn end(&mut self, is_whole: bool) -> Result<()> {
        if let Some((_, 0)) = self.part {
            self.show(&[])?;
        }
        self.part = None;
        if is_whole && matches!(self.file, Some((_, 0))) { self.show(&[]) } else { Ok(()) }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.show(bytes) }
    }

    fn show(&mut self, bytes: &[u8]) -> Result<()> {
        let Self { visit, file: Some(file), part } = self else { return Ok(()) };
        let in_part = part.as_ref().map(|part| (part.0.as_str(), part.1));
        visit((&file.0, file.1), in_part, bytes).map_err(Error::Write)?;
        part.iter_mut().chain([file]).for_each(|place| place.1 += bytes.len() as u64);
        Ok(())
    }
}
