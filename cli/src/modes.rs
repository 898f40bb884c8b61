//! Who may read an output. The library narrows that to the input's readers; this goes further.

use std::fs::{File, Metadata};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

/// Orders files from the most private to the most public.
#[cfg(unix)]
pub(crate) fn audience(file: &Metadata) -> (bool, bool) {
    (file.mode() & 0o004 != 0, file.mode() & 0o040 != 0)
}

/// Gives `file` the very mode of `model`, whatever the umask, and its owner. Where the system or the
/// group forbids that, the file keeps what it has, which lets in nobody whom `model` keeps out.
#[cfg(unix)]
pub(crate) fn take_mode_and_owner(file: &File, model: &Metadata) {
    if file.metadata().is_ok_and(|made| made.gid() == model.gid()) {
        let _ = file.set_permissions(PermissionsExt::from_mode(model.mode() & 0o777));
    }
    let _ = fchown(file, Some(model.uid()), None);
}

#[cfg(not(unix))]
pub(crate) fn audience(_: &Metadata) -> (bool, bool) {
    (true, true)
}

#[cfg(not(unix))]
pub(crate) fn take_mode_and_owner(_: &File, _: &Metadata) {}
