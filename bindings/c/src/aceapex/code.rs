//! ACEAPEX's results: a count, or a negative code.

use crate::caught;

#[derive(Clone, Copy, Debug)]
pub(super) enum Code {
    Buffer = -1,
    Data = -2,
    Memory = -3,
}

/// Runs the body of an exported function.
pub(super) fn count_or_code(body: impl FnOnce() -> Result<u64, Code>) -> i64 {
    match caught(body).unwrap_or(Err(Code::Data)) {
        Ok(count) => count.try_into().unwrap_or(Code::Data as i64),
        Err(code) => code as i64,
    }
}

/// Reads flags of which only the first, which asks for the hash to be checked, is defined.
pub(super) fn wants_hash(flags: u32) -> Result<bool, Code> {
    if flags <= 1 { Ok(flags == 1) } else { Err(Code::Buffer) }
}
