//! The one way in which the command and the bindings write a file.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
mod system;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempPath;

/// How to create an [`OutputFile`].
#[derive(Clone, Debug)]
#[must_use]
pub struct OutputOptions {
    overwrite: bool,
    sync: bool,
    sources: Vec<Metadata>,
    keep_time: bool,
    replace_source: bool,
}

impl Default for OutputOptions {
    fn default() -> Self {
        Self {
            overwrite: false,
            sync: true,
            sources: Vec::new(),
            keep_time: true,
            replace_source: false,
        }
    }
}

impl OutputOptions {
    /// Options that replace nothing and sync the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether an existing file is replaced. If not, that is [`ErrorKind::AlreadyExists`].
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Whether a commit waits until the file and its name would survive a power cut.
    pub fn sync(self, sync: bool) -> Self {
        Self { sync, ..self }
    }

    /// Adds a regular file that the data comes from, if there is one.
    ///
    /// The output gets the latest modification time of its sources, and nobody can read it who could
    /// not read them all. Writing to one of them is [`ErrorKind::InvalidInput`].
    pub fn source(mut self, source: Option<&Metadata>) -> Self {
        self.sources.extend(source.filter(|source| source.is_file()).cloned());
        self
    }

    /// With `false`, the output does not get the source's time. That suits a part of the source.
    pub fn keep_time(self, keep_time: bool) -> Self {
        Self { keep_time, ..self }
    }

    /// With `true`, the output may take the place of its source.
    pub fn replace_source(self, replace_source: bool) -> Self {
        Self { replace_source, ..self }
    }

    /// Starts a file at `path`.
    ///
    /// A device, a named pipe and an open descriptor such as `/dev/stdout` are written directly,
    /// and never cut or replaced.
    pub fn create(&self, path: impl AsRef<Path>) -> io::Result<OutputFile> {
        let path = path.as_ref();
        if let Some(file) = system::open_descriptor(path) {
            return self.wrap(file?);
        }
        let existing = fs::metadata(path).ok();
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(ErrorKind::IsADirectory.into());
        }
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return self.wrap(File::options().append(true).open(path)?);
        }
        if let Some(existing) = existing.as_ref().filter(|_| !self.replace_source) {
            self.refuse_source(existing)?;
        }
        if !self.overwrite && path.symlink_metadata().is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }

        // Replacing what a link points to keeps the link.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let create = |path: &Path| system::create(path, &self.sources, existing.as_ref());
        let mut builder = tempfile::Builder::new();
        let made = builder.prefix(".apexz-").suffix(".tmp").make_in(folder_of(&target), create)?;
        let (file, temporary) = made.into_parts();
        let times = self.sources.iter().filter_map(|source| source.modified().ok());
        let modified = times.max().filter(|_| self.keep_time);
        let pending = Pending { temporary, target, overwrite: self.overwrite, modified };
        Ok(OutputFile { file, sync: self.sync, pending: Some(pending) })
    }

    /// Writes directly to a file that is open already, such as standard output.
    pub fn wrap(&self, file: File) -> io::Result<OutputFile> {
        let metadata = file.metadata().ok();
        metadata.iter().try_for_each(|metadata| self.refuse_source(metadata))?;
        let sync = self.sync && metadata.is_some_and(|metadata| system::is_storage(&metadata));
        Ok(OutputFile { file, sync, pending: None })
    }

    fn refuse_source(&self, output: &Metadata) -> io::Result<()> {
        if self.sources.iter().any(|source| system::is_same_file(source, output)) {
            let why = "the file is both the input and the output";
            return Err(io::Error::new(ErrorKind::InvalidInput, why));
        }
        Ok(())
    }
}

/// A file in the making, which appears whole or not at all.
///
/// It is written under a hidden name beside its target. Dropping it without
/// [`commit`](Self::commit) leaves no trace.
///
/// ```
/// use apexz::io::{InputFile, OutputOptions};
/// use apexz::lossless::{Options, compress_stream};
///
/// # let folder = tempfile::tempdir()?;
/// # let (source, target) = (folder.path().join("notes"), folder.path().join("notes.aet"));
/// # std::fs::write(&source, "written once")?;
/// let input = InputFile::open(source)?;
/// let mut output = OutputOptions::new().source(input.metadata()).create(&target)?;
/// compress_stream(input, &mut output, &Options::new())?;
/// assert!(!target.exists());
/// output.commit()?;
/// assert!(target.exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    file: File,
    sync: bool,
    /// `None` if the file is written directly.
    pending: Option<Pending>,
}

#[derive(Debug)]
struct Pending {
    temporary: TempPath,
    target: PathBuf,
    overwrite: bool,
    modified: Option<SystemTime>,
}

impl OutputFile {
    /// The open file. It can be written at any offset if it has a
    /// [`temporary_path`](Self::temporary_path).
    pub fn as_file(&self) -> &File {
        &self.file
    }

    /// The hidden name, for a signal handler to remove. `None` if the file is written directly.
    pub fn temporary_path(&self) -> Option<&Path> {
        self.pending.as_ref().map(|pending| &*pending.temporary)
    }

    /// Puts the file in place.
    pub fn commit(self) -> io::Result<()> {
        let Self { file, sync, pending } = self;
        if let Some(Pending { modified: Some(modified), .. }) = pending {
            // Some file systems keep no times, and the data matters more.
            let _ = file.set_modified(modified);
        }
        if sync {
            unless_unsupported(file.sync_all())?;
        }
        system::close(file)?;
        let Some(Pending { temporary, target, overwrite, .. }) = pending else { return Ok(()) };
        if overwrite { temporary.persist(&target) } else { temporary.persist_noclobber(&target) }?;
        if sync {
            unless_unsupported(File::open(folder_of(&target)).and_then(|it| it.sync_all()))?;
        }
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// Some file systems cannot sync, and a folder may be writable but not readable.
fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    synced.or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::PermissionDenied => Ok(()),
        _ => Err(error),
    })
}
