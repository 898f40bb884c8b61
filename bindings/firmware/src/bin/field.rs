//! Reads slices of a field, on a Cortex-M4 with no allocator, and holds them against the original.

#![no_std]
#![no_main]

use apexz_core::dense::field::Array;
use apexz_core::float::Selection;
use apexz_core::storage::Storage;
use apexz_core::{Error, Result, Source};
use apexz_firmware::{SpiFlash, finish, on_chip};
use cortex_m_rt::entry;
use cortex_m_semihosting::hprintln;

/// The first map of `TEMPERATURE`. `flash/make` makes it.
static MAP: &[u8] = include_bytes!("../../flash/map.apz");
static TEMPERATURE: &[u8] = include_bytes!("../../../../samples/temperature_8x48x96.f32");

const SCRATCH_LEN: usize = 236 << 10;
const RAM_BUDGET: usize = 320 << 10;

#[entry]
fn main() -> ! {
    static mut SCRATCH: [u8; SCRATCH_LEN] = [0; SCRATCH_LEN];
    let chip = |worn| on_chip(SpiFlash { content: MAP, worn, ..SpiFlash::default() });

    column(MAP.into(), SCRATCH).expect("mapped");
    chip(None).with_source(|source| column(source, SCRATCH)).expect("serial");

    let worn = chip(Some(MAP.len() * 2 / 3)).with_source(|source| column(source, SCRATCH));
    assert!(matches!(worn.map_err(Error::from), Err(Error::Checksum { .. })));
    let short = column(MAP.into(), &mut SCRATCH[..1000]).unwrap_err();
    assert!(matches!(short, Error::ScratchSize { .. }));
    hprintln!("too little scratch: {}", short);
    finish(RAM_BUDGET)
}

/// Reads every sixth value of a column.
#[inline(never)]
fn column(source: Source<'_>, scratch: &mut [u8]) -> Result<()> {
    let (array, mut values) = (Array::open(source)?, [0f32; 8]);
    let slice = Selection::parse(&array.header().shape, "::6, 5").expect("it is in the array");
    array.read_selection(&slice, &mut values, scratch)?;

    let bound = array.promise().max_error.expect("the bound is absolute");
    for (i, value) in values.iter().enumerate() {
        let original = f32::from_le_bytes(TEMPERATURE.as_chunks().0[6 * i * 96 + 5]);
        assert!(f64::from((value - original).abs()) <= bound);
    }
    hprintln!("field: {:.2?} with {} bytes of scratch", values, array.scratch_len());
    Ok(())
}
