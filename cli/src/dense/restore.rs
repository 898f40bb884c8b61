//! `decompress`: the whole original or one member, to a file or a folder.

use std::io::{self, Write};
use std::iter::Peekable;
use std::path::{Path, PathBuf};

use apexz::dense::Member;
use apexz::dense::field::{Array, Header};
use apexz::low_level::dense::decompress_parts;
use apexz::low_level::dense::tensors::npy_header;
use apexz::{ReadAt, Salvage};
use apexz_gpu::Stream;

use super::folder::Folder;
use super::tensors;
use super::verify::{END_UNKNOWN, knows_its_end};
use crate::args::{Decompress, Destination};
use crate::device::Choice;
use crate::failure::{About, warn};
use crate::float::field;
use crate::input::{Archive, Origin, Piped, Stored};
use crate::output::Output;
use crate::{Failure, Result, damage, float, lossless, progress};

pub(crate) fn decompress(stored: &Stored, args: &Decompress) -> Result<()> {
    let (origin, name) = (&stored.origin, &stored.origin.name);
    let options = args.reading.options(&args.run).salvage(args.salvage);
    let archive = match stored.archive(&options) {
        // Read from the front, a cut file gives its whole blocks, as it would from a pipe.
        Err(Failure::Damage { .. })
            if can_stream(args)
                && args.output.is_stdout(origin)
                && !float::wants_npy(args, origin) =>
        {
            return decompress_piped(stored.piped()?, args);
        }
        opened => damage::reworded(args.salvage, opened)?,
    };
    let member = args.member.as_ref().map(|member| archive.member(member)).transpose();
    let archive = member.about(name)?.unwrap_or(archive);
    let job = Job { gpu: lossless::gpu_for(&archive, &args.run)?, archive, name, args };
    let salvage = match folder_for(args, origin) {
        Some(root) => {
            let mut files =
                Splitter::new(Folder::new(root, &args.output, origin), &job.archive, name)?;
            if args.floats.npy && !files.files.clone().all(|file| float::is_npy(&file.1)) {
                return Err(Failure::usage("--npy writes one file: name it with -o NAME.npy"));
            }
            let written = job.write(&mut files, false);
            files.finish(written)?
        }
        None => {
            let mut output = Output::decompressed(&args.output, origin)?;
            let hides_bar = output.is_terminal();
            output.write_all(&job.npy_header(origin)?).map_err(Failure::write)?;
            let salvage = job.write(&mut output, hides_bar)?;
            output.commit()?;
            hint_at_joining(named_files(&job.archive).count(), args, origin);
            salvage
        }
    };
    let Some(salvage) = salvage else { return Ok(()) };
    let filler = match job.archive.field() {
        Ok(Some(_)) => "NaN",
        _ if tensors::has_field(&job.archive) => "zeros, or NaN in a field",
        _ => "zeros",
    };
    match damage::salvage_verdict(&salvage, name, job.archive.size(), filler) {
        Err(Failure::Damage { cause, .. }) if !knows_its_end(stored) => {
            Err(Failure::Damage { cause, advice: END_UNKNOWN })
        }
        verdict => verdict,
    }
}

/// Like [`decompress`], as the archive arrives.
pub(crate) fn decompress_piped(piped: Piped, args: &Decompress) -> Result<()> {
    // Only a reader at offsets learns the shape of an array.
    if !can_stream(args) || float::wants_npy(args, &piped.origin) {
        return decompress(&piped.store()?, args);
    }
    let (origin, mut members) = (&piped.origin.clone(), 0);
    let Some(root) = folder_for(args, origin) else {
        let mut output = Output::decompressed(&args.output, origin)?;
        stream(piped, args, output.is_terminal(), |begins, bytes| {
            members += usize::from(begins.is_some_and(|name| !name.is_empty()));
            output.write_all(bytes).map_err(Failure::write)
        })?;
        output.commit()?;
        hint_at_joining(members, args, origin);
        return Ok(());
    };
    let (mut folder, mut is_unnamed) = (Folder::new(root, &args.output, origin), false);
    stream(piped, args, false, |begins, bytes| {
        // Archives without names that were joined make one file.
        if let Some(name) = begins.filter(|name| !(name.is_empty() && is_unnamed)) {
            is_unnamed = name.is_empty();
            folder.commit()?;
            let path = folder.claim(name)?;
            folder.begin(&path)?;
            if float::is_npy(&path) && !bytes.starts_with(b"\x93NUMPY") {
                warn(
                    &origin.name,
                    [format!("{name} gets no NumPy header from a pipe: restore it from a file")],
                );
            }
        }
        folder.write(bytes)
    })?;
    folder.commit()
}

/// A salvage and a GPU read at offsets.
fn can_stream(args: &Decompress) -> bool {
    !args.salvage && args.run.device != Choice::Gpu
}

/// The folder in which members become files: that of `-o`, or the archive's own for one member.
fn folder_for<'a>(args: &'a Decompress, from: &'a Origin) -> Option<&'a Path> {
    match (&args.output.path, &args.member) {
        (None, Some(_)) => from.path.as_deref()?.parent(),
        _ => args.output.folder(),
    }
}

fn hint_at_joining(members: usize, args: &Decompress, from: &Origin) {
    if members > 1 && args.output.path.is_none() && from.path.is_some() && !args.output.quiet {
        let hint = format!("its {members} members were joined; -o FOLDER/ restores them as files");
        warn(&from.name, [hint]);
    }
}

/// Shows `visit` the wanted bytes in pieces, the first of each file or wanted member with its name.
fn stream(
    Piped { origin, mut reader }: Piped,
    args: &Decompress,
    hides_bar: bool,
    mut visit: impl FnMut(Option<&str>, &[u8]) -> Result<()> + Send,
) -> Result<()> {
    let (name, wanted) = (&origin.name, args.member.as_deref());
    let refusal =
        |why: &str| Failure::usage(format!("{name}: {why} named '{}'", wanted.unwrap_or_default()));
    let bar = progress::bar_unless(args.output.quiet || hides_bar, None);
    let (mut is_found, mut stop) = (false, Stop::default());
    let options = args.reading.options(&args.run);
    let decoded = decompress_parts(&mut reader, &options, &mut |file, part, bytes| {
        let (member, at) = match (wanted, part) {
            (Some(wanted), Some(part)) if wanted != file.0 && is_named(wanted, file.0, part.0) => {
                part
            }
            (Some(wanted), _) if wanted != file.0 || wanted.is_empty() => return Ok(()),
            (_, Some(_)) if bytes.is_empty() => return Ok(()),
            _ => file,
        };
        if wanted.is_some() && at == 0 && std::mem::replace(&mut is_found, true) {
            return stop.on(Err(refusal(match part {
                Some(_) => "say which as FILE/NAME, since several members are",
                None => "archives were joined, and several members are",
            })));
        }
        bar.inc(bytes.len() as u64);
        stop.on(visit((at == 0).then_some(member), bytes))
    });
    drop(bar);
    warn(name, stop.or(decoded.about(name))?);
    if wanted.is_some() && !is_found { Err(refusal("there is no member")) } else { Ok(()) }
}

/// Whether `wanted` names this `part` of `file`.
fn is_named(wanted: &str, file: &str, part: &str) -> bool {
    let front = wanted.strip_suffix(part).filter(|_| !part.is_empty());
    front.is_some_and(|front| front.is_empty() || front.strip_suffix('/') == Some(file))
}

/// The files of `archive` that have a name.
pub(crate) fn named_files(
    archive: &apexz::lossless::Archive<impl ReadAt>,
) -> impl Iterator<Item = &Member> {
    archive.files().iter().filter(|file| !file.name().is_empty())
}

/// An open archive, and how it is to be decoded.
struct Job<'a> {
    archive: Archive,
    gpu: Option<Stream>,
    name: &'a str,
    args: &'a Decompress,
}

impl Job<'_> {
    /// What goes before the original, if that is an array and is to be a `.npy` file.
    fn npy_header(&self, origin: &Origin) -> Result<Vec<u8>> {
        let Self { archive, name, args, .. } = self;
        let array = match archive.field() {
            Ok(None) if float::wants_npy(args, origin) => {
                return tensors::npy_header(archive, name, args.floats.npy);
            }
            array if args.floats.npy => array.about(name)?,
            // Decoding will meet the same fault, and what is left is worth having without its shape.
            Err(_) if args.salvage || !float::wants_npy(args, origin) => None,
            array => array.about(name)?,
        };
        let Some(&Header { element, shape, .. }) = array.as_ref().map(Array::header) else {
            return Ok(Vec::new());
        };
        float::hint_at_order(&shape, args, origin);
        if float::wants_npy(args, origin) {
            npy_header(element.label(), &shape).about(name)
        } else {
            Ok(Vec::new())
        }
    }

    /// Writes the original, and returns what a salvage found.
    fn write(&self, output: &mut (dyn Write + Send), hides_bar: bool) -> Result<Option<Salvage>> {
        let Self { archive, gpu, name, args } = self;
        let bar = progress::bar_unless(args.output.quiet || hides_bar, Some(archive.size()));
        let output = bar.wrap_write(output);
        if args.salvage {
            return damage::reworded(true, archive.salvage_to(output).about(name)).map(Some);
        }
        lossless::decode(gpu.as_ref(), archive, name, output).map(|()| None)
    }
}

/// The files that restoring `archive` to the folder `root` makes.
pub(crate) fn files_in(
    root: &Path,
    archive: &apexz::lossless::Archive,
    to: &Destination,
    from: &Origin,
) -> Result<Vec<PathBuf>> {
    let files = claim_all(&mut Folder::new(root, to, from), archive)?;
    Ok(files.into_iter().map(|file| file.1).collect())
}

/// The files of `archive` in order, each with its start in the original.
fn claim_all(
    folder: &mut Folder<'_>,
    archive: &apexz::lossless::Archive<impl ReadAt>,
) -> Result<Vec<(u64, PathBuf)>> {
    let (mut files, mut gaps, mut end) = (Vec::new(), Vec::new(), 0);
    for member in named_files(archive) {
        gaps.extend((end < member.range().start).then_some(end));
        files.push((member.range().start, folder.claim(member.name())?));
        end = member.range().end;
    }
    gaps.extend((end < archive.size() || files.is_empty()).then_some(end));
    for start in gaps {
        files.push((start, folder.claim("")?));
    }
    // The sort is stable, so an empty member stays before whatever starts at its place.
    files.sort_by_key(|file| file.0);
    Ok(files)
}

/// Cuts the original that is written to it into the files of a folder. So small members share the
/// threads of one decode.
struct Splitter<'a> {
    folder: Folder<'a>,
    /// The files that have not begun, each with its start in the original and any header for it.
    files: Peekable<std::vec::IntoIter<(u64, PathBuf, Vec<u8>)>>,
    position: u64,
    stop: Stop,
}

impl<'a> Splitter<'a> {
    /// Every name is checked before the first file is written.
    fn new(mut folder: Folder<'a>, archive: &Archive, name: &str) -> Result<Self> {
        let mut files = Vec::from_iter(
            claim_all(&mut folder, archive)?.into_iter().map(|it| (it.0, it.1, Vec::new())),
        );
        // Members keep their order among the files, and come first where several start at one place.
        let mut rest = files.iter_mut();
        for member in named_files(archive) {
            let file = rest.find(|file| file.0 == member.range().start);
            if let Some(file) = file.filter(|_| member.shape().is_some()) {
                file.2 = field::npy_header_for(archive, member.name(), name)?;
            }
        }
        Ok(Self { folder, files: files.into_iter().peekable(), position: 0, stop: Stop::default() })
    }

    /// Begins every file that starts here, and takes the bytes up to the next.
    fn take(&mut self, bytes: &[u8]) -> Result<usize> {
        while let Some((_, path, header)) = self.files.next_if(|file| file.0 == self.position) {
            self.folder.begin(&path)?;
            self.folder.write(&header)?;
        }
        let room = self.files.peek().map_or(u64::MAX, |next| next.0 - self.position);
        let count = room.min(bytes.len() as u64) as usize;
        self.position += count as u64;
        self.folder.write(&bytes[..count]).map(|()| count)
    }

    /// Ends the last files, if all was `written`.
    fn finish<T>(mut self, written: Result<T>) -> Result<T> {
        let outcome = self.stop.or(written)?;
        self.take(&[])?;
        self.folder.commit().map(|()| outcome)
    }
}

impl Write for Splitter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = self.take(bytes);
        self.stop.on(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Carries a failure around a decoder, which passes on only I/O errors.
#[derive(Default)]
struct Stop(Option<Failure>);

impl Stop {
    fn on<T>(&mut self, step: Result<T>) -> io::Result<T> {
        step.map_err(|failure| self.0 = Some(failure)).or(Err(io::ErrorKind::Other.into()))
    }

    /// The failure that stopped the decoder, or else what that `returned`.
    fn or<T>(&mut self, returned: Result<T>) -> Result<T> {
        self.0.take().map_or(returned, Err)
    }
}
