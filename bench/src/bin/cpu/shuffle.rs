//! The usual way to compress numbers without loss: byte planes, and then zstd.

use std::array::from_fn;

use anyhow::{Result, ensure};
use apexz::low_level::Isa;
use apexz_core::low_level::dense::planes::{self, Word, with_word};
use apexz_core::low_level::simd::run_plain;
use zstd_safe::{CCtx, DCtx};

use crate::codec::zstd_error;

/// The values that are split at a time. A plane is then one block of zstd, and stays in the cache.
const CHUNK_VALUES: usize = 128 << 10;

/// Contexts and buffers that are kept from call to call. Nothing is verified.
pub struct Shuffle {
    compressor: CCtx<'static>,
    decompressor: DCtx<'static>,
    planes: Vec<u8>,
    frames: Vec<u8>,
    /// That of each frame.
    lens: Vec<usize>,
}

impl Shuffle {
    /// With room for the frames of `len` bytes in so many `arrays`.
    pub fn new(len: usize, arrays: usize) -> Self {
        Self {
            compressor: CCtx::create(),
            decompressor: DCtx::create(),
            planes: vec![0; 8 * CHUNK_VALUES],
            frames: vec![0; len + len / 64 + 1024 * arrays],
            lens: Vec::new(),
        }
    }

    /// Compresses `arrays`, each with the bytes of a value, at level 1. Returns the size.
    pub fn compress(&mut self, arrays: &[(usize, &[u8])]) -> Result<usize> {
        self.lens.clear();
        let mut end = 0;
        for &(width, bytes) in arrays {
            for chunk in bytes.chunks(width * CHUNK_VALUES) {
                let planes = &mut self.planes[..chunk.len()];
                with_word!(width, split(chunk, planes));
                for plane in planes.chunks(chunk.len() / width) {
                    let len = self.compressor.compress(&mut self.frames[end..], plane, 1);
                    let len = len.map_err(zstd_error)?;
                    self.lens.push(len);
                    end += len;
                }
            }
        }
        Ok(end)
    }

    /// Writes the `arrays` that were compressed last to `out`, back to back.
    pub fn decompress(&mut self, arrays: &[(usize, &[u8])], mut out: &mut [u8]) -> Result<()> {
        let (mut frames, mut lens) = (&self.frames[..], self.lens.iter());
        for &(width, bytes) in arrays {
            let array;
            (array, out) = out.split_at_mut(bytes.len());
            for chunk in array.chunks_mut(width * CHUNK_VALUES) {
                let planes = &mut self.planes[..chunk.len()];
                for (plane, &len) in planes.chunks_mut(chunk.len() / width).zip(&mut lens) {
                    let done = self.decompressor.decompress(plane, &frames[..len]);
                    ensure!(done.map_err(zstd_error)? == plane.len(), "a plane is short");
                    frames = &frames[len..];
                }
                with_word!(width, join(planes, chunk));
            }
        }
        Ok(())
    }
}

/// The size of one frame at level 3 that has all planes of `bytes`. It finds more repeats than chunks do.
pub fn size_as_one_frame(width: usize, bytes: &[u8]) -> Result<usize> {
    let mut planes = vec![0; bytes.len()];
    with_word!(width, split(bytes, &mut planes));
    let mut frame = Vec::with_capacity(zstd_safe::compress_bound(bytes.len()));
    zstd_safe::compress(&mut frame, &planes, 3).map_err(zstd_error)
}

/// The same vectorised loop as that of the `planes` kind.
fn split<T: Word<W>, const W: usize>(values: &[u8], planes: &mut [u8]) {
    let values = values.as_chunks::<W>().0;
    run_plain(
        Isa::best(),
        #[inline(always)]
        move || {
            for (i, plane) in planes.chunks_exact_mut(values.len()).enumerate() {
                for (byte, &value) in plane.iter_mut().zip(values) {
                    *byte = T::load(value).byte(i);
                }
            }
        },
    );
}

fn join<T: Word<W>, const W: usize>(planes: &[u8], values: &mut [u8]) {
    let values = values.as_chunks_mut::<W>().0;
    let each = from_fn(|i| &planes[i * values.len()..][..values.len()]);
    planes::join(Isa::best(), each, values, |value: T| value);
}
