//! Sample data and options for the lossless tests.

#![allow(dead_code, reason = "each test file uses its own part")]

mod samples;

use apexz::lossless::{Options, Profile};
use rand::Rng;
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

/// Whole reads of about this many bytes in all.
pub(crate) fn fastq(len: usize) -> Vec<u8> {
    let (mut rng, mut data) = (rng(4), Vec::new());
    while data.len() < len {
        let name = format!("@run:7:{}:{} 1:N:0\n", data.len(), rng.random_range(1000..30_000));
        data.extend(name.bytes());
        data.extend((0..100).map(|_| b"ACGT"[rng.random_range(0..4)]));
        data.extend(b"\n+\n");
        data.extend((0..100).map(|column| b"FFFFFF:,#"[rng.random_range(0..7 + column / 40)]));
        data.push(b'\n');
    }
    data
}

/// An `.apz` archive of these members in small blocks, and its original.
pub(crate) fn of_members(members: &[(&str, Vec<u8>)]) -> (Vec<u8>, Vec<u8>) {
    let mut file = Vec::new();
    let options = options(Profile::Dense).block_size(4096);
    let mut writer = apexz::dense::Writer::new(&mut file, &options).unwrap();
    members.iter().for_each(|(name, data)| drop(writer.add(name, &data[..]).unwrap()));
    writer.finish().unwrap();
    (file, members.iter().flat_map(|member| member.1.clone()).collect())
}
