//! Compressed files, which are read at offsets or as they arrive.

use std::io::{Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use apexz::low_level::io::{Signature, spool};
use apexz::low_level::url::Served;
use apexz::low_level::{Container, Sequential, container_of};
use apexz::{ReadAt, ReadOptions};

use super::origin::{Origin, as_url, head_of};
use super::url::http_options;
use crate::args::network::Network;
use crate::failure::{About, warn};
use crate::{Failure, Result};

/// A file here, or at a URL.
pub(crate) type Storage = Arc<dyn ReadAt>;
pub(crate) type Archive = apexz::lossless::Archive<Storage>;
pub(crate) type Array = apexz::float::Array<Storage>;

/// A compressed file. Only `.apz` is read from a pipe without a temporary copy.
pub(crate) enum Compressed {
    Stored(Stored),
    Piped(Piped),
}

impl Compressed {
    /// Opens a path or a URL.
    pub(crate) fn open(place: &Path, network: &Network) -> Result<Self> {
        let Some(url) = as_url(place) else { return Self::open_path(place) };
        let origin = Origin::of_compressed(place)?;
        match Served::open(url, &http_options(network)?).about(&origin.name)? {
            Served::Ranges(file) => Ok(Self::Stored(Stored { origin, file: Arc::new(*file) })),
            Served::Whole(download, warning) => {
                warn(&origin.name, [warning]);
                Self::arriving(origin, download)
            }
        }
    }

    fn open_path(path: &Path) -> Result<Self> {
        let (origin, mut file) = Origin::open(path)?;
        if origin.metadata.is_some() && file.stream_position().is_ok_and(|start| start == 0) {
            return Ok(Self::Stored(Stored { origin, file: Arc::new(file) }));
        }
        Self::arriving(origin, file)
    }

    fn arriving(origin: Origin, mut pipe: impl Read + Send + 'static) -> Result<Self> {
        // Foreign data is refused at its first bytes, not after an endless pipe has filled the disk.
        let head = head_of(&mut pipe, &origin.name)?;
        let container = Container::detect(&head).ok_or_else(|| foreign(&head, &origin.name))?;
        let piped = Piped { origin, reader: Box::new(Cursor::new(head).chain(pipe)) };
        match container {
            Container::Dense => Ok(Self::Piped(piped)),
            Container::Lossless | Container::Float => piped.store().map(Self::Stored),
        }
    }

    pub(crate) fn stored(self) -> Result<Stored> {
        match self {
            Self::Stored(stored) => Ok(stored),
            Self::Piped(piped) => piped.store(),
        }
    }
}

/// An `.apz` file that is read from front to back.
pub(crate) struct Piped {
    pub(crate) origin: Origin,
    pub(crate) reader: Box<dyn Read + Send>,
}

impl Piped {
    /// Copies it to a temporary file.
    pub(crate) fn store(self) -> Result<Stored> {
        let file = spool(self.reader).about(&self.origin.name)?;
        Ok(Stored { origin: self.origin, file: Arc::new(file) })
    }
}

/// A compressed file that can be read at offsets. A pipe is copied to a temporary file first.
pub(crate) struct Stored {
    pub(crate) origin: Origin,
    file: Storage,
}

impl Stored {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Compressed::open_path(path)?.stored()
    }

    /// Like [`open`](Self::open) for the drop-in `aceapex`, which knows no more formats than ACEAPEX.
    pub(crate) fn open_inherited(path: &Path) -> Result<Self> {
        let name = match Compressed::open_path(path)? {
            Compressed::Stored(it) if !matches!(it.container(), Ok(Container::Dense)) => {
                return Ok(it);
            }
            Compressed::Stored(Self { origin, .. }) | Compressed::Piped(Piped { origin, .. }) => {
                origin.name
            }
        };
        Err(Failure::damage(format!("{name}: not an ACEPX2 archive, but .apz: apexz reads it")))
    }

    /// The same file, to be read from its start.
    pub(crate) fn piped(&self) -> Result<Piped> {
        let reader = Box::new(Sequential::new(self.file.clone(), self.size()?));
        Ok(Piped { origin: self.origin.clone(), reader })
    }

    /// Opens it as an archive, and warns of what is odd about it.
    pub(crate) fn archive(&self, options: &ReadOptions) -> Result<Archive> {
        let archive = self.archive_quietly(options)?;
        warn(&self.origin.name, archive.warning());
        Ok(archive)
    }

    pub(crate) fn archive_quietly(&self, options: &ReadOptions) -> Result<Archive> {
        let name = &self.origin.name;
        Archive::with_options(self.file.clone(), options).about(name)
    }

    /// Opens it as an array, and warns of what is odd about it.
    pub(crate) fn array(&self, options: &ReadOptions) -> Result<Array> {
        let name = &self.origin.name;
        let array = Array::with_options(self.file.clone(), options).about(name)?;
        warn(name, array.warning());
        Ok(array)
    }

    pub(crate) fn size(&self) -> Result<u64> {
        self.file.size().about(&self.origin.name)
    }

    pub(crate) fn container(&self) -> Result<Container> {
        let name = &self.origin.name;
        if let Some(container) = container_of(&self.file).about(name)? {
            return Ok(container);
        }
        let head = &mut [0; 8][..self.size()?.min(8) as usize];
        self.file.read_exact_at(head, 0).about(name)?;
        Err(foreign(head, name))
    }
}

/// Refuses a file that starts with `head`.
fn foreign(head: &[u8], name: &str) -> Failure {
    const NOT_OURS: &str = "not an .aet or .fsz file, nor an .apz archive";
    Failure::damage(match Signature::detect(head) {
        _ if head.is_empty() => format!("{name}: the file is empty"),
        Some(signature) => format!("{name}: this is {signature}, {NOT_OURS}"),
        None => format!("{name}: {NOT_OURS}"),
    })
}
