//! Arrays and files on the host, which pass through the card in pieces.

use std::fs::File;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use apexz::float::{Array, Element, Header, Input, Options, Summary};
use apexz::low_level::float::{
    Attempt, Engine, Outcome, Piece, bytes_of, compress_with, npy, with_element, write_through,
};
use apexz::low_level::threads;
use apexz::{Error as CpuError, ReadAt};
use apexz_core::low_level::check_range;
use apexz_core::low_level::float::HeaderExt;

use super::channel::Channel;
use crate::{Device, Error, Result};

/// The values in a piece: whole groups, and enough to fill the link.
const PIECE: usize = 1 << 20;
/// The pieces in flight, so that reading, both copies, the kernels and writing overlap.
const CHANNELS: usize = 4;

/// Compresses and decompresses host data on a GPU, with the results of [`apexz::float`].
///
/// It holds under 80 MiB of device memory and as much pinned memory, whatever the array's size.
#[derive(Debug)]
pub struct HostCodec {
    device: Device,
    /// A channel that has failed is dropped instead of being put back here.
    idle: Mutex<Vec<Channel>>,
}

impl HostCodec {
    /// A codec that loads kernels and takes memory when it first needs them.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), idle: Mutex::default() }
    }

    /// Like [`apexz::float::compress`].
    pub fn compress<'a>(&self, input: impl Into<Input<'a>>, options: &Options) -> Result<Vec<u8>> {
        Ok(self.compress_with_summary(input, options)?.0)
    }

    /// Like [`apexz::float::compress_with_summary`].
    pub fn compress_with_summary<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
    ) -> Result<(Vec<u8>, Summary)> {
        let mut file = Vec::new();
        let summary = compress_with(self, input.into(), options, &mut file)?;
        Ok((file, summary))
    }

    /// Like [`apexz::float::compress_into`].
    pub fn compress_into<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
        mut out: &mut [u8],
    ) -> Result<Summary> {
        compress_with(self, input.into(), options, &mut out)
    }

    /// Like [`apexz::float::compress_to_file`].
    pub fn compress_to_file<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
        mut file: &File,
    ) -> Result<Summary> {
        compress_with(self, input.into(), options, &mut file)
    }

    /// Like [`apexz::float::compress_to_writer`].
    pub fn compress_to_writer<'a>(
        &self,
        input: impl Into<Input<'a>>,
        options: &Options,
        mut out: impl Write,
    ) -> Result<Summary> {
        write_through(&mut out, |store| compress_with(self, input.into(), options, store))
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
        check_range(start, len, size)?;
        // The card decodes whole groups, so the first piece may start early and the last end late.
        let group = array.header().values_per_group();
        let early = (start % group) as usize;
        let (head, tail) = out.split_at_mut(out.len().min(PIECE - early));
        let later = (start - early as u64..).step_by(PIECE).skip(1).zip(tail.chunks_mut(PIECE));
        let pieces = [(start, head)].into_iter().chain(later).filter(|(_, out)| !out.is_empty());
        let workers = threads::count(CHANNELS, len.div_ceil(PIECE as u64));
        let read = |(): &mut (), (start, out): (u64, &mut [F])| {
            let (first, end) = (start - start % group, start + out.len() as u64);
            let count = (end.next_multiple_of(group).min(size) - first) as usize;
            let mut channel = self.take()?;
            channel.decode::<F>(array, first, count)?;
            out.copy_from_slice(&channel.decoded(count)[(start - first) as usize..][..out.len()]);
            self.put_back(channel);
            Ok(())
        };
        threads::for_each(workers, pieces, || (), read)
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
        threads::pipeline(
            threads::count(CHANNELS, len.div_ceil(PIECE as u64)),
            || ((0, 0), None),
            |(piece, _)| Ok(pieces.next().map(|next| *piece = next).is_some()),
            |((start, count), channel)| {
                channel.insert(self.take()?).decode::<F>(array, *start, *count)
            },
            |((_, count), channel)| {
                let mut channel = channel.take().expect("a piece is decoded before it is written");
                let bytes = bytes_of(channel.decoded::<F>(*count), big_endian);
                out.write_all(bytes).map_err(CpuError::Write)?;
                self.put_back(channel);
                Ok(())
            },
        )
    }

    fn take(&self) -> Result<Channel> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.map_or_else(|| Channel::new(&self.device), Ok)
    }

    fn put_back(&self, channel: Channel) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(channel);
    }
}

impl Engine for HostCodec {
    type Error = Error;

    fn piece_len(&self) -> usize {
        PIECE
    }

    fn threads(&self) -> usize {
        CHANNELS
    }

    fn encode<F: Element>(
        &self,
        attempt: &Attempt,
        first_group: u64,
        values: &[F],
        piece: &mut Piece,
    ) -> Result<Outcome> {
        let mut channel = self.take()?;
        let outcome = channel.encode(attempt, first_group, values, piece)?;
        self.put_back(channel);
        Ok(outcome)
    }
}
