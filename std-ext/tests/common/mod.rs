//! Sample data and options for the lossless tests.

#![allow(dead_code, reason = "each test file uses its own part")]

mod samples;

use apexz::lossless::{Options, Profile};
#[allow(unused_imports, reason = "each test file uses its own part")]
pub(crate) use samples::*;

pub(crate) const PROFILES: [Profile; 3] = [Profile::Default, Profile::Open, Profile::Fast];

pub(crate) fn options(profile: Profile) -> Options {
    Options::new().profile(profile).threads(1)
}

/// Where an `.aet` archive keeps its sequence index.
pub(crate) fn sequence_section(bytes: &[u8]) -> apexz_core::low_level::trailer::Section {
    use apexz::low_level::lossless::ArchiveExt;
    let archive = apexz::lossless::Archive::new(bytes).unwrap();
    let trailer = archive.layout().unwrap().trailer().unwrap();
    trailer.section(bytes.into(), *b"SEQI").unwrap().unwrap()
}
