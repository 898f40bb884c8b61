//! The error-bounded codec on the GPU. It writes the bytes and decodes the bits that the CPU does.
//!
//! [`Encoder`] and [`Decoder`] work from device memory to device memory. [`HostCodec`] passes host
//! arrays and files of any size through them, which is seldom faster than the host's own cores.
//!
//! - Any alignment works. Values at a multiple of 16 bytes and files at a multiple of 4 are fastest.
//! - An encoder or decoder keeps a workspace of about 8 bytes for each 8,192 values. Use one for each
//!   stream, since moving to another while work is queued waits for the whole card.
//!   `cudaStreamPerThread` counts as another stream in each thread.
//! - A CUDA graph can record both `enqueue` calls, the encoder's with an absolute bound. It stays valid
//!   until that workspace grows or is dropped.
//! - Under a relative bound, a suspected fill value costs one more pass. Declaring it saves that.
//! - Nothing is written past the end of an output, and the error names the length that is needed.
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
pub(crate) mod array;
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
