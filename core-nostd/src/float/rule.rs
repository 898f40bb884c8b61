//! The refusal rules of `spec/fsz.md`.

crate::macros::rules! {
    /// The reasons to refuse a float file.
    Rule {
        S1 => "not an FSZ file, or cut short inside its header",
        S2 => "unknown FSZ version",
        S3 => "damaged header: the rank is out of range",
        S4 => "damaged header: bad extents",
        S5 => "damaged header: the error bound is not positive",
        S6 => "damaged header: an unknown flag is set",
        S7 => "the payload is too short for the number of values",
        S8 => "truncated: the file is shorter than its header says",
        S9 => "the width table does not match the length of the payload",
        S10 => "damaged table: a tile has an impossible entry",
        S11 => "damaged tile: its mask does not match its number of exact values",
    }
}
