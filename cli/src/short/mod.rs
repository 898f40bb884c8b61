//! The short form, with zstd's habits: `apexz FILE…`, and `apexz -d FILE.apz…`.

mod files;
mod removal;

use std::collections::HashSet;
use std::hash::Hasher;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use apexz::lossless::{Archive, Options};
use files::Found;
use indicatif::HumanBytes;

use crate::args::float::DecompressArgs;
use crate::args::short::{Packing, Short};
use crate::args::{Decompress, Destination, Limit, Reading, Run, Verify};
use crate::dense::{Input, Packer, files_in, origins};
use crate::device::Choice;
use crate::failure::{printable, say, warn};
use crate::float::field;
use crate::input::{Origin, Wrapping};
use crate::{Failure, Result, commands};

const MAX_LEVEL: u8 = 9;

/// Goes on after a file that fails, and returns the highest exit status of any.
pub(crate) fn run(args: &Short) -> Result<u8> {
    let (mut session, files) = (Session::new(args)?, files::list(args)?);
    let is_many = files.len() > 1 || args.recursive;
    let shared = session.to.path.clone().filter(|path| is_many && path != "-" && !args.test);
    match shared {
        Some(path) if !args.decompress => return session.gather(files, &path).map(|()| 0),
        Some(path) if files.len() > 1 && session.to.folder().is_none() && is_plain(&path) => {
            return Err(Failure::usage(
                "-o FILE takes one archive: -c joins the originals of several",
            ));
        }
        _ => {}
    }
    let mut status = 0;
    for file in files {
        let done = file.and_then(|Found { path, .. }| match args {
            Short { test: true, .. } => session.test(path),
            Short { decompress: true, .. } => session.decompress(path),
            _ => session.compress(&path),
        });
        match done {
            Ok(()) => {}
            Err(Failure::ClosedPipe) => break,
            Err(failure) => status = status.max(failure.report("apexz")),
        }
    }
    Ok(status)
}

/// Whether an output at `path` is a regular file, and so would replace an earlier one.
fn is_plain(path: &Path) -> bool {
    path != "-" && path.metadata().map_or(true, |found| found.is_file())
}

/// What the files of one call share.
struct Session<'a> {
    args: &'a Short,
    to: Destination,
    options: Options,
    floats: Option<field::Packing<'a>>,
    wrapping: Wrapping,
    limit: Limit,
    /// The files that were written. `-f` must not let a later input replace one.
    written: HashSet<PathBuf>,
}

impl<'a> Session<'a> {
    fn new(args: &'a Short) -> Result<Self> {
        let path = args.stdout.then(|| "-".into()).or_else(|| args.output.clone());
        let Short { force, quiet, rm, memory_limit, threads, ref packing, .. } = *args;
        let limit = Limit { memory_limit };
        let options = Options::new().threads(threads).sequence_index(!packing.no_index);
        let level = level(args);
        let options = level.into_iter().fold(options, Options::level);
        let run = Run { threads, device: Choice::Cpu };
        let floats = match args.decompress || args.test {
            true => None,
            false => field::Packing::new(&args.floats, level, &run, packing.gunzip)?,
        };
        if floats.is_some() && args.floats.is_lossy() && rm && !force {
            return Err(Failure::usage("a bound loses precision for good, so --rm needs -f"));
        }
        Ok(Self {
            args,
            floats,
            to: Destination { path, force, quiet, no_sync: !rm, is_exact: true },
            options: packing.block_size.into_iter().fold(options, Options::block_size),
            wrapping: if packing.convert {
                Wrapping::Lossless(limit)
            } else {
                Wrapping::gzip_if(packing.gunzip)
            },
            limit,
            written: HashSet::new(),
        })
    }

    fn test(&self, archive: PathBuf) -> Result<()> {
        let args = Verify {
            archive,
            original: None,
            member: None,
            threads: self.args.threads,
            limit: self.limit,
            network: Default::default(),
        };
        commands::verify(&args).map(|verdict| self.tell(|| verdict))
    }

    /// The archive holds no name, so a file and a pipe give the same bytes.
    fn compress(&mut self, path: &Path) -> Result<()> {
        let input = Input::new(path, self.wrapping)?;
        let output = self.to.compressed_path(&input.origin, self.wrapping, "apz");
        self.pack(&[input], output.as_deref())
    }

    /// Makes all files the members of one archive, or none.
    fn gather(&mut self, files: Vec<Result<Found>>, output: &Path) -> Result<()> {
        let wrapping = match self.wrapping {
            Wrapping::Gzip => Wrapping::MaybeGzip,
            other => other,
        };
        let input = |Found { path, relative }| Input::new(&path, wrapping)?.named(&relative);
        let inputs = files.into_iter().map(|file| input(file?)).collect::<Result<Vec<_>>>()?;
        if inputs.is_empty() {
            return Err(Failure::usage("there is no file to compress"));
        }
        self.pack(&inputs, Some(output))
    }

    fn pack(&mut self, inputs: &[Input], output: Option<&Path>) -> Result<()> {
        let origins = origins(inputs);
        let file = self.file_for(origins[0], output)?;
        let mut packer = Packer::new(&self.options, self.floats.as_ref(), &self.to);
        packer.hasher = file.filter(|_| self.args.rm).map(|_| Default::default());
        packer.create(inputs, output)?;
        if let Some((file, hasher)) = file.zip(packer.hasher) {
            // The encoder has held each value of an array against its bound.
            removal::read_back(
                file,
                (!self.args.floats.is_lossy()).then(|| hasher.finish()),
                self.args.threads,
            )?;
        }
        self.finish(&origins, file.as_slice())
    }

    fn decompress(&mut self, input: PathBuf) -> Result<()> {
        let origin = Origin::of_compressed(&input)?;
        let output = self.to.decompressed_path(&origin)?;
        let outputs = match self.to.folder() {
            None => Vec::from_iter(output),
            // A pipe can be read only once, and the cause of a failure is told below.
            Some(root) => match origin.metadata.as_ref().map(|_| Archive::open(&input)) {
                Some(Ok(archive)) if origin.path.is_some() => {
                    files_in(root, &archive, &self.to, &origin)?
                }
                _ => Vec::new(),
            },
        };
        let files =
            outputs.iter().filter_map(|path| self.file_for(&origin, Some(path)).transpose());
        let files = files.collect::<Result<Vec<_>>>()?;
        let args = Decompress {
            input,
            salvage: false,
            member: None,
            output: self.to.clone(),
            run: Run { threads: self.args.threads, device: Choice::Auto },
            reading: Reading { no_verify: false, limit: self.limit },
            floats: DecompressArgs { npy: false },
            network: Default::default(),
        };
        commands::decompress(&args)?;
        let is_at_risk =
            self.args.rm && !self.args.force && !files.is_empty() && origin.metadata.is_some();
        let surplus = || removal::surplus(&args.input, self.to.folder().is_some());
        if let Some(surplus) = is_at_risk.then(surplus).flatten() {
            let name = &origin.name;
            return Err(Failure::usage(format!("{name} is kept for {surplus}: -f removes it")));
        }
        self.finish(&[&origin], &files)
    }

    /// The `output` of `input` if it is a regular file, which alone can stand in for its input.
    fn file_for<'p>(&self, input: &Origin, output: Option<&'p Path>) -> Result<Option<&'p Path>> {
        let file = output.filter(|path| is_plain(path));
        match file.filter(|file| file.canonicalize().is_ok_and(|it| self.written.contains(&it))) {
            Some(file) => Err(Failure::usage(format!(
                "{}: {} was just written from another file",
                input.name,
                printable(file.display())
            ))),
            None => Ok(file),
        }
    }

    /// Reports the `files` that were made of `inputs`, and removes those if that was asked for.
    fn finish(&mut self, inputs: &[&Origin], files: &[&Path]) -> Result<()> {
        self.written.extend(files.iter().flat_map(|file| file.canonicalize()));
        if !files.is_empty() {
            self.tell(|| summary(inputs, files));
        }
        for input in inputs.iter().filter(|input| self.args.rm && input.path.is_some()) {
            if !files.is_empty() && input.metadata.is_some() {
                removal::remove(input)?;
            } else if !self.args.quiet {
                warn(&input.name, ["it is kept: --rm needs a regular file on both sides"]);
            }
        }
        Ok(())
    }

    /// Prints a line that people want and scripts do not.
    fn tell(&self, line: impl FnOnce() -> String) {
        if self.args.verbose || !self.args.quiet && io::stderr().is_terminal() {
            say(line());
        }
    }
}

/// As in zstd, 0 is the default, and a level that is too high is the highest.
fn level(args: &Short) -> Option<u8> {
    match args.packing {
        Packing { fast: true, .. } => Some(1),
        Packing { best: true, .. } => Some(MAX_LEVEL),
        Packing { level: None | Some(0), .. } => None,
        Packing { level: Some(level), .. } => {
            if level > MAX_LEVEL.into() && !(args.quiet || args.decompress || args.test) {
                say(format_args!("apexz: level {level} is taken as {MAX_LEVEL}, the highest"));
            }
            Some(level.min(MAX_LEVEL.into()) as u8)
        }
    }
}

fn summary(inputs: &[&Origin], outputs: &[&Path]) -> String {
    let name = match inputs {
        [input] => input.name.clone(),
        _ => format!("{} files", inputs.len()),
    };
    let before: Option<u64> = inputs.iter().map(|it| Some(it.metadata.as_ref()?.len())).sum();
    let after: u64 = outputs.iter().flat_map(|file| file.metadata()).map(|it| it.len()).sum();
    let made = match outputs {
        [output] => format!("{}, {}", HumanBytes(after), printable(output.display())),
        _ => format!("{}, {} files", HumanBytes(after), outputs.len()),
    };
    match before.filter(|&before| before > 0) {
        Some(before) => {
            let percent = 100.0 * after as f64 / before as f64;
            format!("{name}: {percent:.2}% ({} => {made})", HumanBytes(before))
        }
        None => format!("{name}: {made}"),
    }
}
