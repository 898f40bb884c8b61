//! Restores members as files. Their names are data, so nothing is written outside the folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use crate::args::Destination;
use crate::input::Origin;
use crate::output::{Output, cannot_write, without_suffix};
use crate::{Failure, Result};

/// The longest name of a file that common file systems take.
const MAX_NAME_LEN: usize = 255;

/// A folder that takes members one after another. Each appears whole or not at all.
pub(super) struct Folder<'a> {
    root: &'a Path,
    to: &'a Destination,
    from: &'a Origin,
    /// The names that have been given out.
    claimed: HashSet<String>,
    /// The folders that those names lead through.
    parents: HashSet<String>,
    /// The runs of data without a name so far.
    unnamed: u64,
    output: Option<Output>,
    /// The folders that were made, parents first. Those that stay empty are removed.
    made: Vec<PathBuf>,
}

impl<'a> Folder<'a> {
    pub(super) fn new(root: &'a Path, to: &'a Destination, from: &'a Origin) -> Self {
        let (claimed, parents, unnamed, output, made) = Default::default();
        Self { root, to, from, claimed, parents, unnamed, output, made }
    }

    /// Returns the path for the member `name`, if it may be written there. Data without a name is
    /// called after the archive.
    pub(super) fn claim(&mut self, name: &str) -> Result<PathBuf> {
        let name = if name.is_empty() { self.spare_name() } else { name.to_owned() };
        let refusal = |why: &str| {
            Failure::usage(format!("{}: cannot restore '{name}': {why}", self.from.name))
        };
        let mut path = self.root.to_owned();
        // `./` keeps a member named `-` from standing for standard output.
        if path.as_os_str().is_empty() && name == "-" {
            path.push(".");
        }
        for part in name.split('/') {
            if !Path::new(part).components().eq([Component::Normal(part.as_ref())]) {
                let why = "it is no plain path within a folder; --member with -o FILE reaches it";
                return Err(refusal(why));
            }
            if part.len() > MAX_NAME_LEN {
                return Err(refusal("its name is too long; --member with -o FILE reaches it"));
            }
            if path.is_file() {
                return Err(refusal(&format!("{} is a file, not a folder", path.display())));
            }
            path.push(part);
            if path.symlink_metadata().is_ok_and(|found| !found.is_dir() && !found.is_file()) {
                return Err(refusal(&format!("{} is a link or a special file", path.display())));
            }
        }
        let parents = name.match_indices('/').map(|(end, _)| &name[..end]);
        let file_above = parents.clone().find(|parent| self.claimed.contains(*parent));
        if let Some(both) = file_above.or(self.parents.contains(&name).then_some(&*name)) {
            return Err(refusal(&format!("'{both}' would be both a file and a folder")));
        }
        self.parents.extend(parents.map(str::to_owned));
        if !self.claimed.insert(name.clone()) {
            return Err(refusal("archives were joined, and two members have this name"));
        }
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => Err(refusal("a folder has this name")),
            Ok(_) if !self.to.force => {
                Err(cannot_write(Some(&path), ErrorKind::AlreadyExists.into()))
            }
            _ => Ok(path),
        }
    }

    /// `x`, `x.2`, `x.3` and so on for `x.apz`, where no member has that name.
    fn spare_name(&mut self) -> String {
        let stem = self.from.path.as_deref().and_then(without_suffix);
        let stem = stem.as_deref().and_then(|stem| stem.file_name()?.to_str()).unwrap_or("unnamed");
        loop {
            self.unnamed += 1;
            let name =
                if self.unnamed == 1 { stem.into() } else { format!("{stem}.{}", self.unnamed) };
            if !self.claimed.contains(&name) && !self.parents.contains(&name) {
                return name;
            }
        }
    }

    /// Puts the file in hand in its place, and begins the one at a `path` that was claimed.
    pub(super) fn begin(&mut self, path: &Path) -> Result<()> {
        self.commit()?;
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let missing = Vec::from_iter(path.ancestors().skip(1).take_while(is_missing));
        for folder in missing.into_iter().rev() {
            fs::create_dir_all(folder).map_err(|error| cannot_write(Some(folder), error))?;
            self.made.push(folder.to_owned());
            if !self.to.no_sync {
                // Not every system can sync a folder.
                let _ = File::open(folder.join("..")).and_then(|parent| parent.sync_all());
            }
        }
        self.output = Some(Output::copy(Some(path), self.to, self.from)?);
        Ok(())
    }

    /// Adds to the file in hand.
    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let output = self.output.as_mut().expect("a member has begun");
        output.write_all(bytes).map_err(Failure::write)
    }

    /// Puts the file in hand in its place.
    pub(super) fn commit(&mut self) -> Result<()> {
        self.output.take().map_or(Ok(()), Output::commit)
    }
}

impl Drop for Folder<'_> {
    fn drop(&mut self) {
        self.output = None;
        for folder in self.made.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }
}
