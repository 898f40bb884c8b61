//! The member calls of `apexz.h`.

use std::ffi::c_char;

use apexz::dense::Member;
use apexz::{DecodeError, Result};

use super::archive::Archive;
use super::buffer::{Buffer, filled};
use super::status::{Status, given, opened, status, text};

#[unsafe(no_mangle)]
extern "C" fn apexz_member_count(archive: Option<&Archive>, count: Option<&mut u64>) -> Status {
    status(|| {
        *given(count, "count")? = given(archive, "archive")?.members().len() as u64;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn apexz_member_name(
    archive: Option<&Archive>,
    number: u64,
    out: Option<&mut Buffer>,
) -> Status {
    filled(out, || Ok(numbered(archive, number)?.name().into()))
}

#[unsafe(no_mangle)]
extern "C" fn apexz_member_range(
    archive: Option<&Archive>,
    number: u64,
    offset: Option<&mut u64>,
    size: Option<&mut u64>,
) -> Status {
    status(|| {
        let member = numbered(archive, number)?;
        (*given(offset, "offset")?, *given(size, "size")?) = (member.range().start, member.size());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn apexz_member_open(
    archive: Option<&Archive>,
    name: *const c_char,
    out: Option<&mut *mut Archive>,
) -> Status {
    opened(out, || {
        // SAFETY: `text` refuses null, and `apexz.h` asks for a string that ends in NUL.
        let name = unsafe { text(name, "name") }?.to_str().ok();
        given(archive, "archive")?.member(given(name, "name")?)
    })
}

fn numbered(archive: Option<&Archive>, number: u64) -> Result<&Member> {
    let members = given(archive, "archive")?.members();
    let missing = DecodeError::OutOfRange { offset: number, len: 1, size: members.len() as u64 };
    Ok(usize::try_from(number).ok().and_then(|number| members.get(number)).ok_or(missing)?)
}
