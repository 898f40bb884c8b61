//! Arrays and files on the host, which pass through the card in pieces.

use std::fs::File;
use std::io::Write;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use apexz::float::engine::{self, Attempt, Engine, Outcome, Piece, Store};
use apexz::float::{Array, Element, Header, Input, Options, Summary, npy};
use apexz::{DecodeError, Error as CpuError, ReadAt, threads, with_element};

use super::lane::Lane;
use crate::{Device, Error, Result};

/// The values in a piece: whole groups, and enough to fill the link.
const PIECE: usize = 1 << 20;
/// The pieces in flight, so that reading, both copies, the kernels and writing overlap.
const LANES: usize = 4;

/// Compresses and decompresses host data on a GPU, with the results of [`apexz::float`].
///
/// It holds under 80 MiB of device memory and as much pinned memory, whatever the array's size.
#[derive(Debug)]
pub struct HostCodec {
    device: Device,
    idle: Mutex<Vec<Lane>>,
}

impl HostCodec {
    /// A codec that loads kernels and takes memory when it first needs them.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), idle: Mutex::default() }
    }

    /// Like [`apexz::float::compress`].
    pub fn compress<'a>(&self, input: impl Into<Input<'a>>, options: &Options) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        self.compress_to_store(input.into(), options, &mut file)?;
        Ok(file)
    }

    /// Like [`apexz::float::compress_into`].
    pub fn compress_into<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
        mut out: &mut [u8],
    ) -> Result<Summary> {
        self.compress_to_store(input.into(), options, &mut out)
    }

    /// Like [`apexz::float::compress_to_file`].
    pub fn compress_to_file<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
        mut file: &File,
    ) -> Result<Summary> {
        self.compress_to_store(input.into(), options, &mut file)
    }

    /// Like [`apexz::float::compress_to_writer`].
    pub fn compress_to_writer<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
        mut out: impl Write,
    ) -> Result<Summary> {
        self.call(|call| {
            engine::write_through(&mut out, |store| {
                engine::compress_with(call, input.into(), options, store)
            })
        })
    }

    fn compress_to_store(
        &self,
        input: Input<'_>,
        options: &Options,
        store: &mut dyn Store,
    ) -> Result<Summary> {
        self.call(|call| engine::compress_with(call, input, options, store))
    }

    /// Like [`Array::read`].
    pub fn read<F: Element>(
        &self,
        array: &Array<impl ReadAt>,
        start: u64,
        out: &mut [F],
    ) -> Result<()> {
        let (size, len) = (array.header().shape.len(), out.len() as u64);
        // This refuses the wrong type, and records in an empty array.
        array.read::<F>(0, &mut [])?;
        if start.checked_add(len).is_none_or(|end| end > size) {
            return Err(DecodeError::OutOfRange { offset: start, len, size }.into());
        }
        // The card decodes whole groups, so the first piece may start early and the last end late.
        let group = array.header().values_per_group();
        let early = (start % group) as usize;
        let (head, tail) = out.split_at_mut(out.len().min(PIECE - early));
        let later = (start - early as u64..).step_by(PIECE).skip(1).zip(tail.chunks_mut(PIECE));
        let pieces = [(start, head)].into_iter().chain(later).filter(|(_, out)| !out.is_empty());
        let workers = threads::count(LANES, len.div_ceil(PIECE as u64));
        self.call(|call| {
            threads::for_each(
                workers,
                pieces,
                || (),
                |(), (start, out)| {
                    let first = start - start % group;
                    let count = ((start + out.len() as u64).next_multiple_of(group).min(size)
                        - first) as usize;
                    let mut lane = call.lane()?;
                    call.keep(lane.decode::<F>(array, first, count))?;
                    out.copy_from_slice(
                        &lane.decoded(count)[(start - first) as usize..][..out.len()],
                    );
                    Ok(())
                },
            )
        })
    }

    /// Like [`Array::write_raw`].
    pub fn write_raw(&self, array: &Array<impl ReadAt>, mut out: impl Write + Send) -> Result<()> {
        with_element!(array.header().element, F => self.write_values::<F>(array, false, &mut out))
    }

    /// Like [`Array::write_npy`].
    pub fn write_npy(&self, array: &Array<impl ReadAt>, mut out: impl Write + Send) -> Result<()> {
        let Header { element, shape, big_endian, .. } = *array.header();
        out.write_all(&npy::header(element, &shape, big_endian)).map_err(CpuError::Write)?;
        with_element!(element, F => self.write_values::<F>(array, big_endian, &mut out))
    }

    fn write_values<F: Element>(
        &self,
        array: &Array<impl ReadAt>,
        big_endian: bool,
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        array.read::<F>(0, &mut [])?;
        let len = array.header().shape.len();
        let mut pieces =
            (0..len).step_by(PIECE).map(|start| (start, (len - start).min(PIECE as u64) as usize));
        self.call(|call| {
            threads::pipeline(
                threads::count(LANES, len.div_ceil(PIECE as u64)),
                || ((0, 0), None),
                |(piece, _)| Ok(pieces.next().map(|next| *piece = next).is_some()),
                |((start, count), lane)| {
                    let lane = lane.insert(call.lane()?);
                    call.keep(lane.decode::<F>(array, *start, *count))
                },
                |((_, count), lane)| {
                    let mut lane = lane.take().expect("each piece is decoded before it is written");
                    let values = lane.decoded::<F>(*count);
                    if big_endian {
                        values.iter_mut().for_each(|value| *value = value.swap_bytes());
                    }
                    out.write_all(bytemuck::cast_slice(values)).map_err(CpuError::Write)
                },
            )
        })
    }

    fn call<T>(&self, run: impl FnOnce(&Call<'_>) -> apexz::Result<T>) -> Result<T> {
        let call = Call { codec: self, failure: Mutex::default() };
        run(&call).map_err(|error| lock(&call.failure).take().unwrap_or(Error::Codec(error)))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One call on its way through the CPU crate's drivers, whose errors have no room for the card's.
struct Call<'a> {
    codec: &'a HostCodec,
    failure: Mutex<Option<Error>>,
}

impl<'a> Call<'a> {
    /// Keeps an error of the card for the caller, and stops the driver with a stand-in.
    fn keep<T>(&self, result: Result<T>) -> apexz::Result<T> {
        result.map_err(|error| match error {
            Error::Codec(error) => error,
            error => CpuError::Invalid(lock(&self.failure).get_or_insert(error).to_string()),
        })
    }

    fn lane(&self) -> apexz::Result<Loan<'a>> {
        let idle = lock(&self.codec.idle).pop();
        let lane = self.keep(idle.map_or_else(|| Lane::new(&self.codec.device), Ok))?;
        Ok(Loan { lane: Some(lane), home: &self.codec.idle })
    }
}

impl Engine for Call<'_> {
    fn piece_len(&self) -> usize {
        PIECE
    }

    fn threads(&self) -> usize {
        LANES
    }

    fn encode<F: Element>(
        &self,
        attempt: &Attempt,
        first_group: u64,
        values: &[F],
        piece: &mut Piece,
    ) -> apexz::Result<Outcome> {
        self.keep(self.lane()?.encode(attempt, first_group, values, piece))
    }
}

/// A lane that goes back to its codec when dropped.
struct Loan<'a> {
    lane: Option<Lane>,
    home: &'a Mutex<Vec<Lane>>,
}

impl Deref for Loan<'_> {
    type Target = Lane;

    fn deref(&self) -> &Lane {
        self.lane.as_ref().expect("only `drop` takes the lane")
    }
}

impl DerefMut for Loan<'_> {
    fn deref_mut(&mut self) -> &mut Lane {
        self.lane.as_mut().expect("only `drop` takes the lane")
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        lock(self.home).extend(self.lane.take());
    }
}
