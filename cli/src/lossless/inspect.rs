//! `verify` and `info` on an archive.

use apexz::lossless::{Profile, ReadOptions};
use apexz::low_level::lossless::{ArchiveExt, Framing};

use crate::args::{Info, Verify};
use crate::failure::About;
use crate::input::Stored;
use crate::report::{self, Report};
use crate::{Result, damage, sequence};

pub(crate) fn verify(stored: &Stored, args: &Verify) -> Result<()> {
    let name = &stored.origin.name;
    let options = args.limit.read_options().threads(args.threads);
    let archive = stored.archive(&options)?;
    if let Err(error) = archive.verify() {
        let damaged = || archive.damaged_ranges();
        return damage::verdict(error, name, damaged, archive.size(), archive.is_verified());
    }
    let end = match archive.framing() {
        Framing::Lossless(layout) => layout.trailer().map_or(layout.header().end(), |it| it.end()),
        Framing::Dense(catalog) => catalog.end(),
    };
    report::print(&match stored.size()? - end {
        0 => format!("{name}: ok\n"),
        extra => format!("{name}: ok, but {extra} bytes at its end are no part of it\n"),
    })
}

pub(crate) fn info(stored: &Stored, args: &Info) -> Result<()> {
    let name = &stored.origin.name;
    // Only a list of sequences decodes anything.
    let unlimited = ReadOptions::new().memory_limit(u64::MAX);
    let options = if args.sequences { args.limit.read_options() } else { unlimited };
    let archive = stored.archive(&options)?;
    if args.sequences {
        return sequence::list(&archive, name, args.json);
    }
    let info = archive.info().about(name)?;
    let features: &[&str] = if info.profile == Profile::Default { &["zstd"] } else { &[] };
    Report::default()
        .with("codec", "lossless")
        .with("format", format!("ACEPX2 version {}", info.version))
        .with("profile", info.profile.to_string())
        .with_sizes(info.original_size, info.file_size)
        .with("block_size", info.block_size)
        .with("blocks", info.blocks)
        .with("xxh3", format!("{:016x}", info.hash))
        .with("trailer_bytes", info.trailer_size)
        .with("regions", if archive.is_verified() { "verified" } else { "unverified" })
        .with("sequence_index", archive.has_sequence_index().about(name)?)
        .with("core_features", features)
        .with("core_scratch_bytes", info.core_scratch)
        .with_scratch(info.decoder_scratch_from_memory, info.decoder_scratch_from_storage)
        .list(args.json)
}
