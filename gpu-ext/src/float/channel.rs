//! Carries one piece of a host array to the card and back.

#![allow(unsafe_code)]

use apexz::float::{Array, Element, max_compressed_len};
use apexz::low_level::float::{ArrayExt, Attempt, Outcome, Piece};
use apexz::{Error as CpuError, ReadAt};
use apexz_core::low_level::bytes::u64_at;
use apexz_core::low_level::float::HeaderExt;

use super::abi::{
    DecodeJob, EncodeJob, HEAD_BYTES, INDEX_ENTRY_BYTES, INFO_BYTES, TAIL_BYTES, UNFINISHED,
};
use super::decoder::Decoder;
use super::encoder::Encoder;
use super::jobs::{self, Units};
use crate::cuda::Ptr;
use crate::{Device, DeviceBuffer, PinnedBuffer, Result, Stream};

/// A stream, and the same amount of pinned and of device memory on either side of the codec.
#[derive(Debug)]
pub(super) struct Channel {
    stream: Stream,
    values: Staging,
    coded: Staging,
    encoder: Option<Encoder>,
    decoder: Option<Decoder>,
}

/// A buffer on the card, and its copy on the host.
#[derive(Debug)]
struct Staging {
    host: PinnedBuffer,
    card: DeviceBuffer,
}

impl Staging {
    fn new(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { card: DeviceBuffer::new(device, len)?, host: PinnedBuffer::new(device, len)? })
    }

    /// The first `len` bytes on the host, growing both sides if need be.
    fn room(&mut self, stream: &Stream, len: usize) -> Result<&mut [u8]> {
        if len > self.host.len() {
            *self = Self::new(stream.device(), len + len / 8)?;
        }
        Ok(&mut self.host[..len])
    }

    fn upload(&mut self, stream: &Stream, len: usize) -> Result<()> {
        stream.upload(&self.host[..len], self.card.as_mut_slice().slice(0..len))
    }

    fn download(&mut self, stream: &Stream, len: usize) -> Result<&mut [u8]> {
        stream.download(self.card.as_slice().slice(0..len), &mut self.host[..len])?;
        Ok(&mut self.host[..len])
    }
}

impl Channel {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let (values, coded) = (Staging::new(device, 0)?, Staging::new(device, 0)?);
        Ok(Self { stream: Stream::new(device)?, values, coded, encoder: None, decoder: None })
    }

    /// Does what [`Engine::encode`](apexz::low_level::float::Engine::encode) asks.
    pub(super) fn encode<F: Element>(
        &mut self,
        attempt: &Attempt,
        first_group: u64,
        values: &[F],
        piece: &mut Piece,
    ) -> Result<Outcome> {
        let (stream, header, bytes) = (&self.stream, attempt.header(), size_of_val(values));
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            none => none.insert(Encoder::new(stream.device())?),
        };
        self.values.room(stream, bytes)?.copy_from_slice(bytemuck::cast_slice(values));
        self.values.upload(stream, bytes)?;
        self.coded.room(stream, max_compressed_len(F::TYPE, values.len() as u64) as usize)?;

        // The piece becomes a file without a header, whose trailer holds the index.
        let input = self.values.card.as_slice().slice(0..bytes).cast::<F>();
        let mut job = EncodeJob { first_group, ..EncodeJob::new(header) };
        job.push(attempt, 0);
        let job = job.on(input, &self.coded.card.as_mut_slice(), &mut Units::default())?;
        // SAFETY: `on` took the job's addresses and sizes from views of this channel's buffers.
        let len = match unsafe { encoder.run_job::<F>(stream, job) }? {
            len @ ..UNFINISHED => len as usize,
            // A special value fails the later bounds of version 1 too.
            failed if failed - UNFINISHED > 1 => return Ok(Outcome::Special),
            _ => return Ok(Outcome::Missed),
        };

        let mut payload = &*self.coded.download(stream, len)?;
        piece.index.clear();
        if header.is_marked() {
            let index_len =
                values.len().div_ceil(header.values_per_group() as usize) * INDEX_ENTRY_BYTES;
            let trailer_len = HEAD_BYTES + index_len + INFO_BYTES + TAIL_BYTES;
            let trailer =
                payload.split_off(len - trailer_len..).expect("the file ends in its trailer");
            let index = trailer[HEAD_BYTES..][..index_len].chunks(INDEX_ENTRY_BYTES);
            piece.index.extend(index.map(|entry| (u64_at(entry, 0), u64_at(entry, 8))));
        }
        let (table, records) = payload.split_at(jobs::table_len(values.len()));
        table.clone_into(&mut piece.table);
        records.clone_into(&mut piece.records);
        piece.records_len = records.len();
        Ok(Outcome::Coded)
    }

    /// Decodes `count` values from `start` on, which are whole groups or end with the array, so
    /// that [`decoded`](Self::decoded) has them.
    pub(super) fn decode<F: Element>(
        &mut self,
        array: &Array<impl ReadAt>,
        start: u64,
        count: usize,
    ) -> Result<()> {
        let bytes = count * size_of::<F>();
        self.values.room(&self.stream, bytes)?;
        if self.decode_on_card::<F>(array, start, count)? {
            self.values.download(&self.stream, bytes)?;
        } else {
            // The CPU's reader names the damage, or salvages what it can of an unverified file.
            array.read::<F>(start, self.decoded(count))?;
            debug_assert!(array.promise().is_none(), "the GPU refused a piece that is sound");
        }
        Ok(())
    }

    pub(super) fn decoded<F: Element>(&mut self, count: usize) -> &mut [F] {
        bytemuck::cast_slice_mut(&mut self.values.host[..count * size_of::<F>()])
    }

    /// Returns whether the piece is sound.
    fn decode_on_card<F: Element>(
        &mut self,
        array: &Array<impl ReadAt>,
        start: u64,
        count: usize,
    ) -> Result<bool> {
        let (stream, layout, header) = (&self.stream, array.layout(), array.header());
        let first_group = start / header.values_per_group();
        let groups = count.div_ceil(header.values_per_group() as usize);
        let first_offset = if first_group == 0 { 0 } else { array.group_offset(first_group)? };
        let end = array.group_offset(first_group + groups as u64)?;
        let most = (groups * header.tiles_per_group() * header.max_tile_len()) as u64;
        if first_offset > end || end > header.records_len() || end - first_offset > most {
            return Ok(false);
        }

        let index_at = layout.index_at().map(|at| at + first_group * INDEX_ENTRY_BYTES as u64);
        let index_len = index_at.map_or(0, |_| groups * INDEX_ENTRY_BYTES);
        let table_at = layout.table_at()
            + first_group * jobs::table_len(header.values_per_group() as usize) as u64;
        let parts = [
            (index_at.unwrap_or(0), index_len),
            (table_at, jobs::table_len(count)),
            (layout.records_at() + first_offset, (end - first_offset) as usize),
        ];
        let len = parts.iter().map(|(_, len)| len).sum();
        let mut room = self.coded.room(stream, len)?;
        for (at, len) in parts {
            let part = room.split_off_mut(..len).expect("the room is the sum of the parts");
            array.input().read_exact_at(part, at).map_err(CpuError::Read)?;
        }
        self.coded.upload(stream, len)?;

        let coded = self.coded.card.as_slice().ptr();
        let out = self.values.card.as_mut_slice().cast::<F>().slice(0..count);
        let (index, table) =
            (index_at.map_or(Ptr::NULL, |_| coded), coded.byte_add(index_len as u64));
        let job = DecodeJob::new(header, table, end - first_offset, &out, &mut Units::default())?;
        let job = DecodeJob { index, first_group, first_offset, ..job };
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            none => none.insert(Decoder::new(stream.device())?),
        };
        // SAFETY: the index, table and records were uploaded at the sizes that the job states.
        unsafe { decoder.run_job::<F>(stream, job) }
    }
}
