//! nvCOMP 6's batched C interface, loaded at run time. It is NVIDIA's, under its own licence.

use std::ffi::c_void;
use std::time::Duration;

use anyhow::{Result, ensure};
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{DeviceBuffer, Stream};
use libloading::{Library, Symbol};

/// Every codec's options are 64 bytes, and zeros are a valid choice.
#[repr(C, align(4))]
#[derive(Clone, Copy)]
pub struct Options(pub [u8; 64]);

/// Device arrays with an address and a length for each chunk.
pub struct Chunks {
    pub addresses: DeviceBuffer<u64>,
    pub lens: DeviceBuffer<u64>,
}

impl Chunks {
    pub fn new(stream: &Stream, chunks: impl Iterator<Item = (u64, usize)>) -> Result<Self> {
        let (addresses, lens): (Vec<_>, Vec<_>) = chunks.map(|(at, len)| (at, len as u64)).unzip();
        Ok(Self { addresses: stream.to_device(&addresses)?, lens: stream.to_device(&lens)? })
    }
}

type CudaStream = *mut c_void;
type TempSize = unsafe extern "C" fn(usize, usize, Options, *mut usize, usize, CudaStream) -> i32;
type Compress = unsafe extern "C" fn(
    u64,
    u64,
    usize,
    usize,
    u64,
    usize,
    u64,
    u64,
    Options,
    u64,
    CudaStream,
) -> i32;
type Decompress = unsafe extern "C" fn(
    u64,
    u64,
    u64,
    u64,
    usize,
    u64,
    usize,
    u64,
    Options,
    u64,
    CudaStream,
) -> i32;

pub struct Codec<'a> {
    pub library: &'a Library,
    pub stream: &'a Stream,
    /// As in the functions' names.
    pub name: &'a str,
    pub chunk_len: usize,
}

pub fn load() -> Result<Library> {
    // SAFETY: the library's initialisers only register its kernels.
    Ok(unsafe { Library::new("libnvcomp.so.6") }?)
}

impl Codec<'_> {
    /// The median time to compress `from` into `to`, whose lengths it sets.
    ///
    /// # Safety
    ///
    /// The chunks must lie in device memory, and those of `to` be twice as long.
    pub unsafe fn compress(
        &self,
        from: &Chunks,
        to: &Chunks,
        options: Options,
    ) -> Result<Duration> {
        let count = from.lens.len();
        let (temp, statuses) =
            (self.temp("Compress", count, options)?, self.stream.to_device(&vec![1i32; count])?);
        // SAFETY: the type is the header's.
        let compress = unsafe { self.function::<Compress>("CompressAsync") }?;
        // SAFETY: `temp` has the size that nvCOMP asked for, and the arrays have `count` elements.
        self.time(&statuses, || unsafe {
            compress(
                from.addresses.as_slice().address(),
                from.lens.as_slice().address(),
                self.chunk_len,
                count,
                temp.as_slice().address(),
                temp.len(),
                to.addresses.as_slice().address(),
                to.lens.as_slice().address(),
                options,
                statuses.as_slice().address(),
                self.stream.as_raw(),
            )
        })
    }

    /// The median time to decompress `from` into `to`.
    ///
    /// # Safety
    ///
    /// The chunks must lie in device memory, and those of `from` be valid.
    pub unsafe fn decompress(
        &self,
        from: &Chunks,
        to: &Chunks,
        options: Options,
    ) -> Result<Duration> {
        let count = from.lens.len();
        let (temp, statuses) =
            (self.temp("Decompress", count, options)?, self.stream.to_device(&vec![1i32; count])?);
        let lens = DeviceBuffer::<u64>::new(self.stream.device(), count)?;
        // SAFETY: the type is the header's.
        let decompress = unsafe { self.function::<Decompress>("DecompressAsync") }?;
        // SAFETY: `temp` has the size that nvCOMP asked for, and the arrays have `count` elements.
        self.time(&statuses, || unsafe {
            decompress(
                from.addresses.as_slice().address(),
                from.lens.as_slice().address(),
                to.lens.as_slice().address(),
                lens.as_slice().address(),
                count,
                temp.as_slice().address(),
                temp.len(),
                to.addresses.as_slice().address(),
                options,
                statuses.as_slice().address(),
                self.stream.as_raw(),
            )
        })
    }

    /// The median time of `call`, which returns its own status and leaves those of its chunks.
    fn time(&self, statuses: &DeviceBuffer<i32>, call: impl Fn() -> i32) -> Result<Duration> {
        let mut status = 0;
        let time = self.stream.median_time(crate::RUNS, || {
            status |= call();
            Ok(())
        })?;
        self.stream
            .to_host(statuses.as_slice())?
            .into_iter()
            .chain([status])
            .try_for_each(succeeded)?;
        Ok(time)
    }

    fn temp(&self, job: &str, count: usize, options: Options) -> Result<DeviceBuffer> {
        let (mut len, total) = (0, count * self.chunk_len);
        // SAFETY: the type is the header's, and the call writes only `len`.
        succeeded(unsafe {
            let size = self.function::<TempSize>(&format!("{job}GetTempSize"))?;
            size(count, self.chunk_len, options, &mut len, total, self.stream.as_raw())
        })?;
        Ok(DeviceBuffer::new(self.stream.device(), len)?)
    }

    /// # Safety
    ///
    /// `F` must be the function's type.
    unsafe fn function<F>(&self, suffix: &str) -> Result<Symbol<'_, F>> {
        // SAFETY: `get` has this function's condition.
        Ok(unsafe { self.library.get(format!("nvcompBatched{}{suffix}", self.name)) }?)
    }
}

fn succeeded(status: i32) -> Result<()> {
    ensure!(status == 0, "nvCOMP status {status}");
    Ok(())
}
