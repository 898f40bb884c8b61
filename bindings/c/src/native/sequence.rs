//! The sequence calls of `apexz.h`.

use std::ffi::c_char;

use apexz::DecodeError;
use apexz::sequence::{Record, Sequences};

use super::archive::Archive;
use super::buffer::{Buffer, filled};
use super::status::{Status, given, status, text};

#[unsafe(no_mangle)]
extern "C" fn apexz_sequence_count(archive: Option<&Archive>, count: Option<&mut u64>) -> Status {
    status(|| {
        *given(count, "count")? = given(archive, "archive")?.sequences()?.count();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn apexz_sequence_name(
    archive: Option<&Archive>,
    number: u64,
    out: Option<&mut Buffer>,
    length: Option<&mut u64>,
) -> Status {
    filled(out, || {
        let record = numbered(given(archive, "archive")?.sequences()?, number)?;
        if let Some(length) = length {
            *length = record.len();
        }
        Ok(record.name().to_vec())
    })
}

#[unsafe(no_mangle)]
extern "C" fn apexz_sequence_description(
    archive: Option<&Archive>,
    number: u64,
    out: Option<&mut Buffer>,
) -> Status {
    filled(out, || {
        let sequences = given(archive, "archive")?.sequences()?;
        sequences.description(&numbered(sequences, number)?)
    })
}

fn numbered(sequences: Sequences<'_>, number: u64) -> apexz::Result<Record> {
    let missing = DecodeError::OutOfRange { offset: number, len: 1, size: sequences.count() };
    Ok(sequences.record(number)?.ok_or(missing)?)
}

macro_rules! export {
    ($name:ident, $fetch:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            archive: Option<&Archive>,
            region: *const c_char,
            out: Option<&mut Buffer>,
        ) -> Status {
            filled(out, || {
                let sequences = given(archive, "archive")?.sequences()?;
                // SAFETY: `text` refuses null, and `apexz.h` asks for a string that ends in NUL.
                let region = sequences.region(unsafe { text(region, "region") }?.to_bytes())?;
                sequences.$fetch(region.record(), region.range())
            })
        }
    };
}
export!(apexz_sequence_bases, bases);
export!(apexz_sequence_qualities, qualities);
