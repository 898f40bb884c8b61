//! The error-bounded codec on the GPU. It writes the bytes and decodes the bits that the CPU does.
//!
//! [`Encoder`] and [`Decoder`] work from device memory to device memory. [`HostCodec`] passes host
//! arrays and files of any size through them.
//!
//! ```no_run
//! use apexz::float::{Bound, ElementType, Options, max_compressed_len};
//! use apexz_gpu::float::{Decoder, DeviceArray, Encoder};
//! use apexz_gpu::{Device, DeviceBuffer, Stream};
//!
//! let device = Device::open(0)?;
//! let stream = Stream::new(&device)?;
//! let field: Vec<f32> = (0..60_000).map(|i| (i as f32 / 500.0).sin()).collect();
//! let mut values = stream.to_device(&field)?;
//!
//! let mut file = DeviceBuffer::new(&device, max_compressed_len(ElementType::F32, 60_000) as usize)?;
//! let options = Options::new(Bound::Relative(1e-3));
//! let mut encoder = Encoder::new(&device)?;
//! let len = encoder.compress(&stream, values.as_slice(), &options, file.as_mut_slice())?;
//!
//! let array = DeviceArray::open(&stream, file.as_slice().slice(0..len))?;
//! Decoder::new(&device)?.decompress(&stream, &array, values.as_mut_slice())?;
//! # Ok::<(), apexz_gpu::Error>(())
//! ```

mod abi;
mod array;
mod channel;
mod decoder;
mod encoder;
mod fill;
mod host;
mod input;
mod jobs;
mod range;
mod unit;
mod workspace;

pub use array::DeviceArray;
pub use decoder::Decoder;
pub use encoder::Encoder;
pub use host::HostCodec;
pub use input::DeviceInput;
