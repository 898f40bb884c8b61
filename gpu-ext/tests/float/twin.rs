//! Runs a call on the card and on the CPU, and demands the same result.

use apexz::float::{self, Element, Options, max_compressed_len};
use apexz_gpu::float::{Decoder, DeviceArray, Encoder};
use apexz_gpu::{DeviceBuffer, DeviceSlice, DeviceSliceMut, Result, Stream};

const CANARY: u8 = 0xA5;

/// Device memory that starts `shift` bytes into an allocation, and ends with it if it is an input.
pub(crate) struct Shifted {
    buffer: DeviceBuffer,
    shift: usize,
    len: usize,
}

impl Shifted {
    pub(crate) fn input(stream: &Stream, shift: usize, bytes: &[u8]) -> Result<Self> {
        let mut buffer = DeviceBuffer::new(stream.device(), shift + bytes.len())?;
        stream.upload(bytes, buffer.as_mut_slice().split_at(shift).1)?;
        Ok(Self { buffer, shift, len: bytes.len() })
    }

    pub(crate) fn output(stream: &Stream, shift: usize, len: usize) -> Result<Self> {
        let mut buffer = DeviceBuffer::new(stream.device(), shift + len + 64)?;
        stream.fill(buffer.as_mut_slice(), CANARY)?;
        Ok(Self { buffer, shift, len })
    }

    pub(crate) fn get<T: bytemuck::Pod>(&self) -> DeviceSlice<'_, T> {
        self.buffer.as_slice().slice(self.shift..self.shift + self.len).cast()
    }

    pub(crate) fn get_mut<T: bytemuck::Pod>(&mut self) -> DeviceSliceMut<'_, T> {
        self.buffer.as_mut_slice().slice(self.shift..self.shift + self.len).cast()
    }

    /// The content, once it is clear that nothing around it was written.
    pub(crate) fn fetch(&self, stream: &Stream) -> Result<Vec<u8>> {
        let mut bytes = stream.to_host(self.buffer.as_slice())?;
        let after = bytes.split_off(self.shift + self.len);
        assert!(bytes.drain(..self.shift).chain(after).all(|byte| byte == CANARY), "a stray write");
        Ok(bytes)
    }
}

#[track_caller]
pub(crate) fn assert_same_bytes(gpu: &[u8], cpu: &[u8], case: &str) {
    if gpu != cpu {
        let at = gpu.iter().zip(cpu).position(|(a, b)| a != b);
        panic!("{case}: {} bytes for the CPU's {}, differing at {at:?}", gpu.len(), cpu.len());
    }
}

pub(crate) struct Twin<'a> {
    pub(crate) stream: &'a Stream,
    pub(crate) encoder: Encoder,
    pub(crate) decoder: Decoder,
    /// Of the values and of the file.
    pub(crate) shifts: [usize; 2],
    /// Whether one NaN is as good as another.
    pub(crate) any_nan: bool,
    pub(crate) case: String,
}

impl<'a> Twin<'a> {
    pub(crate) fn new(stream: &'a Stream) -> Result<Self> {
        let (encoder, decoder) = (Encoder::new(stream.device())?, Decoder::new(stream.device())?);
        Ok(Self { stream, encoder, decoder, shifts: [0; 2], any_nan: false, case: String::new() })
    }

    /// Returns the file, unless both refuse.
    pub(crate) fn compress<F: Element>(
        &mut self,
        values: &[F],
        options: &Options,
    ) -> Result<Option<Vec<u8>>> {
        let (stream, case) = (self.stream, &self.case);
        let input = Shifted::input(stream, self.shifts[0], bytemuck::cast_slice(values))?;
        let room = max_compressed_len(F::TYPE, values.len() as u64) as usize;
        let mut out = Shifted::output(stream, self.shifts[1], room)?;
        match (
            self.encoder.compress(stream, input.get::<F>(), options, out.get_mut()),
            float::compress(values, options),
        ) {
            (Ok(len), Ok(file)) => {
                assert_same_bytes(&out.fetch(stream)?[..len], &file, case);
                Ok(Some(file))
            }
            (gpu, cpu) => {
                let cpu = cpu.map(|file| file.len()).map_err(|error| error.to_string());
                assert_eq!(gpu.map_err(|error| error.to_string()), cpu, "{case}");
                Ok(None)
            }
        }
    }

    /// Returns whether both accept the file, which must hold `len` values if it is sound.
    pub(crate) fn decompress<F: Element>(&mut self, file: &[u8], len: usize) -> Result<bool> {
        let (stream, case) = (self.stream, &self.case);
        let input = Shifted::input(stream, self.shifts[1], file)?;
        let mut out = Shifted::output(stream, self.shifts[0], len * size_of::<F>())?;
        let gpu = DeviceArray::open(stream, input.get())
            .and_then(|array| self.decoder.decompress(stream, &array, out.get_mut::<F>()));
        let decoded: Vec<F> = bytemuck::pod_collect_to_vec(&out.fetch(stream)?);
        let cpu = float::Array::new(file).and_then(|array| array.threads(1).to_vec::<F>());
        match (gpu, cpu) {
            (Ok(()), Ok(values)) => {
                // Only a damaged file or FSZ's encoder makes NaN by arithmetic, with unspecified bits.
                let is_same = |(gpu, cpu): (&F, &F)| {
                    gpu.bits() == cpu.bits() || self.any_nan && is_nan(*gpu) && is_nan(*cpu)
                };
                assert_eq!(
                    decoded.iter().zip(&values).position(|pair| !is_same(pair)),
                    None,
                    "{case}"
                );
                Ok(true)
            }
            (Err(error @ apexz_gpu::Error::Driver { .. }), _) => Err(error),
            (Err(_), Ok(values)) if values.len() != len => Ok(false),
            (Err(_), Err(_)) => Ok(false),
            (gpu, cpu) => panic!("{case}: the GPU says {gpu:?}, the CPU {:?}", cpu.map(drop)),
        }
    }
}

fn is_nan<F: Element>(value: F) -> bool {
    value.into().is_nan()
}
