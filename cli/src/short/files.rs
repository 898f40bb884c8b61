//! Which files the short form works on.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use apexz::low_level::io::Signature;
use walkdir::WalkDir;

use crate::args::short::Short;
use crate::failure::{printable, warn};
use crate::output::without_suffix;
use crate::{Failure, Result};

/// A file to work on.
pub(super) struct Found {
    pub(super) path: PathBuf,
    /// Its name, below the folders that `-r` has entered to find it.
    pub(super) relative: PathBuf,
}

/// The files in order, and what is wrong with the names between them. The list is whole before
/// anything is written, so no output is taken for an input.
pub(super) fn list(args: &Short) -> Result<Vec<Result<Found>>> {
    let reads_compressed = args.decompress || args.test;
    let uses_stdin = args.files.is_empty() || reads_compressed && args.files.contains(&"-".into());
    if uses_stdin && io::stdin().is_terminal() && !args.force {
        return Err(Failure::usage("will not read from a terminal: name a file, or use -f"));
    }
    let stdin = [PathBuf::from("-")];
    let (mut list, mut links) = (Vec::new(), 0);
    for path in if args.files.is_empty() { &stdin } else { &args.files[..] } {
        let relative = path.file_name().unwrap_or_default().into();
        let (is_stdin, name) = (path == "-", printable(path.display()));
        // An output beside a link or a device is seldom what its user wants.
        let is_wary = !is_stdin && args.writes_beside() && !args.force;
        if is_wary && path.is_symlink() && (path.is_file() || path.is_dir()) {
            links += 1;
            pass_over(args, path, "a symbolic link; -f follows it");
        } else if !is_stdin && path.is_dir() && args.recursive {
            walk(args, path, &mut list);
        } else if !is_stdin && path.is_dir() {
            list.push(Err(Failure::usage(format!("{name} is a directory: -r takes its files"))));
        } else if is_wary && is_device(path) {
            list.push(Err(Failure::usage(format!("{name} is a device: use -c or -o"))));
        } else {
            list.push(Ok(Found { path: path.clone(), relative }));
        }
    }
    if links > 0 && links == args.files.len() {
        return Err(Failure::usage("nothing was done, since every file is a symbolic link"));
    }
    if args.packing.exclude_compressed && !reads_compressed {
        list.retain(|found| !found.as_ref().is_ok_and(|found| is_compressed(&found.path)));
    }
    Ok(list)
}

fn walk(args: &Short, root: &Path, list: &mut Vec<Result<Found>>) {
    // `.` and `..` have no name to keep.
    let base = root.file_name().and(root.parent()).unwrap_or(root);
    for entry in WalkDir::new(root).follow_links(args.force).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let relative = entry.path().strip_prefix(base).unwrap_or(entry.path()).to_owned();
                list.push(Ok(Found { path: entry.into_path(), relative }));
            }
            Ok(entry) if entry.file_type().is_dir() || entry.depth() == 0 => {}
            Ok(entry) if entry.file_type().is_symlink() => {
                pass_over(args, entry.path(), "a symbolic link; -f follows it");
            }
            // Nobody may ever write to a pipe that was merely found.
            Ok(entry) => pass_over(args, entry.path(), "no regular file"),
            Err(error) => list.push(Err(Failure::usage(error.to_string()))),
        }
    }
}

fn pass_over(args: &Short, path: &Path, what: &str) {
    warn(
        &printable(path.display()),
        (!args.quiet).then(|| format!("passed over, as it is {what}")),
    );
}

fn is_compressed(path: &Path) -> bool {
    let ending = path.extension().and_then(|ending| ending.to_str());
    ending.and_then(Signature::of_extension).is_some() || without_suffix(path).is_some()
}

#[cfg(unix)]
fn is_device(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;
    let kind = path.metadata().map(|metadata| metadata.file_type());
    kind.is_ok_and(|kind| kind.is_block_device() || kind.is_char_device())
}

#[cfg(not(unix))]
fn is_device(_: &Path) -> bool {
    false
}
