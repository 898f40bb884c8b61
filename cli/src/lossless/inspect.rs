//! `verify` and `info` on an archive.

use std::collections::HashMap;
use std::io::IsTerminal;

use apexz::dense::Member;
use apexz::lossless::{Profile, ReadOptions};
use apexz::low_level::dense::Kind;
use apexz::low_level::lossless::{ArchiveExt, Framing};
use serde_json::{Value, json};

use crate::args::{Info, Verify};
use crate::dense::tensors;
use crate::failure::{About, printable};
use crate::float::field;
use crate::input::{Archive, Stored};
use crate::report::{self, Report};
use crate::{Result, damage, sequence};

/// Returns the verdict on a sound `.aet` archive.
pub(crate) fn verify(stored: &Stored, args: &Verify) -> Result<String> {
    let name = &stored.origin.name;
    let archive = stored.archive(&args.options())?;
    if let Err(error) = archive.verify() {
        let damaged = || archive.damaged_ranges();
        return Err(damage::verdict(error, name, damaged, archive.size(), archive.is_verified()));
    }
    let layout = archive.layout().about(name)?;
    let end = layout.trailer().map_or(layout.header().end(), |trailer| trailer.end());
    Ok(match stored.size()? - end {
        0 => "ok".into(),
        extra => format!("ok, but {extra} bytes at its end are no part of it"),
    })
}

pub(crate) fn info(stored: &Stored, args: &Info) -> Result<()> {
    let name = &stored.origin.name;
    // Only a list of sequences decodes anything.
    let unlimited = ReadOptions::new().memory_limit(u64::MAX);
    let options = if args.sequences { args.limit.read_options() } else { unlimited };
    let archive = stored.archive(&options)?;
    let member = args.member.as_ref().map(|member| archive.member(member)).transpose();
    let archive = member.about(name)?.unwrap_or(archive);
    if args.sequences {
        return sequence::list(&archive, name, args.json);
    }
    if args.members {
        return list_members(&archive, args.json);
    }
    let (info, array) = (archive.info().about(name)?, archive.field().about(name)?);
    let describe = |format: &str| {
        Report::default()
            .with("codec", if array.is_some() { "float" } else { "lossless" })
            .with("format", format!("{format} version {}", info.version))
            .with("profile", info.profile.to_string())
            .with_sizes(info.original_size, info.file_size)
            .with("block_size", info.block_size)
            .with("blocks", info.blocks)
    };
    let (report, features) = match archive.framing() {
        Framing::Lossless(_) => {
            let report = describe("ACEPX2")
                .with("xxh3", format!("{:016x}", info.hash))
                .with("trailer_bytes", info.trailer_size);
            (report, Vec::from_iter((info.profile == Profile::Default).then_some("zstd")))
        }
        Framing::Dense(catalog) => {
            let kinds = Kind::ALL.into_iter().filter(|kind| catalog.kinds() & kind.bit() != 0);
            let mut features = Vec::from_iter(kinds.clone().map(Kind::feature));
            features.dedup();
            let unknown = Kind::unknown_ids(catalog.kinds()).map(|id| format!("unknown {id}"));
            let kinds = Vec::from_iter(kinds.map(|kind| kind.name().into()).chain(unknown));
            let report = describe("APZ").with("kinds", kinds.as_slice());
            let report = array.iter().fold(report, field::describe);
            let exact = archive.tensor().ok().flatten().filter(|_| array.is_none());
            let report = exact.iter().fold(report, tensors::describe);
            (report.with("members", archive.members().len()), features)
        }
    };
    report
        .with("regions", if archive.is_verified() { "verified" } else { "unverified" })
        .with("sequence_index", archive.has_sequence_index().about(name)?)
        .with("core_features", features)
        .with("core_scratch_bytes", info.core_scratch)
        .with_scratch(info.decoder_scratch_from_memory, info.decoder_scratch_from_storage)
        .list(args.json)
}

fn list_members(archive: &Archive, json: bool) -> Result<()> {
    // A label has the axes as they are stored, which in Fortran order is last first.
    let arrays = archive.files().iter().filter(|file| file.shape().is_some_and(|it| it.len() > 1));
    let shapes: HashMap<_, _> = arrays
        .filter_map(|it| {
            Some((it.name(), *archive.member(it.name()).ok()?.tensor().ok()??.shape()))
        })
        .collect();
    let shape_of = |member: &Member| {
        shapes.get(member.name()).map(|it| it.dims()).or(member.shape()).map(<[u64]>::to_vec)
    };
    let members = archive.members();
    if json {
        let entry = |member: &Member| {
            json!({
                "name": member.name(),
                "offset": member.range().start,
                "bytes": member.size(),
                "type": member.element_type(),
                "shape": shape_of(member),
                "file": member.file(),
            })
        };
        return report::list(&format!("{:#}\n", Value::from_iter(members.iter().map(entry))));
    }
    // Names and types hold no tab and no line end, but may hold control characters beyond ASCII.
    let is_terminal = std::io::stdout().is_terminal();
    let shown = |text: &str| if is_terminal { printable(text) } else { text.into() };
    let line = |member: &Member| {
        let array = member.element_type().zip(shape_of(member)).map(|(element, shape)| {
            let shape = Vec::from_iter(shape.iter().map(u64::to_string)).join("x");
            let file = member.file().map(|file| format!("\t{}", shown(file))).unwrap_or_default();
            format!("\t{}\t{}{file}", shown(element), if shape.is_empty() { "()" } else { &shape })
        });
        format!("{}\t{}{}\n", shown(member.name()), member.size(), array.unwrap_or_default())
    };
    report::list(&members.iter().map(line).collect::<String>())
}
