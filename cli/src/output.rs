//! Where commands write: the library's output file, with the command's names, hints and signals.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::Path;

use apexz::io::{OutputFile, OutputOptions, Signature};
use noodles_bgzf::io::Writer as Bgzf;

use crate::args::Destination;
use crate::failure::{printable, say};
use crate::input::{Origin, as_file};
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
        let default = from.path.clone().map(|mut path| {
            if gunzip && promise_of(&path) == Some(Signature::Gzip) {
                path.set_extension("");
            }
            path.with_added_extension(suffix)
        });
        let output = Self::named(to.path.as_deref().or(default.as_deref()), to, to.options(from))?;
        if output.is_terminal() && !to.force {
            return Err(Failure::usage(
                "will not write compressed data to a terminal: use -o or -f",
            ));
        }
        Ok(output)
    }

    /// The output of `decompress`: by default the input's name without its suffix.
    pub(crate) fn decompressed(to: &Destination, from: &Origin) -> Result<Self> {
        let is_ours = |end: &std::ffi::OsStr| ["aet", "axf", "fsz"].iter().any(|it| end == *it);
        let path = match (&to.path, &from.path) {
            (None, Some(input)) if input.extension().is_some_and(is_ours) => {
                Some(input.with_extension(""))
            }
            (None, Some(_)) => {
                let why = "does not end in .aet or .fsz: name the output with -o";
                return Err(Failure::usage(format!("{} {why}", from.name)));
            }
            (path, _) => path.clone(),
        };
        Ok(Self::named(path.as_deref(), to, to.options(from))?.may_close())
    }

    /// The output of `get`: by default standard output. A name that ends in `.gz` gets BGZF.
    pub(crate) fn part(to: &Destination, from: &Origin) -> Result<Self> {
        // Scripts print many small parts, and each sync would cost more than its part.
        let is_file = to.path.as_ref().is_some_and(|path| path != "-");
        let options = to.options(from).keep_time(false).sync(is_file && !to.no_sync);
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
        let name = path.map_or("standard output".into(), |path| printable(path.display()));
        let file = match path {
            Some(path) => options.create(path),
            None => as_file(io::stdout()).and_then(|file| options.wrap(file)),
        };
        let file = file.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                Failure::usage(format!("{name} exists: use -f to replace it"))
            }
            _ => Failure::usage(format!("cannot write {name}: {error}")),
        })?;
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
    fn options(&self, from: &Origin) -> OutputOptions {
        from.output_options().overwrite(self.force).sync(!self.no_sync)
    }
}

fn promise_of(path: &Path) -> Option<Signature> {
    Signature::of_extension(path.extension()?.to_str()?)
}
