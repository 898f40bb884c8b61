//! The window calls of `apexz.h`.

use std::ffi::{c_char, c_int};

use apexz::Error;
use apexz::low_level::sequence::quoted;
use apexz::sequence::{Encoding, Rows, Sampling};

use super::archive::Archive;
use super::status::{Status, check_reserved, given, status, text};
use crate::boundary::{array, array_mut};

/// `apexz_window`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Window {
    member: u32,
    contig: u32,
    start: i64,
    reverse: c_int,
}

/// `apexz_rows`.
#[repr(C)]
#[derive(Clone, Copy)]
struct RowOptions {
    length: usize,
    encoding: c_int,
    pad: c_int,
    reserved: [u64; 4],
}

impl RowOptions {
    fn resolve(options: Option<&Self>) -> apexz::Result<Rows> {
        let Self { length, encoding, pad, reserved } = *given(options, "rows")?;
        check_reserved(reserved)?;
        let all = [Encoding::Bytes, Encoding::Tokens, Encoding::OneHot];
        let encoding = given(all.get(encoding as usize), "encoding")?;
        Ok(Rows::new(length).encoding(*encoding).pad(pad != 0))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_contig_find(
    archive: Option<&Archive>,
    member: u32,
    name: *const c_char,
    contig: Option<&mut u32>,
    length: Option<&mut u64>,
) -> Status {
    status(|| {
        // SAFETY: `text` refuses null, and `apexz.h` asks for a string that ends in NUL.
        let name = unsafe { text(name, "name") }?.to_bytes();
        let missing = || format!("member {member} has no contig named {}", quoted(name));
        let found = given(archive, "archive")?.contigs()?.find(member, name);
        let found = found.ok_or_else(|| Error::Invalid(missing()))?;
        *given(contig, "contig")? = found.number;
        length.into_iter().for_each(|length| *length = found.len);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_windows_read(
    archive: Option<&Archive>,
    windows: *const Window,
    count: usize,
    rows: Option<&RowOptions>,
    out: *mut u8,
    size: usize,
) -> Status {
    status(|| {
        // SAFETY: the caller's promise.
        let (windows, out) = unsafe { (array(windows, count), array_mut(out, size)) };
        let windows = given(windows, "windows")?.iter().map(|it| {
            let Window { member, contig, start, reverse } = *it;
            apexz::sequence::Window { member, contig, start, is_reverse: reverse != 0 }
        });
        let (windows, rows) = (Vec::from_iter(windows), RowOptions::resolve(rows)?);
        given(archive, "archive")?.contigs()?.read(&windows, &rows, given(out, "out")?)
    })
}

/// `apexz_sampling`.
#[repr(C)]
#[derive(Clone, Copy)]
struct SamplingOptions {
    seed: u64,
    first: u64,
    reverse_complement: f64,
    max_n: f64,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_windows_sample(
    archive: Option<&Archive>,
    sampling: Option<&SamplingOptions>,
    windows: *mut Window,
    count: usize,
    rows: Option<&RowOptions>,
    out: *mut u8,
    size: usize,
) -> Status {
    status(|| {
        // SAFETY: the caller's promise.
        let (windows, out) = unsafe { (array_mut(windows, count), array_mut(out, size)) };
        let SamplingOptions { seed, first, reverse_complement, max_n } =
            *given(sampling, "sampling")?;
        let sampling = Sampling::new(seed).reverse_complement(reverse_complement).max_n(max_n);
        let numbers = (0..count as u64).map(|number| first.wrapping_add(number));
        let (contigs, rows) = (given(archive, "archive")?.contigs()?, RowOptions::resolve(rows)?);
        let drawn = contigs.sample(&sampling, numbers, &rows, given(out, "out")?)?;
        for (place, window) in windows.into_iter().flatten().zip(drawn) {
            let apexz::sequence::Window { member, contig, start, is_reverse } = window;
            *place = Window { member, contig, start, reverse: is_reverse.into() };
        }
        Ok(())
    })
}
