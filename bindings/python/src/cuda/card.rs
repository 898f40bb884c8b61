//! One GPU: its stream, its memory and its codecs.

use std::io::Write;
use std::sync::{Arc, Mutex};

use apexz::dense::Writer;
use apexz::dense::field::Header;
use apexz::float::{MAX_RANK, Selection, Shape, max_compressed_len};
use apexz::lossless::{Archive, Summary};
use apexz::low_level::Container;
use apexz::low_level::float::with_element;
use apexz::{DecodeError, ReadAt};
use apexz_gpu::float::{Decoder, DeviceArray, DeviceInput, Encoder};
use apexz_gpu::lossless::Plan;
use apexz_gpu::low_level::{Channels, PlanExt};
use apexz_gpu::{
    Device, DeviceBuffer, DeviceReader, DeviceSlice, DeviceSliceMut, Stream, field, genome, planes,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::spares::Spares;
use super::{Tensor, lock};
use crate::archive::Options;
use crate::array::{FloatOptions, dtype, element, fill_warnings};
use crate::error::{Count, Result, invalid};
use crate::field::{FieldOptions, float_type};
use crate::interrupt::detached;
use crate::io::Source;
use crate::labels::{Label, described};
use crate::memory::{Buffer, filled};

/// Enough of a file to tell its container.
const HEAD_LEN: usize = 16;
/// The most workspace for tensors. The card keeps it, beside a model that may fill the rest.
const PLANES_WORKSPACE: u64 = 320 << 20;

#[pyclass(frozen, module = "apexz._native")]
pub struct Card {
    pub queue: Arc<Stream>,
    /// What all loads of checkpoints pass through.
    pub(super) channels: Mutex<Channels>,
    spares: Arc<Spares>,
    /// Made on first use, since that loads their kernels.
    encoder: Mutex<Option<Encoder>>,
    decoder: Mutex<Option<Decoder>>,
    field_encoder: Mutex<Option<field::Encoder>>,
    genome_encoder: Mutex<Option<genome::Encoder>>,
    planes_encoder: Mutex<Option<planes::Encoder>>,
}

#[pymethods]
impl Card {
    #[new]
    fn new(py: Python<'_>, ordinal: Count<u32>) -> Result<Self> {
        let queue = Arc::new(py.detach(|| Stream::new(&Device::open(ordinal.0)?))?);
        let (channels, spares, encoder, decoder, field_encoder, genome_encoder, planes_encoder) =
            Default::default();
        Ok(Self {
            queue,
            channels,
            spares,
            encoder,
            decoder,
            field_encoder,
            genome_encoder,
            planes_encoder,
        })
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
    fn max_compressed_size(dtype: &str, count: Count, is_dense: bool) -> Result<u64> {
        Ok(match is_dense {
            true => field::max_compressed_len(float_type(dtype)?, count.0),
            false => max_compressed_len(element(dtype)?, count.0),
        })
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
        let (element, shape) = (element(values.dtype()?)?, shape_of(values)?);
        self.encode(py, &[values], (out, max_compressed_len(element, shape.len())), |out| {
            let mut encoder = lock(&self.encoder);
            let encoder = made(&mut encoder, || Encoder::new(device))?;
            with_element!(element, F => {
                let input = DeviceInput::new(values.bytes(device)?.cast::<F>(), shape)?;
                let len = encoder.compress(stream, input, &options.options, out)?;
                Ok((len, options.warnings(encoder.suspected_fills()[0])))
            })
        })
    }

    /// As `compress`, to `.apz`.
    fn compress_field(
        &self,
        py: Python<'_>,
        values: &Tensor,
        options: &FieldOptions,
        out: Option<&Tensor>,
    ) -> Result<(Tensor, Vec<String>)> {
        let (stream, device) = (&*self.queue, self.queue.device());
        let (element, shape) = (float_type(values.dtype()?)?, shape_of(values)?);
        self.encode(py, &[values], (out, field::max_compressed_len(element, shape.len())), |out| {
            let mut encoder = lock(&self.field_encoder);
            let encoder = made(&mut encoder, || field::Encoder::new(device))?;
            let input = field::DeviceInput::new(values.bytes(device)?, element, shape)?;
            let summary = encoder.compress(stream, input, &options.0, out)?;
            Ok((summary.len as usize, fill_warnings(summary.suspected_fill, "")))
        })
    }

    /// As `compress`, for the bytes of a genome.
    fn compress_genome(
        &self,
        py: Python<'_>,
        text: &Tensor,
        options: &Options,
        out: Option<&Tensor>,
    ) -> Result<(Tensor, Vec<String>)> {
        use apexz::Error::Decode;
        use apexz_gpu::Error::Codec;
        let (stream, device) = (&*self.queue, self.queue.device());
        // This holds nearly every genome. Another is compressed again, in the room that it has asked for.
        let mut room = text.bytes(device)?.len() as u64 / 3 + 4096;
        loop {
            let tried = room;
            let result = self.encode(py, &[text], (out, tried), |out| {
                let mut encoder = lock(&self.genome_encoder);
                let encoder = made(&mut encoder, || genome::Encoder::new(device))?;
                let result = encoder.compress(stream, text.bytes(device)?, &options.0, out);
                if let Err(Codec(Decode(DecodeError::OutputSize { needed, .. }))) = result {
                    room = needed;
                }
                Ok(result.map(|summary| (summary.archive_size as usize, summary.warnings))?)
            });
            if out.is_some() || room == tried {
                return result;
            }
        }
    }

    /// As `compress`, for the file of this `header` and these tensors. It has no warnings.
    fn compress_tensors(
        &self,
        py: Python<'_>,
        header: Buffer,
        tensors: Vec<(Label, Py<Tensor>)>,
        options: &Options,
        out: Option<&Tensor>,
    ) -> Result<Tensor> {
        let (stream, header) = (&*self.queue, header.bytes());
        let inputs = Vec::from_iter(tensors.iter().map(|(_, values)| values.get()));
        let tensors = described(&tensors, |values| values.get().bytes(stream.device()))?;
        let room = planes::max_compressed_len(header.len() as u64, tensors.iter().map(|it| &it.0));
        let (file, _) = self.encode(py, &inputs, (out, room), |out| {
            let summary =
                self.with_planes(|it| it.compress(stream, header, &tensors, &options.0, out))?;
            Ok((summary.archive_size as usize, summary.warnings))
        })?;
        Ok(file)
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
        let allocate = |shape: &Shape, dtype: &str| -> Result<_> {
            let out = allocate.call1((shape.dims(), dtype))?;
            let out = out.cast_into::<Tensor>().map_err(PyErr::from)?.unbind();
            out.get().check_apart(file).map(|()| out)
        };
        let head = py.detach(|| stream.to_host(bytes.slice(0..bytes.len().min(HEAD_LEN))))?;
        if Container::detect(&head) == Some(Container::Dense) {
            return self.decompress_field(py, bytes, allocate);
        }
        let array = py.detach(|| DeviceArray::open(stream, bytes))?;
        let (element, shape) = (array.header().element, array.header().shape);
        if shape.is_fortran_order() {
            return Err(invalid("the array is stored in Fortran order: decompress it on the CPU"));
        }
        let out = allocate(&shape, dtype(element))?;
        let values = out.get().bytes_mut(device)?;
        py.detach(|| {
            let mut decoder = lock(&self.decoder);
            let decoder = made(&mut decoder, || Decoder::new(device))?;
            with_element!(element, F => decoder.decompress::<F>(stream, &array, values.cast()))
        })?;
        Ok(out)
    }
}

impl Card {
    /// Compresses tensors that are on this card, and sends only the result to `writer`.
    pub fn add_tensors(
        &self,
        writer: &mut Writer<impl Write + Send>,
        tensors: &[(Label, Py<Tensor>)],
    ) -> Result<Summary> {
        let tensors = described(tensors, |values| values.get().bytes(self.queue.device()))?;
        self.with_planes(|encoder| encoder.add_tensors(&self.queue, writer, &tensors))
    }

    fn with_planes(
        &self,
        work: impl FnOnce(&mut planes::Encoder) -> apexz_gpu::Result<Summary>,
    ) -> Result<Summary> {
        let new = || Ok(planes::Encoder::new(self.queue.device())?.memory_limit(PLANES_WORKSPACE));
        Ok(work(made(&mut lock(&self.planes_encoder), new)?)?)
    }

    /// Has `write` put a file in `out`, or else in so much `room` and then in memory of its size.
    fn encode(
        &self,
        py: Python<'_>,
        inputs: &[&Tensor],
        (out, room): (Option<&Tensor>, u64),
        write: impl FnOnce(DeviceSliceMut<'_>) -> Result<(usize, Vec<String>)> + Send,
    ) -> Result<(Tensor, Vec<String>)> {
        let (stream, device) = (&*self.queue, self.queue.device());
        let encode = |out: &Tensor| -> Result<_> {
            inputs.iter().try_for_each(|input| out.check_apart(input))?;
            let (len, warnings) = write(out.bytes_mut(device)?)?;
            Ok((out.prefix(len)?, warnings))
        };
        py.detach(|| {
            if let Some(out) = out {
                return encode(out);
            }
            let (roomy, warnings) = encode(&Tensor::empty(device, vec![room], "uint8")?)?;
            let file = Tensor::empty(device, roomy.shape().to_vec(), "uint8")?;
            stream.copy(roomy.bytes(device)?, file.bytes_mut(device)?)?;
            stream.synchronize()?;
            Ok((file, warnings))
        })
    }

    fn decompress_field(
        &self,
        py: Python<'_>,
        file: DeviceSlice<'_>,
        allocate: impl FnOnce(&Shape, &str) -> Result<Py<Tensor>>,
    ) -> Result<Py<Tensor>> {
        let (stream, device) = (&*self.queue, self.queue.device());
        let (Header { element, shape, .. }, plan) = py.detach(|| -> Result<_> {
            let archive = Archive::new(DeviceReader::new(stream, file))?;
            let header = *archive.field()?.ok_or(DecodeError::NotField)?.header();
            Ok((header, Plan::new(stream, &archive)?))
        })?;
        let all = Selection::new(&shape, &[]).map_err(invalid)?;
        let out = allocate(&shape, dtype(element))?;
        let values = out.get().bytes_mut(device)?;
        py.detach(|| -> Result<_> {
            let scratch_len = plan.modest_scratch_len(plan.selection_scratch_len(&all)?);
            let mut scratch = DeviceBuffer::new(device, scratch_len)?;
            plan.resident(file).read_selection(stream, values, &all, scratch.as_mut_slice())?;
            Ok(plan.verdict(stream, scratch.as_slice())?)
        })?;
        Ok(out)
    }
}

fn shape_of(values: &Tensor) -> Result<Shape> {
    let too_many = || invalid(format!("an array has at most {MAX_RANK} axes"));
    Shape::new(values.shape()).ok_or_else(too_many)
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
    let tensor = Tensor::empty(stream.device(), vec![file.size()?], "uint8")?;
    stream.upload_from(file, 0, tensor.bytes_mut(stream.device())?)?;
    Ok(tensor)
}
