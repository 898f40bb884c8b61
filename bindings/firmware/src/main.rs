//! Reads verified regions and a slice of a float array from flash, on a Cortex-M4 with no allocator.
//!
//! Each result is compared with the original. `docs/firmware.md` says how `flash/` was made.

#![no_std]
#![no_main]

use core::panic::PanicInfo;

use apexz_core::float::{Array, Index, Selection};
use apexz_core::lossless::{Archive, FastArchive};
use apexz_core::{Error, ReadAt, ReadError, Result};
use cortex_m_rt::{STACK_PAINT_VALUE, entry};
use cortex_m_semihosting::{debug, hprintln};

static OPEN: &[u8] = include_bytes!("../flash/genome_open.aet");
static FAST: &[u8] = include_bytes!("../flash/genome_fast.aet");
static FLOATS: &[u8] = include_bytes!("../flash/temperature.fsz");
static WITH_ZSTD: &[u8] = include_bytes!("../../../spec/fixtures/acepx2/default_text_trailer.aet");
static GENOME: &[u8] = include_bytes!("../../../samples/genome.fa");
static TEMPERATURE: &[u8] = include_bytes!("../../../samples/temperature_8x48x96.f32");

/// Enough for any archive that apexz writes in the open profile with 16 KiB blocks.
const SCRATCH_LEN: usize = 75 << 10;
/// The regions here start just before the end of a block.
const OFFSET: usize = (32 << 10) - 20;

#[entry]
fn main() -> ! {
    static mut SCRATCH: [u8; SCRATCH_LEN] = [0; SCRATCH_LEN];

    region("open", OPEN, SCRATCH).expect("the open archive");
    region("fast", FAST, SCRATCH).expect("the fast archive");
    fast_blocks(SCRATCH).expect("the fast archive, by blocks");
    float_slice().expect("the float array");
    refusals(SCRATCH).expect("the framing");
    report_ram();
    exit(debug::EXIT_SUCCESS)
}

fn region(profile: &str, flash: &[u8], scratch: &mut [u8]) -> Result<()> {
    let archive = Archive::open(flash)?;
    let mut text = [0; 40];
    archive.read_at(&mut text, OFFSET as u64, scratch)?;
    assert!(archive.is_verified() && text == GENOME[OFFSET..][..text.len()]);
    hprintln!(
        "{}: {} with {} bytes of scratch",
        profile,
        text.escape_ascii(),
        archive.scratch_len()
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

/// A serial flash chip, which is read through calls, with one bit stuck the wrong way.
struct WornChip {
    content: &'static [u8],
    bad_byte: usize,
}

impl ReadAt for WornChip {
    fn size(&self) -> u64 {
        self.content.len() as u64
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> Result<(), ReadError> {
        buf.copy_from_slice(&self.content[offset as usize..][..buf.len()]);
        if let Some(byte) = buf.get_mut(self.bad_byte.wrapping_sub(offset as usize)) {
            *byte ^= 1;
        }
        Ok(())
    }
}

fn refusals(scratch: &mut [u8]) -> Result<()> {
    let chip = WornChip { content: FAST, bad_byte: 3000 };
    let damaged = Archive::open(&chip)?.read_at(&mut [0; 40], 0, scratch).unwrap_err();
    assert!(damaged.is_damage());
    hprintln!("worn chip: {}", damaged);

    // The answer names the profile whether or not the scratch would have done.
    for scratch in [scratch, &mut []] {
        let read = Archive::open(WITH_ZSTD)?.read_at(&mut [0; 40], 0, scratch);
        assert_eq!(read, Err(Error::NeedsZstd));
    }
    hprintln!("default profile: {}", Error::NeedsZstd);
    Ok(())
}

/// The runtime paints the stack at reset, so the paint that is left shows how deep it has been.
fn report_ram() {
    unsafe extern "C" {
        static _stack_end: u32;
        static _stack_start: u32;
        static _ram_start: u32;
    }
    let (bottom, top) = (&raw const _stack_end, &raw const _stack_start);
    // SAFETY: the words lie in the stack, and the search ends at this function's own frame.
    let is_painted = |&i: &usize| unsafe { bottom.add(i).read_volatile() } == STACK_PAINT_VALUE;
    let unused = 4 * (0..).take_while(is_painted).count();
    assert!(unused > 0, "the stack overflowed");
    let statics = bottom.addr() - (&raw const _ram_start).addr();
    let stack = top.addr() - bottom.addr() - unused;
    hprintln!("RAM: {} bytes, of which {} are stack", statics + stack, stack);
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    hprintln!("{}", info);
    exit(debug::EXIT_FAILURE)
}

fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
