//! FASTA and FASTQ, their index, and requests for parts of them.

pub(crate) mod fasta;
pub(crate) mod index;
mod judge;
pub(crate) mod region;

use apexz::lossless::{Options, Profile, compress};

/// An archive that is quick to make and to read in pieces.
fn pack(text: &[u8], with_index: bool) -> Vec<u8> {
    let options = Options::new().profile(Profile::Fast).block_size(4096).threads(1);
    compress(text, &options.sequence_index(with_index)).expect("any text compresses")
}
