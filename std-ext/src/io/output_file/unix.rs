//! Descriptors, modes and groups.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Opens `path` if it leads to a descriptor, which may stand for a regular file of the shell's.
pub(super) fn open_descriptor(path: &Path) -> Option<io::Result<File>> {
    let follow = |link: &std::path::PathBuf| Some(link.with_file_name(link.read_link().ok()?));
    let descriptor = std::iter::successors(Some(path.to_owned()), follow)
        .take(MAX_LINKS)
        .find(|path| is_descriptor(path))?;
    let is_own = descriptor.starts_with("/dev") || descriptor.starts_with("/proc/self");
    Some(match descriptor.file_name()?.to_str()?.parse() {
        Ok(number) if is_own => duplicate(number),
        _ => File::options().append(true).open(descriptor),
    })
}

/// A copy shares the shell's position in the file, so what the shell writes next comes after.
#[allow(unsafe_code)]
fn duplicate(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: the call touches no memory, and refuses a number that is not an open descriptor.
    match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 3) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: it has succeeded, so the copy is open and nothing else owns it.
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    }
}

fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder == "/dev/fd" || folder.starts_with("/proc") && folder.ends_with("fd")
    })
}

/// Creates a file that nobody can read or write who could not do so with the `sources`, or with the
/// file that it will replace. The umask still applies.
pub(super) fn create(
    path: &Path,
    sources: &[Metadata],
    replaced: Option<&Metadata>,
) -> io::Result<File> {
    let open = |mode| File::options().write(true).create_new(true).mode(mode).open(path);
    let Some(model) = sources.first().or(replaced) else { return open(0o666) };
    let mode_in = |group| {
        let allowed = replaced.map_or(0o777, |replaced| mode_for(replaced, group) | 0o100);
        let narrow = |mode, source| mode & mode_for(source, group);
        sources.iter().fold(mode_for(model, group) & allowed, narrow) | 0o600
    };
    let file = open(mode_in(model.gid()))?;
    let made = file.metadata()?;
    if made.gid() == model.gid() {
        return Ok(file);
    }
    // The wrong group may have opened that file already, so it has only served to apply the umask.
    fs::remove_file(path)?;
    let file = open(0o600)?;
    let group = fchown(&file, None, Some(model.gid())).map_or(made.gid(), |()| model.gid());
    // If this fails the file stays private.
    let _ = file.set_permissions(Permissions::from_mode(made.mode() & mode_in(group)));
    Ok(file)
}

/// The widest mode that gives no more access than `model` does, for a file of this `group`.
fn mode_for(model: &Metadata, group: u32) -> u32 {
    let mode = model.mode() & 0o777;
    let everybody = mode & mode >> 3 & 0o7;
    if group == model.gid() { mode } else { mode & 0o700 | everybody << 3 | everybody }
}

/// Dropping a file would hide the result, and NFS reports a full disk or quota only here.
#[allow(unsafe_code)]
pub(super) fn close(file: File) -> io::Result<()> {
    // SAFETY: `into_raw_fd` gives up the only owner of the descriptor.
    let status = unsafe { libc::close(file.into_raw_fd()) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub(super) fn is_storage(metadata: &Metadata) -> bool {
    metadata.is_file() || metadata.file_type().is_block_device()
}

pub(super) fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_group_gets_only_what_everybody_had() {
        let file = tempfile::tempfile().unwrap();
        for (mode, expected) in [(0o640, 0o600), (0o664, 0o644), (0o604, 0o600), (0o755, 0o755)] {
            file.set_permissions(Permissions::from_mode(mode)).unwrap();
            let model = file.metadata().unwrap();
            assert_eq!([0, 1].map(|other| mode_for(&model, model.gid() ^ other)), [mode, expected]);
        }
    }
}
