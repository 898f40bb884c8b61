//! One GPU: its stream, its memory and the float codec.

use std::sync::{Arc, Mutex};

use apexz::float::{MAX_RANK, Shape, max_compressed_len};
use apexz::{ReadAt, with_element};
use apexz_gpu::float::{Decoder, DeviceArray, DeviceInput, Encoder};
use apexz_gpu::{Device, Stream};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::spares::Spares;
use super::{Tensor, lock};
use crate::array::{FloatOptions, dtype, element};
use crate::error::{Count, Result, invalid};
use crate::interrupt::{attached, detached};
use crate::io::Source;
use crate::memory::filled;

/// The bytes of a file that pass through the host at a time.
const UPLOAD_LEN: usize = 16 << 20;

#[pyclass(frozen, module = "apexz._native")]
pub struct Card {
    pub queue: Arc<Stream>,
    spares: Arc<Spares>,
    /// Made on first use, since that loads their kernels.
    encoder: Mutex<Option<Encoder>>,
    decoder: Mutex<Option<Decoder>>,
}

#[pymethods]
impl Card {
    #[new]
    fn new(py: Python<'_>, ordinal: Count<u32>) -> Result<Self> {
        let queue = Arc::new(py.detach(|| Stream::new(&Device::open(ordinal.0)?))?);
        let (spares, encoder, decoder) = Default::default();
        Ok(Self { queue, spares, encoder, decoder })
    }

    /// The `cudaStream_t`.
    #[getter]
    fn stream(&self) -> usize {
        self.queue.as_raw() as usize
    }

    fn empty(&self, py: Python<'_>, shape: Vec<Count>, dtype: &str) -> Result<Tensor> {
        let shape = shape.iter().map(|len| len.0).collect();
        py.detach(|| Tensor::from_spares(self.queue.device(), shape, dtype, &self.spares))
    }

    fn upload(&self, py: Python<'_>, source: &Source) -> Result<Tensor> {
        detached(py, || upload(&self.queue, &source.0))
    }

    fn download<'py>(&self, py: Python<'py>, tensor: &Tensor) -> Result<Bound<'py, PyBytes>> {
        let bytes = tensor.bytes(self.queue.device())?;
        let copy = |mut out: Vec<&mut [u8]>| self.queue.download(bytes, out.remove(0));
        Ok(filled(py, [bytes.len() as u64].into_iter(), copy)?.remove(0))
    }

    #[staticmethod]
    fn max_compressed_size(dtype: &str, count: Count) -> Result<u64> {
        Ok(max_compressed_len(element(dtype)?, count.0))
    }

    /// The file: the front of `out`, or else new memory of just its size. And the warnings.
    fn compress(
        &self,
        py: Python<'_>,
        values: &Tensor,
        options: &FloatOptions,
        out: Option<&Tensor>,
    ) -> Result<(Tensor, Vec<String>)> {
        let (stream, device) = (&*self.queue, self.queue.device());
        let element = element(values.dtype()?)?;
        let too_many = || invalid(format!("an array has at most {MAX_RANK} axes"));
        let shape = Shape::new(values.shape()).ok_or_else(too_many)?;
        let encode = |out: &Tensor| -> Result<_> {
            out.check_apart(values)?;
            let mut encoder = lock(&self.encoder);
            let encoder = made(&mut encoder, || Encoder::new(device))?;
            with_element!(element, F => {
                let values = values.bytes(device)?.cast::<F>();
                let input = DeviceInput::new(values, shape)?;
                let len = encoder.compress(stream, input, &options.options, out.bytes_mut(device)?)?;
                Ok((out.prefix(len)?, options.warnings(encoder.suspected_fills()[0])))
            })
        };
        py.detach(|| {
            if let Some(out) = out {
                return encode(out);
            }
            let room = vec![max_compressed_len(element, shape.len())];
            let (roomy, warnings) = encode(&Tensor::empty(device, room, "uint8")?)?;
            let file = Tensor::empty(device, roomy.shape().to_vec(), "uint8")?;
            stream.copy(roomy.bytes(device)?, file.bytes_mut(device)?)?;
            stream.synchronize()?;
            Ok((file, warnings))
        })
    }

    /// Decodes `file` into the tensor that `allocate(shape, dtype)` returns.
    fn decompress(
        &self,
        py: Python<'_>,
        file: &Tensor,
        allocate: &Bound<'_, PyAny>,
    ) -> Result<Py<Tensor>> {
        let (stream, device) = (&*self.queue, self.queue.device());
        let bytes = file.bytes(device)?;
        let array = py.detach(|| DeviceArray::open(stream, bytes))?;
        let (element, shape) = (array.header().element, array.header().shape);
        if shape.is_fortran_order() {
            return Err(invalid("the array is stored in Fortran order: decompress it on the CPU"));
        }
        let out = allocate.call1((shape.dims(), dtype(element)))?;
        let out = out.cast_into::<Tensor>().map_err(PyErr::from)?.unbind();
        out.get().check_apart(file)?;
        let values = out.get().bytes_mut(device)?;
        py.detach(|| {
            let mut decoder = lock(&self.decoder);
            let decoder = made(&mut decoder, || Decoder::new(device))?;
            with_element!(element, F => decoder.decompress::<F>(stream, &array, values.cast()))
        })?;
        Ok(out)
    }
}

fn made<T>(
    slot: &mut Option<T>,
    make: impl FnOnce() -> apexz_gpu::Result<T>,
) -> apexz_gpu::Result<&mut T> {
    let value = slot.take().map_or_else(make, Ok)?;
    Ok(slot.insert(value))
}

/// Copies all of `file` to the card.
pub fn upload(stream: &Stream, file: &dyn ReadAt) -> Result<Tensor> {
    let (device, size) = (stream.device(), file.size()?);
    let tensor = Tensor::empty(device, vec![size], "uint8")?;
    let mut piece = Vec::new();
    for start in (0..size as usize).step_by(UPLOAD_LEN) {
        attached(|py| py.check_signals())?;
        piece.resize(UPLOAD_LEN.min(size as usize - start), 0);
        file.read_exact_at(&mut piece, start as u64)?;
        stream.upload(&piece, tensor.bytes_mut(device)?.slice(start..start + piece.len()))?;
    }
    Ok(tensor)
}
