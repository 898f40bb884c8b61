//! Every CPU route through the lossless decoder.

use std::io::Read;

use apexz::lossless::{Archive, ReadOptions};
use apexz::low_level::Isa;
use apexz_core::low_level::WithIsa;
use apexz_core::{ReadError, Source, lossless as core};
use apexz_minimal::{self as minimal, ruzstd};

use super::libzstd;
use crate::decoder::Answer;
use crate::{Decoder, Failure, Feature, Task, vector_units};

pub(crate) fn decoders() -> Vec<Decoder> {
    let decoder = |name, decode: fn(&[u8]) -> Answer| Decoder::new(Task::Lossless, name, decode);
    let minimal = [
        decoder("minimal", |bytes| minimal(bytes, ruzstd, minimal::Archive::decompress))
            .without(Feature::Trailer),
        decoder("minimal, regions in a batch, libzstd", |bytes| {
            minimal(bytes, libzstd, |archive, out, scratch| {
                archive.read_ranges(&mut regions(out), scratch)
            })
        })
        .without(Feature::Hash)
        .without(Feature::Trailer),
    ];
    minimal.into_iter().chain(readers(Task::Lossless)).collect()
}

/// The routes that open both `.aet` and `.apz` files, for the cases of `task`.
pub(crate) fn readers(task: Task) -> Vec<Decoder> {
    let decoder = |name, decode: fn(&[u8]) -> Answer| Decoder::new(task, name, decode);
    let mut all = vec![
        decoder("core, reader, least scratch", |bytes| {
            core_whole((&Flash(bytes)).into(), Isa::best(), true)
        }),
        // Rule G9 is about all of a block, and this reads only parts.
        decoder("core, regions", core_regions).without(Feature::Hash).except("G9"),
        decoder("std, regions in a batch", std_regions).without(Feature::Hash),
        decoder("std, threads", |bytes| std_whole(bytes, &ReadOptions::new().threads(3))),
        decoder("std, verify", |bytes| {
            Archive::new(bytes)?.verify()?;
            std_whole(bytes, &ReadOptions::new())
        })
        .verifying(),
        decoder("std, stream", |bytes| {
            let mut out = Vec::new();
            Archive::from_stream(bytes, &ReadOptions::new().threads(2))?.decompress_to(&mut out)?;
            Ok(out)
        }),
        decoder("std, io::Read", |bytes| {
            let mut out = Vec::new();
            match Archive::new(bytes)?.reader().read_to_end(&mut out).map_err(|e| e.downcast()) {
                Ok(_) => Ok(out),
                Err(Ok::<apexz::Error, _>(error)) => Err(error.into()),
                Err(Err(error)) => Err(Failure::failed(error)),
            }
        }),
    ];
    for (unit, isa) in vector_units() {
        all.push(Decoder::with(task, format!("core, {unit}"), &isa, |&isa, bytes| {
            core_whole(bytes.into(), isa, false)
        }));
        all.push(Decoder::with(task, format!("std, {unit}"), &isa, |&isa, bytes| {
            std_whole(bytes, &ReadOptions::new().with_isa(isa).threads(1))
        }));
    }
    all
}

/// Storage that hands out no slices.
pub struct Flash<'a>(pub &'a [u8]);

impl apexz_core::ReadAt for Flash<'_> {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
        buf.copy_from_slice(&self.0[offset as usize..][..buf.len()]);
        Ok(())
    }
}

/// Buffers start dirty, so that a decoder that leans on their content fails.
fn dirty(len: usize) -> Vec<u8> {
    vec![0xA5; len]
}

fn minimal<'a>(
    bytes: &'a [u8],
    zstd: minimal::Zstd,
    read: impl Fn(&minimal::Archive<'a>, &mut [u8], &mut [u8]) -> Result<(), minimal::Error>,
) -> Answer {
    let refused = |rule: minimal::Error| Failure::Refused(Some(rule.into()));
    let archive = minimal::Archive::open(bytes, Some(zstd)).map_err(refused)?;
    let mut out = dirty(archive.size() as usize);
    read(&archive, &mut out, &mut dirty(archive.scratch_len() as usize)).map_err(refused)?;
    Ok(out)
}

fn core_whole(source: Source<'_>, isa: Isa, is_lean: bool) -> Answer {
    let archive = core::Archive::open(source)?.with_isa(isa);
    let scratch_len = if is_lean { archive.scratch_len() } else { archive.full_scratch_len() };
    let mut out = dirty(archive.size() as usize);
    archive.decompress(&mut out, &mut dirty(scratch_len))?;
    Ok(out)
}

fn std_whole(bytes: &[u8], options: &ReadOptions) -> Answer {
    let archive = Archive::with_options(bytes, options)?;
    let mut out = dirty(archive.size() as usize);
    archive.decompress_into(&mut out)?;
    Ok(out)
}

/// `out` cut into a dozen or so uneven regions, last first.
fn regions(out: &mut [u8]) -> Vec<(u64, &mut [u8])> {
    let len = out.len() / 13 + 1;
    let numbered = out.chunks_mut(len).enumerate().rev();
    numbered.map(|(i, region)| ((i * len) as u64, region)).collect()
}

fn core_regions(bytes: &[u8]) -> Answer {
    let archive = core::Archive::open(bytes)?;
    let (mut out, mut scratch) = (dirty(archive.size() as usize), dirty(archive.scratch_len()));
    for (offset, region) in regions(&mut out) {
        archive.read_at(region, offset, &mut scratch)?;
    }
    Ok(out)
}

fn std_regions(bytes: &[u8]) -> Answer {
    let archive = Archive::with_options(bytes, &ReadOptions::new().threads(2))?;
    let mut out = dirty(archive.size() as usize);
    archive.read_ranges(&mut regions(&mut out))?;
    Ok(out)
}
