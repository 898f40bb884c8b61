//! Reads verified regions and a slice of a float array from flash, on a Cortex-M4 with no allocator
//! and 32 KiB of RAM.
//!
//! Each result is compared with the original. `flash/make` makes the files.

#![no_std]
#![no_main]

use apexz_core::float::{Array, Index, Selection};
use apexz_core::lossless::{Decoder, FastArchive, open_scratch_len};
use apexz_core::storage::{Storage, StorageError};
use apexz_core::{Error, Result, SourceKind};
use apexz_firmware::{SpiFlash, finish, on_chip};
use cortex_m_rt::entry;
use cortex_m_semihosting::hprintln;
use embedded_storage::nor_flash::NorFlashErrorKind;

static OPEN: &[u8] = include_bytes!("../flash/genome_open.aet");
static FAST: &[u8] = include_bytes!("../flash/genome_fast.aet");
static FLOATS: &[u8] = include_bytes!("../flash/temperature.fsz");
static WITH_ZSTD: &[u8] = include_bytes!("../../../spec/fixtures/acepx2/default_text_trailer.aet");
static GENOME: &[u8] = include_bytes!("../../../samples/genome.fa");
static TEMPERATURE: &[u8] = include_bytes!("../../../samples/temperature_8x48x96.f32");

const BLOCK_SIZE: usize = 4096;
const SCRATCH_LEN: usize = open_scratch_len(BLOCK_SIZE as u32, SourceKind::Reader);

#[entry]
fn main() -> ! {
    static mut SCRATCH: [u8; SCRATCH_LEN] = [0; SCRATCH_LEN];

    regions("open, serial", on_chip(SpiFlash { content: OPEN, ..SpiFlash::default() }), SCRATCH)
        .expect("the open archive");
    regions("fast, mapped", FAST, SCRATCH).expect("the fast archive");
    whole_image(SCRATCH).expect("the open archive, whole");
    fast_blocks(SCRATCH).expect("the fast archive, by blocks");
    float_slice().expect("the float array");
    refusals(SCRATCH);
    finish(32 << 10)
}

/// Reads across the borders of blocks, from back to front.
#[inline(never)] // Each of these has its decoder on the stack only while it runs.
fn regions(name: &str, storage: impl Storage, scratch: &mut [u8]) -> Result<()> {
    let (mut decoder, mut text) = (Decoder::open(storage)?.with_scratch(scratch), [0; 40]);
    for border in (0..decoder.size() as usize).step_by(16 << 10).skip(1).rev() {
        decoder.read_at(&mut text, border as u64 - 20)?;
        assert!(decoder.is_verified() && text == GENOME[border - 20..][..text.len()]);
    }
    hprintln!("{}: {} with {} bytes of scratch", name, text.escape_ascii(), decoder.scratch_len());
    Ok(())
}

#[inline(never)]
fn whole_image(scratch: &mut [u8]) -> Result<()> {
    let mut partition = on_chip(SpiFlash { content: OPEN, ..SpiFlash::default() });
    let (mut decoder, mut buf) = (Decoder::open(&mut partition)?.with_scratch(scratch), [0; 256]);
    for (original, offset) in GENOME.chunks(buf.len()).zip((0..).step_by(buf.len())) {
        decoder.read_at(&mut buf[..original.len()], offset)?;
        assert!(buf.starts_with(original));
    }
    assert!(partition.device.traffic < OPEN.len() * 3 / 2);
    hprintln!(
        "whole image: read {} bytes of an archive of {}",
        partition.device.traffic,
        OPEN.len()
    );
    Ok(())
}

/// The way to read with the least code.
fn fast_blocks(buf: &mut [u8]) -> Result<()> {
    let archive = FastArchive::open(FAST)?;
    for (block, original) in (0..archive.blocks()).zip(GENOME.chunks(archive.block_size() as usize))
    {
        assert!(archive.read_block(block, buf)? == original);
    }
    hprintln!("fast: {} blocks", archive.blocks());
    Ok(())
}

#[inline(never)]
fn float_slice() -> Result<()> {
    let array = Array::open(FLOATS)?;
    let column = Selection::new(&array.header().shape, &[Index::ALL, Index::At(24), Index::At(5)]);
    let mut values = [0f32; 8];
    array.read_selection(&column.expect("it is in the array"), &mut values, &mut [])?;

    let bound = array.promise().expect("the file has checksums").bound;
    for (level, value) in values.iter().enumerate() {
        let original = f32::from_le_bytes(TEMPERATURE.as_chunks().0[(level * 48 + 24) * 96 + 5]);
        assert!(f64::from((value - original).abs()) <= bound);
    }
    hprintln!("floats: {:.2?}", values);
    Ok(())
}

fn refusals(scratch: &mut [u8]) {
    let chip = || SpiFlash { content: OPEN, ..SpiFlash::default() };
    let damaged = Error::from(refusal(SpiFlash { worn: Some(5000), ..chip() }, scratch));
    assert!(damaged.is_damage());
    hprintln!("worn chip: {}", damaged);

    let unplugged = refusal(SpiFlash { is_unplugged: true, ..chip() }, scratch);
    assert_eq!(unplugged, StorageError::Read(NorFlashErrorKind::Other));
    hprintln!("unplugged chip: {}", unplugged);

    let default = refusal(SpiFlash { content: WITH_ZSTD, ..chip() }, scratch);
    assert_eq!(default, Error::NeedsZstd.into());
    hprintln!("default profile: {}", default);
}

/// Why the archive on `chip` cannot be read to its end.
#[inline(never)]
fn refusal(chip: SpiFlash, scratch: &mut [u8]) -> StorageError<NorFlashErrorKind> {
    let read = || {
        let mut decoder = Decoder::open(on_chip(chip))?.with_scratch(scratch);
        (0..decoder.size()).step_by(BLOCK_SIZE).try_for_each(|at| decoder.read_at(&mut [0], at))
    };
    read().expect_err("it is refused")
}
