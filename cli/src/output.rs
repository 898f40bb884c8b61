//! Where commands write: the library's output file, with the command's names, hints and signals.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use apexz::io::{OutputFile, OutputOptions};
use apexz::low_level::io::Signature;
use apexz::low_level::url::redact;
use noodles_bgzf::io::Writer as Bgzf;

use crate::args::Destination;
use crate::failure::{printable, say};
use crate::input::{Origin, Wrapping, as_file};
use crate::{Failure, Result, interrupt};

/// An output in the making. Dropping it without [`commit`](Self::commit) leaves no trace.
pub(crate) struct Output {
    name: String,
    file: OutputFile,
    is_stdout: bool,
    /// Whether a reader that has seen enough, as `head` does, ends the command quietly.
    may_close: bool,
    /// The format that the name promises, until the first bytes have been held against it.
    promised: Option<Signature>,
    /// Whether plain bytes under a gzip name are packed, rather than only hinted at.
    may_pack: bool,
    /// Dropping it would write the marker that calls the file whole.
    bgzf: Option<ManuallyDrop<Bgzf<File>>>,
    is_quiet: bool,
    _cleanup: Option<interrupt::Cleanup>,
}

impl Output {
    /// The output of `compress`: by default the input's name with `suffix` added.
    pub(crate) fn compressed(
        to: &Destination,
        from: &Origin,
        gunzip: bool,
        suffix: &str,
    ) -> Result<Self> {
        let path = to.compressed_path(from, Wrapping::gzip_if(gunzip), suffix);
        Self::archive(path.as_deref(), to, &[from])
    }

    /// Compressed data that is made of all the `inputs`.
    pub(crate) fn archive(
        path: Option<&Path>,
        to: &Destination,
        inputs: &[&Origin],
    ) -> Result<Self> {
        let output = match inputs {
            [from] => Self::copy(path, to, from)?,
            _ => Self::named(path, to, to.options(inputs))?,
        };
        if output.is_terminal() && !to.force {
            return Err(Failure::usage(
                "will not write compressed data to a terminal: use -o or -f",
            ));
        }
        Ok(output)
    }

    /// The output of `decompress`: by default the input's name without its suffix.
    pub(crate) fn decompressed(to: &Destination, from: &Origin) -> Result<Self> {
        Ok(Self::copy(to.decompressed_path(from)?.as_deref(), to, from)?.may_close())
    }

    /// An output that stands for the file `from`, and so takes its mode and its time.
    pub(crate) fn copy(path: Option<&Path>, to: &Destination, from: &Origin) -> Result<Self> {
        let output = Self::named(path, to, to.options(&[from]))?;
        let is_own_file = output.file.temporary_path().is_some();
        if let Some(model) = from.metadata.as_ref().filter(|_| to.is_exact && is_own_file) {
            take_mode_and_owner(output.file.as_file(), model);
        }
        Ok(output)
    }

    /// The output of `get`: by default standard output. A name that ends in `.gz` gets BGZF.
    pub(crate) fn part(to: &Destination, from: &Origin) -> Result<Self> {
        // Scripts print many small parts, and each sync would cost more than its part.
        let is_file = to.path.as_ref().is_some_and(|path| path != "-");
        let options = to.options(&[from]).keep_time(false).sync(is_file && !to.no_sync);
        let output = Self::named(to.path.as_deref(), to, options)?.may_close();
        Ok(Self { may_pack: true, ..output })
    }

    /// Standard output, for a listing of which a reader may want only the start.
    pub(crate) fn stdout() -> Result<Self> {
        Ok(Self::create(None, &OutputOptions::new().sync(false))?.may_close())
    }

    fn named(path: Option<&Path>, to: &Destination, options: OutputOptions) -> Result<Self> {
        let output = Self::create(path, &options)?;
        Ok(Self { promised: path.and_then(promise_of), is_quiet: to.quiet, ..output })
    }

    /// An output at `path`, or standard output for none or `-`. It takes the bytes as they are.
    pub(crate) fn create(path: Option<&Path>, options: &OutputOptions) -> Result<Self> {
        let path = path.filter(|path| *path != "-");
        let name = name_of(path);
        let file = match path {
            Some(path) => options.create(path),
            None => as_file(io::stdout()).and_then(|file| options.wrap(file)),
        };
        let file = file.map_err(|error| cannot_write(path, error))?;
        Ok(Self {
            name,
            is_stdout: path.is_none_or(|path| path == "/dev/stdout" || path == "/dev/fd/1"),
            may_close: false,
            promised: None,
            may_pack: false,
            bgzf: None,
            is_quiet: false,
            _cleanup: file.temporary_path().map(interrupt::Cleanup::new),
            file,
        })
    }

    /// Lets a reader of standard output stop early. Any other reader that does so has lost data.
    pub(crate) fn may_close(self) -> Self {
        Self { may_close: self.is_stdout, ..self }
    }

    /// Lets in nobody whom the file that it will replace, `old`, keeps out.
    pub(crate) fn keep_within(&self, old: &File) -> Result<()> {
        narrow_mode(self.file.as_file(), old).map_err(|error| Failure::write(self.blame(error)))
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.file.as_file().is_terminal()
    }

    /// Lets `write` fill the file at any offsets, if it is one of our own. Else returns `None`.
    pub(crate) fn write_at_offsets<T>(
        &mut self,
        write: impl FnOnce(&File) -> apexz_gpu::Result<T>,
    ) -> Option<apexz_gpu::Result<T>> {
        self.file.temporary_path()?;
        self.hint_at_name();
        Some(write(self.file.as_file()).map_err(|error| match error {
            apexz_gpu::Error::Codec(apexz::Error::Write(error)) => {
                apexz::Error::Write(self.blame(error)).into()
            }
            other => other,
        }))
    }

    /// Puts the file in place.
    pub(crate) fn commit(mut self) -> Result<()> {
        let finished = self.hold_against_name(&[]).and_then(|()| match self.bgzf.take() {
            Some(bgzf) => ManuallyDrop::into_inner(bgzf).finish().map(drop),
            None => Ok(()),
        });
        finished.map_err(|error| Failure::write(self.blame(error)))?;
        let name = self.name;
        self.file.commit().map_err(|error| Failure::usage(format!("cannot write {name}: {error}")))
    }

    /// Deals with a name that promises another format than the file's first bytes, `head`, have.
    fn hold_against_name(&mut self, head: &[u8]) -> io::Result<()> {
        self.promised.take_if(|promised| Signature::detect(head) == Some(*promised));
        if self.promised.take_if(|promised| self.may_pack && *promised == Signature::Gzip).is_some()
        {
            self.bgzf = Some(ManuallyDrop::new(Bgzf::new(self.file.as_file().try_clone()?)));
        }
        self.hint_at_name();
        Ok(())
    }

    fn hint_at_name(&mut self) {
        if let Some(promised) = self.promised.take().filter(|_| !self.is_quiet) {
            say(format_args!("apexz: {}: despite its name, this is not {promised}", self.name));
        }
    }

    /// Names the file in `error`. Only a pipe that may close keeps the kind that says so.
    fn blame(&self, error: io::Error) -> io::Error {
        let is_loss = error.kind() == ErrorKind::BrokenPipe && !self.may_close;
        let kind = if is_loss { ErrorKind::Other } else { error.kind() };
        io::Error::new(kind, format!("{}: {error}", self.name))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.hold_against_name(bytes).and_then(|()| match &mut self.bgzf {
            Some(bgzf) => bgzf.write(bytes),
            None => self.file.write(bytes),
        });
        written.map_err(|error| self.blame(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Destination {
    /// Where the compressed form of `from` goes. `None` is standard output.
    pub(crate) fn compressed_path(
        &self,
        from: &Origin,
        wrapping: Wrapping,
        suffix: &str,
    ) -> Option<PathBuf> {
        // Scripts rely on `x.tgz.aet`.
        let stem = if suffix == "apz" { Wrapping::name_inside } else { Wrapping::strip };
        let beside = || Some(stem(wrapping, from.path.as_ref()?).with_added_extension(suffix));
        self.path.clone().or_else(beside)
    }

    /// Where the original of `from` goes. `None` is standard output.
    pub(crate) fn decompressed_path(&self, from: &Origin) -> Result<Option<PathBuf>> {
        let (None, Some(input)) = (&self.path, &from.path) else { return Ok(self.path.clone()) };
        let why = "does not end in .apz, .aet or .fsz: name the output with -o";
        let refusal = || Failure::usage(format!("{} {why}", from.name));
        without_suffix(input).map(Some).ok_or_else(refusal)
    }

    /// Whether what is made of `from` goes to standard output.
    pub(crate) fn is_stdout(&self, from: &Origin) -> bool {
        self.path.as_ref().map_or(from.path.is_none(), |path| path == "-")
    }

    /// The folder that `-o` names, by a slash at its end or by being one.
    pub(crate) fn folder(&self) -> Option<&Path> {
        let has_slash = |path: &Path| path.to_string_lossy().ends_with(std::path::is_separator);
        self.path.as_deref().filter(|path| *path != "-" && (has_slash(path) || path.is_dir()))
    }

    pub(crate) fn options(&self, inputs: &[&Origin]) -> OutputOptions {
        let sources = inputs.iter().map(|input| input.metadata.as_ref());
        sources
            .fold(OutputOptions::new(), OutputOptions::source)
            .overwrite(self.force)
            .sync(!self.no_sync)
    }
}

/// `path` without its suffix, if that is one of ours.
pub(crate) fn without_suffix(path: &Path) -> Option<PathBuf> {
    let ending = path.extension()?.to_str()?;
    matches!(ending, "apz" | "aet" | "axf" | "fsz").then(|| path.with_extension(""))
}

/// Why there can be no output at `path`, or on standard output for none.
pub(crate) fn cannot_write(path: Option<&Path>, error: io::Error) -> Failure {
    let name = name_of(path);
    Failure::usage(match error.kind() {
        _ if name.contains("://") => {
            format!("cannot write {}: a URL can only be read", redact(&name))
        }
        ErrorKind::AlreadyExists => format!("{name} exists: use -f to replace it"),
        _ => format!("cannot write {name}: {error}"),
    })
}

fn name_of(path: Option<&Path>) -> String {
    path.map_or("standard output".into(), |path| printable(path.display()))
}

fn promise_of(path: &Path) -> Option<Signature> {
    Signature::of_extension(path.extension()?.to_str()?)
}

/// Gives `file` the very mode of `model`, whatever the umask, and its owner. Where the system or the
/// group forbids that, the file keeps what it has, which lets in nobody whom `model` keeps out.
#[cfg(unix)]
fn take_mode_and_owner(file: &File, model: &Metadata) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    if file.metadata().is_ok_and(|made| made.gid() == model.gid()) {
        let _ = file.set_permissions(PermissionsExt::from_mode(model.mode() & 0o777));
    }
    let _ = fchown(file, Some(model.uid()), None);
}

#[cfg(not(unix))]
fn take_mode_and_owner(_: &File, _: &Metadata) {}

#[cfg(unix)]
fn narrow_mode(file: &File, model: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    // The owner must still be able to append, even if the inputs are read-only.
    let mode = (file.metadata()?.mode() | 0o700) & model.metadata()?.mode() & 0o777;
    file.set_permissions(PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn narrow_mode(_: &File, _: &File) -> io::Result<()> {
    Ok(())
}
