//! The files that commands write. A file appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::args::Destination;
use crate::input::{Origin, as_file};
use crate::{Failure, Result, interrupt};

/// An output in the making. Dropping it without [`commit`](Self::commit) leaves no trace.
pub(crate) struct Output {
    name: String,
    file: File,
    /// `None` for standard output, a device or a pipe, which are written directly.
    pending: Option<Pending>,
}

struct Pending {
    temporary: TempPath,
    target: PathBuf,
    force: bool,
    _cleanup: interrupt::Cleanup,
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
            if gunzip && path.extension().is_some_and(|ending| ending == "gz" || ending == "bgz") {
                path.set_extension("");
            }
            path.with_added_extension(suffix)
        });
        let output = Self::create(to.path.as_deref().or(default.as_deref()), to.force, from)?;
        if output.file.is_terminal() && !to.force {
            return Err(Failure::usage(
                "will not write compressed data to a terminal: use -o or -f",
            ));
        }
        Ok(output)
    }

    /// The output of `decompress`: by default the input's name without its suffix.
    pub(crate) fn decompressed(to: &Destination, from: &Origin) -> Result<Self> {
        let (None, Some(input)) = (&to.path, &from.path) else { return Self::part(to, from) };
        if !input
            .extension()
            .is_some_and(|end| ["aet", "axf", "fsz"].iter().any(|known| end == *known))
        {
            let why = "does not end in .aet or .fsz: name the output with -o";
            return Err(Failure::usage(format!("{} {why}", from.name)));
        }
        Self::create(Some(&input.with_extension("")), to.force, from)
    }

    /// The output of `get`: by default standard output.
    pub(crate) fn part(to: &Destination, from: &Origin) -> Result<Self> {
        Self::create(to.path.as_deref(), to.force, from)
    }

    pub(crate) fn stdout() -> Result<Self> {
        let name = "standard output".to_owned();
        let file = as_file(io::stdout()).map_err(|error| Failure::write(named(&name, error)))?;
        Ok(Self { name, file, pending: None })
    }

    /// An output at `path`, or standard output for none or `-`, that is made from `from`.
    pub(crate) fn create(path: Option<&Path>, force: bool, from: &Origin) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != "-") else { return Self::stdout() };
        let name = path.display().to_string();
        let failed = |error| Failure::write(named(&name, error));
        let existing = fs::metadata(path).ok();
        // `/dev/stdout` may stand for a regular file that the shell has opened.
        let is_descriptor = path == "/dev/stdout" || path.starts_with("/dev/fd");
        if is_descriptor || existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            let file = File::options().append(true).open(path).map_err(failed)?;
            return Ok(Self { name, file, pending: None });
        }
        if from.metadata.as_ref().zip(existing.as_ref()).is_some_and(|(a, b)| is_same_file(a, b)) {
            return Err(Failure::usage(format!("{name} is both the input and the output")));
        }
        if !force && path.symlink_metadata().is_ok() {
            return Err(Failure::usage(format!("{name} exists: use -f to replace it")));
        }

        // Replacing what a link points to keeps the link.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failed)?;
        let folder = target.parent().unwrap_or(&target);
        fs::metadata(folder).map_err(failed)?;
        let mut builder = tempfile::Builder::new();
        builder.prefix(".apexz-").suffix(".tmp");
        #[cfg(unix)]
        {
            // Data that was private stays private. The umask still applies.
            use std::os::unix::fs::PermissionsExt;
            let mode = from.metadata.as_ref().map_or(0o666, |from| from.permissions().mode());
            let allowed = existing.map_or(0o777, |existing| existing.permissions().mode() | 0o100);
            builder.permissions(fs::Permissions::from_mode(mode & allowed & 0o777 | 0o600));
        }
        let (file, temporary) = builder.tempfile_in(folder).map_err(failed)?.into_parts();
        let _cleanup = interrupt::Cleanup::new(&temporary);
        Ok(Self { name, file, pending: Some(Pending { temporary, target, force, _cleanup }) })
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// The file and its name, if it is one of our own that can be written at any offset.
    pub(crate) fn regular_file(&self) -> Option<(&File, &str)> {
        self.pending.as_ref().map(|_| (&self.file, self.name.as_str()))
    }

    /// Puts the file in place.
    pub(crate) fn commit(self) -> Result<()> {
        let Some(Pending { temporary, target, force, _cleanup }) = self.pending else {
            return Ok(());
        };
        close(self.file).map_err(|error| Failure::write(named(&self.name, error)))?;
        let moved =
            if force { temporary.persist(target) } else { temporary.persist_noclobber(target) };
        moved.map_err(|failed| Failure::write(named(&self.name, failed.error)))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| named(&self.name, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn named(name: &str, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{name}: {error}"))
}

/// Dropping a file would hide the result, and NFS reports a full disk or quota only here.
#[cfg(unix)]
#[allow(unsafe_code)]
fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor is ours, and is not used again.
    let status = unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(unix))]
fn close(file: File) -> io::Result<()> {
    file.sync_data()
}

#[cfg(unix)]
fn is_same_file(a: &fs::Metadata, b: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// Elsewhere, the rename over a file that is open fails by itself.
#[cfg(not(unix))]
fn is_same_file(_: &fs::Metadata, _: &fs::Metadata) -> bool {
    false
}
