//! The float codec with the promise and checksums on, beside `memcpy`.
//!
//! Sizes are those of the field as a whole file. Times are taken on the field repeated past the
//! caches, in buffers already touched, and are reported for one copy.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use apexz::float::{self, Array, Bound, Element, Input, Mode, Options};
use apexz::low_level::float::Quality;
use apexz_bench::{FIELD_BOUND, fill_value, report, report_time};

use crate::timed;

pub const REPEATED_LEN: usize = 256 << 20;
const RUNS: usize = 7;

pub fn measure<F: Element>(field: &[F]) -> Result<()> {
    let fill = fill_value(field);
    let options = |bound| {
        let options = Options::new(bound).threads(1);
        fill.map_or(options, |fill| options.fill(fill))
    };
    let file = float::compress(field, &options(Bound::Relative(FIELD_BOUND)))?;
    let array = Array::new(&file)?;
    let bound = array.promise().context("a strict file has a promise")?.bound;
    if array.header().format_version() == 1 {
        let fsz = Options::new(Bound::Relative(FIELD_BOUND)).mode(Mode::Compatible);
        report("fsz", "original", size_of_val(field));
        report("fsz", "stored", float::compress(field, &fsz)?.len());
    }

    let repeats = REPEATED_LEN.div_ceil(size_of_val(field));
    let values = field.repeat(repeats);
    let mut decoded = values.clone();
    let mut packed = vec![1; float::max_compressed_len(F::TYPE, values.len() as u64) as usize];
    let options = options(Bound::Absolute(bound));
    let [mut copy, mut compress, mut decompress] = [Duration::MAX; 3];
    for _ in 0..RUNS {
        timed(&mut copy, || black_box(&mut decoded).copy_from_slice(&values));
        let input = Input::from(&values);
        let len = timed(&mut compress, || float::compress_into(input, &options, &mut packed))?.len;
        // So that no value is right without being written.
        decoded.fill(F::from_f64(f64::INFINITY));
        let packed = &packed[..len as usize];
        timed(&mut decompress, || Array::new(packed)?.threads(1).read(0, &mut decoded))?;
    }
    let quality = Quality::measure(&values, &decoded, fill);
    ensure!(quality.max_error <= bound && quality.lost == 0, "the promise is broken: {quality:?}");

    report("apexz", "original", size_of_val(field));
    report("apexz", "stored", file.len());
    report("apexz", "bound", bound);
    report("apexz", "repeats", repeats);
    report_time("apexz", "compress", compress / repeats as u32);
    report_time("apexz", "decompress", decompress / repeats as u32);
    report_time("memcpy", "decompress", copy / repeats as u32);
    Ok(())
}
