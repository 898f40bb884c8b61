//! Compresses files as the members of a new archive, or of one that exists.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::hash::Hasher;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use apexz::dense::{Tensor, Writer};
use apexz::lossless::Options;
use apexz::low_level::Sequential;
use apexz::low_level::io::Signature;
use apexz::low_level::lossless::XxHash3_64;
use apexz::{Error, ReadAt, ReadOptions};
use apexz_gpu::Stream;
use indicatif::ProgressBar;

use super::gpu;
use super::restore::named_files;
use crate::args::{Compress, Destination};
use crate::failure::{About, blamed, explained, printable, say, warn};
use crate::float::field::{Packing, holds_arrays};
use crate::input::{Origin, Original, Stored, Wrapping};
use crate::output::{Output, cannot_write, without_suffix};
use crate::{Failure, Result, progress};

pub(crate) fn compress(args: &Compress) -> Result<()> {
    let floats = Packing::new(&args.codec.float, args.codec.level(), &args.run, args.codec.gunzip)?;
    let gpu = if args.codec.float.is_lossy() { None } else { args.run.device.open(false)? };
    if ![0, args.inputs.len()].contains(&args.members.len()) {
        return Err(Failure::usage("give --member once for each input, or not at all"));
    }
    let is_alone = args.inputs.len() == 1;
    let wrapping = match args.codec.gunzip {
        true if !is_alone => Wrapping::MaybeGzip,
        gunzip => Wrapping::gzip_if(gunzip),
    };
    let input = |(number, path): (usize, &PathBuf)| {
        let input = Input::new(path, wrapping)?;
        match (args.members.get(number), path.file_name().unwrap_or_default()) {
            (Some(member), _) => Ok(Input { member: member.clone(), ..input }),
            // A name that the archive cannot hold is no reason to refuse a single file.
            (None, name) if is_alone && !args.append && as_member(name.as_ref()).is_none() => {
                Ok(input)
            }
            (None, name) => input.named(name.as_ref()),
        }
    };
    let inputs = args.inputs.iter().enumerate().map(input).collect::<Result<Vec<_>>>()?;
    let path = args.output.compressed_path(&inputs[0].origin, wrapping, "apz");
    let options = args.codec.lossless_options(args.run.threads);
    let packer = |to| Packer { gpu: gpu.as_ref(), ..Packer::new(&options, floats.as_ref(), to) };
    let to;
    match path.as_deref() {
        Some(path) if args.append && (path == "-" || path.exists()) => match lock_empty(path)? {
            Some(empty) => {
                to = Destination { force: true, no_sync: false, ..args.output.clone() };
                let output = Output::archive(Some(path), &to, &origins(&inputs))?;
                output.keep_within(&empty)?;
                packer(&to).write(&inputs, output)
            }
            None => packer(&args.output).append(&inputs, path),
        },
        path => {
            // An archive that appears meanwhile must not be lost to an append.
            to = Destination { force: args.output.force && !args.append, ..args.output.clone() };
            packer(&to).create(&inputs, path)
        }
    }
}

/// The file at `path` if it has no bytes, as `mktemp` leaves one. It is locked as for an append, so
/// that an archive can replace it and no other is lost.
fn lock_empty(path: &Path) -> Result<Option<File>> {
    let is_empty = || path != "-" && path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
    if !is_empty() {
        return Ok(None);
    }
    let failure = |error| cannot_write(Some(path), error);
    let file = File::options().write(true).open(path).map_err(failure)?;
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => failure(io::Error::other("another append to it is under way")),
        TryLockError::Error(error) => failure(error),
    })?;
    Ok(is_empty().then_some(file))
}

/// A file to compress. It is opened only when its turn comes, since there may be thousands.
pub(crate) struct Input {
    pub(crate) origin: Origin,
    wrapping: Wrapping,
    /// The name of its member, or empty.
    member: String,
}

impl Input {
    /// An input that gets no name in the archive.
    pub(crate) fn new(path: &Path, wrapping: Wrapping) -> Result<Self> {
        Ok(Self { origin: Origin::of(path)?, wrapping, member: String::new() })
    }

    /// Names its member after the relative `path`. Standard input stays without a name.
    pub(crate) fn named(self, path: &Path) -> Result<Self> {
        if self.origin.path.is_none() {
            return Ok(self);
        }
        let why = "its name is not UTF-8 or has a control character, so it cannot name a member";
        match as_member(&self.wrapping.name_inside(path)) {
            Some(member) => Ok(Self { member, ..self }),
            None => Err(Failure::usage(format!("{}: {why}", self.origin.name))),
        }
    }

    fn open(&self) -> Result<Original> {
        Original::unwrapped(self.origin.path.as_deref().unwrap_or("-".as_ref()), self.wrapping)
    }

    /// Whether it is a regular file that is opened by its name.
    fn is_file(&self) -> bool {
        self.origin.path.is_some() && self.origin.metadata.is_some()
    }

    /// A pipe can be read only once, so its name must tell. A file that does not open fails in its turn.
    fn is_safetensors(&self) -> bool {
        if self.is_file() {
            self.open().is_ok_and(|it| it.signature == Some(Signature::Safetensors))
        } else {
            self.origin.name.contains(".safetensors")
        }
    }

    /// The bytes that it will give, if that is known before it is opened.
    fn size(&self) -> Option<u64> {
        self.origin.metadata.as_ref().filter(|_| self.wrapping == Wrapping::None).map(|it| it.len())
    }
}

pub(crate) fn origins(inputs: &[Input]) -> Vec<&Origin> {
    inputs.iter().map(|input| &input.origin).collect()
}

fn as_member(path: &Path) -> Option<String> {
    let name = path.to_str().filter(|name| !name.contains(|c: char| c.is_ascii_control()))?;
    Some(name.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Writes inputs into an archive. If one fails, no member is added.
pub(crate) struct Packer<'a> {
    options: &'a Options,
    /// If there is one, the inputs are arrays of floats.
    floats: Option<&'a Packing<'a>>,
    /// If there is one, it does the lossless compression.
    gpu: Option<&'a Stream>,
    to: &'a Destination,
    /// If there is one, it is shown all of the original.
    pub(crate) hasher: Option<XxHash3_64>,
}

impl<'a> Packer<'a> {
    pub(crate) fn new(
        options: &'a Options,
        floats: Option<&'a Packing<'a>>,
        to: &'a Destination,
    ) -> Self {
        Self { options, floats, gpu: None, to, hasher: None }
    }

    /// Writes a new archive at `path`, or to standard output for none.
    pub(crate) fn create(&mut self, inputs: &[Input], path: Option<&Path>) -> Result<()> {
        self.write(inputs, Output::archive(path, self.to, &origins(inputs))?)?;
        let is_misnamed = |path: &&Path| {
            without_suffix(path).is_some() && path.extension() != Some("apz".as_ref())
        };
        if let Some(path) = path.filter(is_misnamed).filter(|_| !self.to.quiet) {
            let hint =
                "despite its name, this is an .apz archive; apexz compress writes .aet and .fsz";
            warn(&printable(path.display()), [hint]);
        }
        Ok(())
    }

    fn write(&mut self, inputs: &[Input], mut output: Output) -> Result<()> {
        refuse_repeats(inputs, HashMap::new())?;
        let (name, hides_bar) = (&inputs[0].origin.name, output.is_terminal());
        let writer = Writer::new(&mut output, self.options).about(name)?;
        self.fill(writer, inputs, hides_bar, explained)?;
        output.commit()
    }

    fn append(&mut self, inputs: &[Input], path: &Path) -> Result<()> {
        if path == "-" || !path.is_file() {
            return Err(Failure::usage(
                "--append needs a regular file; cat joins archives in a pipe",
            ));
        }
        // An archive that is its own input would never end.
        let options = self.to.options(&origins(inputs));
        File::open(path)
            .and_then(|it| options.wrap(it))
            .map_err(|error| cannot_write(Some(path), error))?;
        let stored = Stored::open(path)?;
        let blame = |error: Error, name: &str| match error {
            Error::Write(error) => cannot_write(Some(path), error),
            // A genome makes the writer read the archive, to copy from it.
            damage if damage.is_damage() => explained(damage, &stored.origin.name),
            other => explained(other, name),
        };
        // Once the writer has begun, the rest of an earlier append is gone.
        let archive = stored.archive_quietly(&ReadOptions::new());
        let name = &stored.origin.name;
        let taken = archive.iter().flat_map(named_files);
        refuse_repeats(inputs, taken.map(|member| (member.name(), None)).collect())?;
        let writer = Writer::append(path, self.options).map_err(|error| blame(error, name))?;
        if archive.is_ok_and(|archive| archive.warning().is_some()) {
            warn(name, ["the rest of an unfinished append, or padding, was cut off its end"]);
        }
        self.fill(writer, inputs, false, blame)
    }

    /// `blame` words an error that came up at the input with a given name.
    fn fill(
        &mut self,
        mut writer: Writer<impl Write + Send>,
        inputs: &[Input],
        hides_bar: bool,
        blame: impl Fn(Error, &str) -> Failure,
    ) -> Result<()> {
        let is_quiet = self.to.quiet;
        let bar = progress::bar_unless(is_quiet || hides_bar, inputs.iter().map(Input::size).sum());
        if let Some(floats) = self.floats {
            let is_checkpoint = inputs.iter().any(Input::is_safetensors);
            for input in inputs {
                let (name, member, original) = (&input.origin.name, &*input.member, input.open()?);
                let blame = |error| blame(error, name);
                let warnings = match floats.options() {
                    None => {
                        self.add_tensor(&mut writer, floats.as_tensor(member, original)?, blame)?
                    }
                    // A model's configuration and its tokenizer must not be taken for raw floats.
                    Some(_) if is_checkpoint && !holds_arrays(member, &original) => {
                        writer.add(member, original).map_err(blame)?.warnings
                    }
                    Some(options) => {
                        floats.add(&mut writer, (member, original), options, is_quiet, blame)?
                    }
                };
                bar.inc(input.size().unwrap_or(0));
                bar.suspend(|| warn(name, warnings));
            }
        } else if let Some(stream) = self.gpu {
            for input in inputs {
                let (name, original) = (&input.origin.name, input.open()?);
                say_hint(&original, is_quiet, &bar);
                let summary =
                    gpu::add(stream, &mut writer, (&input.member, original), &bar, &blame)?;
                if !is_quiet {
                    bar.suspend(|| warn(name, summary.warnings));
                }
            }
        } else {
            // A pipe may wait for the one before it to be read, and a hash needs the order.
            let is_hashed = self.hasher.is_some();
            let may_overlap = |a: &Input, b: &Input| !is_hashed && a.is_file() && b.is_file();
            for group in inputs.chunk_by(may_overlap) {
                self.add_all(&mut writer, group, &bar, &blame)?;
            }
        }
        writer.finish().map_err(|error| blame(error, &inputs[0].origin.name))
    }

    /// Adds raw values exactly, and returns the warnings.
    fn add_tensor(
        &mut self,
        writer: &mut Writer<impl Write + Send>,
        (tensor, file): (Tensor, Box<dyn ReadAt>),
        blame: impl Fn(Error) -> Failure,
    ) -> Result<Vec<String>> {
        let reader = Sequential::new(&*file, tensor.size());
        let (tensors, values) = (&[tensor], Hashed { reader, hasher: self.hasher.as_mut() });
        let added = match self.gpu {
            Some(stream) => gpu::add_tensors(stream, writer, tensors, values),
            None => writer.add_tensors_from(tensors, values).map_err(Into::into),
        };
        added.map(|summary| summary.warnings).map_err(|error| blamed(error, blame))
    }

    /// Adds `inputs`, which may be read at the same time.
    fn add_all(
        &mut self,
        writer: &mut Writer<impl Write + Send>,
        inputs: &[Input],
        bar: &ProgressBar,
        blame: impl Fn(Error, &str) -> Failure,
    ) -> Result<()> {
        let (is_quiet, mut hasher, mut opened) = (self.to.quiet, self.hasher.as_mut(), Ok(()));
        let members = inputs.iter().map_while(|input| {
            let original = input.open().map_err(|failure| opened = Err(failure)).ok()?;
            say_hint(&original, is_quiet, bar);
            Some((&input.member, Hashed { reader: bar.wrap_read(original), hasher: hasher.take() }))
        });
        let mut done = 0;
        let added = writer.add_all(members, |summary| {
            if !is_quiet && !summary.warnings.is_empty() {
                bar.suspend(|| warn(&inputs[done].origin.name, summary.warnings));
            }
            done += 1;
        });
        added.map_err(|error| blame(error, &inputs[done.min(inputs.len() - 1)].origin.name))?;
        opened
    }
}

fn say_hint(original: &Original, is_quiet: bool, bar: &ProgressBar) {
    if let Some(hint) = original.hint().filter(|_| !is_quiet) {
        bar.suspend(|| say(format_args!("apexz: {hint}")));
    }
}

/// Refuses a name that is given twice or is `taken`, before hours go into the members before it.
/// `taken` has the input that gave each name, or `None` for the archive.
fn refuse_repeats<'a>(
    inputs: &'a [Input],
    mut taken: HashMap<&'a str, Option<&'a str>>,
) -> Result<()> {
    for Input { origin, member, .. } in inputs.iter().filter(|input| !input.member.is_empty()) {
        let name = &origin.name;
        let clash = match taken.insert(member, Some(name)) {
            None => continue,
            Some(None) => format!("{name}: the archive already has a member named '{member}'"),
            Some(Some(first)) => format!("{first} and {name} would both be the member '{member}'"),
        };
        return Err(Failure::usage(format!("{clash}; compress --member gives other names")));
    }
    Ok(())
}

struct Hashed<'a, R> {
    reader: R,
    hasher: Option<&'a mut XxHash3_64>,
}

impl<R: Read> Read for Hashed<'_, R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buf)?;
        self.hasher.iter_mut().for_each(|hasher| hasher.write(&buf[..count]));
        Ok(count)
    }
}
