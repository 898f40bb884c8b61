//! Writes an archive member by member.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use super::ahead::Ahead;
use super::append::Append;
use super::compressor::{Compressor, check_options};
use super::queue::{Loaded, Queue};
use super::sink::Sink;
use crate::dense::bases::Genomes;
use crate::dense::member::label;
use crate::dense::planes::Cursor;
use crate::dense::{Tensor, field, planes};
use crate::io::jobs::Sampled;
use crate::io::read_at::read_full;
use crate::io::spill::SPILL_LIMIT;
use crate::lossless::{Options, Summary};
use crate::sequence::record::quoted;
use crate::{Error, Result, memory};

/// Writes an `.apz` archive of named members, in one pass.
///
/// Named members that are genomes form a cohort: each copies from those before it. For that the writer
/// keeps two to three bytes for each base that is new. Anything else is written in bounded memory.
///
/// The archive is whole only after [`finish`](Self::finish). Of the [`Options`], the profile and the
/// trailer have no say here.
pub struct Writer<W> {
    pub(super) output: W,
    pub(super) options: Options,
    /// `None` once a write has failed.
    pub(super) sink: Option<Sink>,
    pub(super) genomes: Genomes,
    pub(super) names: HashSet<String>,
    append: Option<Append>,
}

impl Writer<File> {
    /// A writer that adds members to the archive at `path`, whose own are not coded again.
    ///
    /// The file keeps its old content until [`finish`](Self::finish) succeeds, however the process
    /// ends. It is an error if another append to it is under way.
    pub fn append(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        check_options(options)?;
        let (append, sink, names) = Append::begin(path.as_ref(), options.isa)?;
        let writer = Self::new(append.output()?, options)?;
        let genomes = Genomes::resume(append.sources(options.isa)?);
        Ok(Self { sink: Some(sink), genomes, names, append: Some(append), ..writer })
    }
}

impl<W: Write + Send> Writer<W> {
    /// A writer of a new archive.
    pub fn new(output: W, options: &Options) -> Result<Self> {
        check_options(options)?;
        Ok(Self {
            output,
            options: options.clone(),
            sink: Some(Sink::new(options.isa)),
            genomes: Genomes::default(),
            names: HashSet::new(),
            append: None,
        })
    }

    /// Adds all of `input` as a member, and says what that did. With an empty `name` it is part of the
    /// original, but no member that can be opened alone. The tensors of a safetensors or `.npy` file
    /// become members of their own, as with [`add_file`](Self::add_file).
    ///
    /// A name that is taken, has a control character or is over 1,024 bytes long is refused, and the
    /// writer can go on. After any other error it cannot.
    pub fn add(&mut self, name: &str, mut input: impl Read + Send) -> Result<Summary> {
        self.add_member(name, &mut input)
    }

    /// Like [`add`](Self::add) for each name and input, and with the same bytes. It reads several inputs
    /// at once and codes small genomes side by side, so no input may wait for another to be read.
    ///
    /// `added` is told of each member in turn. An error concerns the first that it was not told of.
    pub fn add_all<N: AsRef<str> + Send, R: Read + Send>(
        &mut self,
        members: impl IntoIterator<Item = (N, R), IntoIter: Send>,
        mut added: impl FnMut(Summary),
    ) -> Result<()> {
        let mut queue = Queue::new(members.into_iter().fuse(), &self.options);
        let mut ahead = Ahead::default();
        while let Some((name, loaded)) = queue.next(&self.options)? {
            let (name, Loaded { data, rest, indexed }) = (name.as_ref(), loaded?);
            added(match (indexed, rest) {
                (Some(indexed), _) => {
                    let claimed = self.claim_member(name)?;
                    let (mut member, before) = self.begin_member(claimed, &data)?;
                    let later = (&queue.genomes()[..], &mut ahead);
                    member.push_whole((&data, indexed), later, &mut self.output)?;
                    self.end_member(member, before)?
                }
                (None, Some(rest)) => self.add(name, data.chain(rest))?,
                (None, None) => self.add(name, &data[..])?,
            });
        }
        Ok(())
    }

    /// Adds each tensor, with its bytes, as a member that has a type and a shape. Nothing is lost.
    ///
    /// The threads work across the tensors, so one call is faster than many. The level has no say. If a name
    /// or a length is refused, nothing is added and the writer can go on.
    pub fn add_tensors(&mut self, tensors: &[(Tensor, &[u8])]) -> Result<Summary> {
        tensors.iter().try_for_each(|(tensor, bytes)| tensor.check_size(bytes.len() as u64))?;
        let heads: Vec<_> = tensors.iter().map(|(tensor, _)| tensor).collect();
        self.add_planes((&heads, &mut Cursor::default()), &mut |index, range, job| {
            *job = Cow::Borrowed(&tensors[index].1[range.start as usize..range.end as usize]);
            Ok(true)
        })
    }

    /// Like [`add_tensors`](Self::add_tensors), from an `input` that has their bytes back to back. It reads
    /// no further.
    pub fn add_tensors_from(
        &mut self,
        tensors: &[Tensor],
        mut input: impl Read + Send,
    ) -> Result<Summary> {
        self.add_planes(
            (&Vec::from_iter(tensors), &mut Cursor::default()),
            &mut |index, range, job| {
                memory::resize(job.to_mut(), (range.end - range.start) as usize)?;
                let len = read_full(&mut input, job.to_mut())?;
                if len < job.len() {
                    tensors[index].check_size(range.start + len as u64)?;
                }
                Ok(true)
            },
        )
    }

    pub(super) fn add_planes(
        &mut self,
        (tensors, cursor): (&[&Tensor], &mut Cursor),
        load: planes::Load<'_, '_>,
    ) -> Result<Summary> {
        self.claim_all(tensors.iter().map(|tensor| tensor.name()))?;
        let mut sink = self.take_sink()?;
        let before = (sink.contents.size, sink.len);
        planes::write_members(&mut sink, (tensors, cursor), load, &self.options, &mut self.output)?;
        Ok(self.put_back(sink, before, Vec::new()))
    }

    /// Like [`add`](Self::add), for a [`field`]: an array of floats within the bound of `options`.
    pub fn add_field<'a>(
        &mut self,
        name: &str,
        input: impl Into<field::Input<'a>>,
        options: &field::Options,
    ) -> Result<field::Summary> {
        add_field_with(self, name, input.into(), options, None)
    }

    pub(super) fn add_plain(
        &mut self,
        claimed: (Sink, Vec<u8>),
        input: Sampled<'_>,
    ) -> Result<Summary> {
        let (mut member, before) = self.begin_member(claimed, input.sample())?;
        let job_len = member.job_len();
        input.feed(job_len, |jobs, next| member.push(jobs, next, &mut self.output))?;
        self.end_member(member, before)
    }

    /// Takes the name, and returns the archive and the member's label.
    pub(super) fn claim_member(&mut self, name: &str) -> Result<(Sink, Vec<u8>)> {
        let label = label(name, None)?;
        self.claim(name)?;
        Ok((self.take_sink()?, label))
    }

    /// Also returns the sizes of the original and of the archive before the member.
    fn begin_member(
        &mut self,
        (sink, label): (Sink, Vec<u8>),
        sample: &[u8],
    ) -> Result<(Compressor, (u64, u64))> {
        let (before, genomes) = ((sink.contents.size, sink.len), std::mem::take(&mut self.genomes));
        Ok((Compressor::begin((sink, genomes), label, &self.options, sample, SPILL_LIMIT)?, before))
    }

    fn end_member(&mut self, member: Compressor, before: (u64, u64)) -> Result<Summary> {
        let (sink, genomes, warnings) = member.end(&mut self.output)?;
        self.genomes = genomes;
        Ok(self.put_back(sink, before, warnings))
    }

    /// Keeps `sink` for the next member, and says how much it has grown.
    pub(super) fn put_back(
        &mut self,
        sink: Sink,
        before: (u64, u64),
        warnings: Vec<String>,
    ) -> Summary {
        let (original_size, archive_size) = (sink.contents.size - before.0, sink.len - before.1);
        self.sink = Some(sink);
        Summary { original_size, archive_size, warnings }
    }

    /// Ends the archive. After an append, the file is synced to its disk.
    pub fn finish(mut self) -> Result<()> {
        let mut sink = self.take_sink()?;
        match self.append {
            Some(append) => append.commit(sink),
            None => sink.finish(&mut self.output),
        }
    }

    fn claim(&mut self, name: &str) -> Result<()> {
        self.check_free(name)?;
        self.names.extend((!name.is_empty()).then(|| name.into()));
        Ok(())
    }

    pub(super) fn check_free(&self, name: &str) -> Result<()> {
        if self.names.contains(name) {
            return Err(taken(name));
        }
        Ok(())
    }

    /// Takes all of `names`, or none.
    pub(super) fn claim_all<'a>(
        &mut self,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<()> {
        names.clone().enumerate().try_for_each(|(taken, name)| {
            self.claim(name).inspect_err(|_| {
                names.clone().take(taken).for_each(|name| _ = self.names.remove(name));
            })
        })
    }

    pub(super) fn take_sink(&mut self) -> Result<Sink> {
        self.sink.take().ok_or_else(|| Error::Invalid("an earlier member failed".into()))
    }
}

/// As [`Writer::add_field`], with the tiles coded by `engine`, or else by the CPU.
pub fn add_field_with(
    writer: &mut Writer<impl Write + Send>,
    name: &str,
    input: field::Input<'_>,
    options: &field::Options,
    engine: Option<field::engine::Engine<'_>>,
) -> Result<field::Summary> {
    let label = field::compress::prepare(name, &input, options)?;
    writer.claim(name)?;
    let mut sink = writer.take_sink()?;
    let summary = field::compress::write_member(
        &mut sink,
        label,
        &input,
        (options, engine),
        &mut writer.output,
    )?;
    writer.sink = Some(sink);
    Ok(summary)
}

pub(super) fn taken(name: &str) -> Error {
    Error::Invalid(format!("the archive already has a member named {}", quoted(name.as_bytes())))
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("options", &self.options).finish_non_exhaustive()
    }
}
