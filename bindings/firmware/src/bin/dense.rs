//! Reads members and verified regions of `.apz` files, on a Cortex-M4 with no allocator.
//!
//! Each result is compared with the original. Where a kind's feature is off, it shows how that
//! kind is refused. `flash/make` makes the files.

#![no_std]
#![no_main]

use apexz_core::lossless::Decoder;
use apexz_core::storage::Storage;
use apexz_core::{Error, Result, SourceKind, dense};
use apexz_firmware::{SpiFlash, finish, on_chip};
use cortex_m_rt::entry;
use cortex_m_semihosting::hprintln;

static BUNDLE: &[u8] = include_bytes!("../../flash/bundle.apz");
static READS: &[u8] = include_bytes!("../../flash/reads.apz");
static TENSOR: &[u8] = include_bytes!("../../flash/tensor.apz");
static LICENCE: &[u8] = include_bytes!("../../../../LICENSE-APACHE");
static GENOME: &[u8] = include_bytes!("../../../../samples/genome.fa");
static FASTQ: &[u8] = include_bytes!("../../../../samples/reads.fq");
static MAPS: &[u8] = include_bytes!("../../../../samples/temperature_8x48x96.f32");

const SCRATCH_LEN: usize = cfg_select! {
    feature = "reads" => dense::reads_scratch_len(4096, SourceKind::Reader),
    feature = "bases" => dense::bases_scratch_len(4096, SourceKind::Reader),
    feature = "planes" => dense::planes_scratch_len(4096, SourceKind::Reader),
    _ => dense::bytes_scratch_len(4096, SourceKind::Reader),
};
const RAM_BUDGET: usize = if cfg!(feature = "reads") { 112 << 10 } else { 48 << 10 };

#[entry]
fn main() -> ! {
    static mut SCRATCH: [u8; SCRATCH_LEN] = [0; SCRATCH_LEN];
    let chip = |content, worn| on_chip(SpiFlash { content, worn, ..SpiFlash::default() });

    list(BUNDLE).expect("the members");
    regions(BUNDLE, Some("LICENSE-APACHE"), LICENCE, SCRATCH).expect("text, mapped");
    regions(chip(BUNDLE, None), Some("LICENSE-APACHE"), LICENCE, SCRATCH).expect("text, serial");

    let worn = regions(chip(BUNDLE, Some(1000)), Some("LICENSE-APACHE"), LICENCE, SCRATCH);
    assert!(matches!(worn, Err(Error::Checksum { .. })));
    hprintln!("worn chip: {}", worn.unwrap_err());

    let reads = regions(chip(READS, None), None, FASTQ, SCRATCH);
    let bases = regions(chip(BUNDLE, None), Some("genome.fa"), GENOME, SCRATCH);
    let planes = regions(chip(TENSOR, None), Some("map"), &MAPS[..48 * 96 * 4], SCRATCH);
    for (kind, is_linked, result) in [
        ("reads", cfg!(feature = "reads"), reads),
        ("bases", cfg!(feature = "bases"), bases),
        ("planes", cfg!(feature = "planes"), planes),
    ] {
        assert_eq!(result, if is_linked { Ok(()) } else { Err(Error::NeedsKind(kind)) });
        result.unwrap_or_else(|error| hprintln!("{}", error));
    }
    finish(RAM_BUDGET)
}

#[inline(never)] // Each of these has its decoder on the stack only while it runs.
fn list(storage: impl Storage) -> Result<()> {
    let (mut decoder, mut total) = (Decoder::open(storage)?, 0);
    decoder.for_each_member(|name, range| {
        hprintln!("member {}: {:?}", name, range);
        total += range.end - range.start;
    })?;
    assert_eq!(total, decoder.size());
    Ok(())
}

/// Reads all of a member, or of the file, in regions that cross blocks, from back to front.
#[inline(never)]
fn regions(
    storage: impl Storage,
    member: Option<&str>,
    original: &[u8],
    scratch: &mut [u8],
) -> Result<()> {
    let (mut decoder, mut buf) = (Decoder::open(storage)?.with_scratch(scratch), [0; 300]);
    let range = match member {
        Some(name) => decoder.find_member(name)?.expect("it is a member"),
        None => 0..decoder.size(),
    };
    assert!(decoder.is_verified() && range.end - range.start == original.len() as u64);
    for (number, expected) in original.chunks(buf.len()).enumerate().rev() {
        let offset = range.start + (number * buf.len()) as u64;
        decoder.read_at(&mut buf[..expected.len()], offset)?;
        assert!(buf.starts_with(expected));
    }
    let name = member.unwrap_or("the whole file");
    hprintln!("{}: read with {} bytes of scratch", name, decoder.scratch_len());
    Ok(())
}
