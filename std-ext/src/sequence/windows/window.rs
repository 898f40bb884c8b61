//! The coordinates of a window.

/// Where a window lies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Window {
    /// The member, by its place in [`Archive::members`](crate::lossless::Archive::members).
    /// An archive without members has just 0.
    pub member: u32,
    /// The contig, by its place in the member.
    pub contig: u32,
    /// Its lowest base in the contig, from 0, whichever strand it is on.
    pub start: i64,
    /// Whether its row is the reverse complement.
    pub is_reverse: bool,
}
