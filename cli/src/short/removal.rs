//! What `--rm` makes sure of before it removes an input.

use std::fs::{self, File, Metadata};
use std::hash::Hasher;
use std::path::Path;

use apexz::ReadOptions;
use apexz::dense::decompress_members;
use apexz::lossless::Archive;
use apexz::low_level::lossless::XxHash3_64;

use crate::dense::named_files;
use crate::failure::{About, printable};
use crate::float::is_npy;
use crate::input::Origin;
use crate::{Failure, Result};

/// Decodes the archive at `path`, and fails unless its original has this `hash`, if one is given.
pub(super) fn read_back(path: &Path, hash: Option<u64>, threads: usize) -> Result<()> {
    let (name, mut hasher) = (printable(path.display()), XxHash3_64::new());
    let options = ReadOptions::new().threads(threads);
    let decoded = decompress_members(File::open(path).about(&name)?, &options, |_, _, bytes| {
        hasher.write(bytes);
        Ok(())
    });
    let cause = match decoded.about(&name) {
        Ok(_) if hash.is_none_or(|hash| hasher.finish() == hash) => return Ok(()),
        Ok(_) => format!("{name} does not decode to its input"),
        Err(Failure::Damage { cause, .. }) => cause,
        Err(other) => return Err(other),
    };
    Err(Failure::Damage { cause, advice: "; the input is kept" })
}

/// What the compressed file at `path` holds that its original does not: as one file, or as a file
/// for each member if it `is_split`.
pub(super) fn surplus(path: &Path, is_split: bool) -> Option<&'static str> {
    let archive = Archive::open(path).ok()?;
    let names = (named_files(&archive).count() > 1 && !is_split)
        .then_some("the names and sizes of its members");
    let array = archive.field().ok().flatten().filter(|_| !is_npy(&path.with_extension("")));
    let shape = array.map(|_| "the type, shape and bound of its array");
    names.or(shape).or(archive.warning().map(|_| "bytes at its end that were not read"))
}

/// Removes an input, if it is still the regular file that was read.
pub(super) fn remove(input: &Origin) -> Result<()> {
    let (Some(path), Some(before)) = (&input.path, &input.metadata) else { return Ok(()) };
    let state = |file: &Metadata| (file.len(), file.modified().ok(), file.created().ok());
    let name = &input.name;
    if fs::metadata(path).is_ok_and(|now| state(&now) != state(before)) {
        return Err(Failure::usage(format!("{name} has changed since it was read, and is kept")));
    }
    fs::remove_file(path).map_err(|error| Failure::usage(format!("cannot remove {name}: {error}")))
}
