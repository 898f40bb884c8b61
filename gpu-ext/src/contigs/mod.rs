//! Windows of contigs, for any archive of FASTA. [`lossless`](crate::lossless) exports them.
//
//   index (tables) → batch: a kernel places each row, the container decodes its text, and another
//   kernel writes the rows

mod abi;
pub(crate) mod batch;
pub(crate) mod index;
