//! Batches of reads by number, for any archive of FASTQ.
//!
//! [`lossless`](crate::lossless) exports them.

mod abi;
pub(crate) mod reads;
