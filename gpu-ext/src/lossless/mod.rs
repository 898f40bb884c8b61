//! Decodes `.apz` archives, and `.aet` archives of every profile, on the GPU.
//!
//! - A [`Plan`] and the archive's bytes in device memory make a [`Resident`] archive, whose calls
//!   only queue kernels: whole decodes, byte ranges, batches of windows, with a [`ReadIndex`]
//!   batches of reads, and with a [`ContigIndex`] windows of contigs.
//! - A [`Pipeline`] takes an archive on the host through the card in pieces, so neither the
//!   archive nor its original has to fit there.
//!
//! ```no_run
//! use apexz::lossless::Archive;
//! use apexz_gpu::lossless::Plan;
//! use apexz_gpu::{Device, DeviceBuffer, Stream};
//!
//! let bytes = std::fs::read("genome.fa.aet")?;
//! let device = Device::open(0)?;
//! let stream = Stream::new(&device)?;
//! let plan = Plan::new(&stream, &Archive::new(&bytes)?)?;
//! let file = stream.to_device(&bytes)?;
//! let mut out = DeviceBuffer::new(&device, plan.size() as usize)?;
//! let mut scratch = DeviceBuffer::new(&device, plan.scratch_len(plan.size()))?;
//!
//! plan.resident(file.as_slice()).decompress(&stream, out.as_mut_slice(), scratch.as_mut_slice())?;
//! plan.verdict(&stream, scratch.as_slice())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abi;
pub(crate) mod decoder;
mod fast;
pub(crate) mod hash;
mod scratch;
mod streams;
mod tables;

pub use crate::archive::pipeline::Pipeline;
pub use crate::archive::plan::Plan;
pub use crate::archive::resident::Resident;
pub use crate::contigs::batch::{Coordinates, SampleBatch};
pub use crate::contigs::index::ContigIndex;
pub use crate::sequence::reads::{ReadBatch, ReadIndex};
