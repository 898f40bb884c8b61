//! What the kernels share with the plain code.
//!
//! A kernel takes rows of class starts and turns them into rows of symbols: each step shifts a class
//! out at the bottom of a word, and a symbol in at the top. It returns how many words it used.

use super::tile::{Row, Tile};
use crate::entropy::rans::LANES;

/// The most words that a tile can use.
pub(super) type Words = [[u8; 2]; LANES * Tile::LEN];

/// A symbol stands for up to about four bytes of text.
pub(super) const PREFETCH_LEN: usize = 4 * LANES;

/// What each lane carries from one symbol to the next.
#[repr(align(64))]
pub(super) struct State {
    pub(super) states: Row,
    pub(super) contexts: Row,
    /// The address of output that a kernel may prefetch, since it mostly waits for its own results.
    /// Each step moves it on by [`PREFETCH_LEN`].
    pub(super) prefetch: Option<usize>,
}

/// Says whether the rows hold classes at first. If not, a context is the number of its table.
#[derive(Clone, Copy)]
pub(super) struct Classes<const ARE_THERE: bool>;
