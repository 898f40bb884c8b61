//! The groups of a sequence index on the device, and the kernels that find reads with them.

#![allow(unsafe_code)]

use apexz::low_level::memory;
use apexz::low_level::sequence::for_each_group;
use apexz::sequence::Sequences;
use apexz_core::low_level::check_output;
use apexz_core::sequence::Format;
use apexz_core::trailer::Rule;

use super::abi::{self, CutReads, FindReads, Group, Reads};
use crate::call::abi::Windows;
use crate::call::arena::Arena;
use crate::call::decoder::Decoder;
use crate::call::launch::{Call, Files};
use crate::cuda::{Grid, Kernel, Ptr};
use crate::{DeviceBuffer, DeviceSlice, DeviceSliceMut, Error, Result, Stream};

/// The longest group. Kernels count its bytes in 32 bits.
const MAX_WINDOW: u64 = 1 << 31;

/// What the device has to know to find the reads of one archive by number.
///
/// It takes 24 bytes for each group of the sequence index, which has 8 KiB of text or more.
#[derive(Debug)]
pub struct ReadIndex {
    groups: DeviceBuffer<Group>,
    count: u64,
    /// Where the last group ends in the original.
    end: u64,
    /// That of the longest group.
    window_len: u32,
    find: Kernel<FindReads>,
    cut: Kernel<CutReads>,
}

/// Where a batch of reads goes. Each read has a row of `width` bytes in `bases` and in `qualities`.
///
/// A row holds the letters as the file spells them, and then zeros. A longer read is cut off.
#[derive(Debug)]
pub struct ReadBatch<'a> {
    /// The rows of bases.
    pub bases: DeviceSliceMut<'a>,
    /// The rows of quality scores.
    pub qualities: DeviceSliceMut<'a>,
    /// The length of each read, which is above `width` if it was cut off.
    pub lengths: DeviceSliceMut<'a, u32>,
    /// The bytes of a row.
    pub width: u32,
}

impl ReadIndex {
    /// Uploads the index of an archive of FASTQ. It keeps nothing of `sequences`.
    pub fn new(stream: &Stream, sequences: &Sequences<'_>) -> Result<Self> {
        if sequences.format() != Format::Fastq {
            return Err(Error::invalid("batches of reads need FASTQ, and this is FASTA"));
        }
        let (mut groups, mut count, mut end, mut longest) = (Vec::new(), 0, 0, 0);
        for_each_group(sequences, |reads, text| {
            Rule::Q3.require(reads.start == count && end <= text.start && !text.is_empty())?;
            let group = Group { first_read: count, start: text.start, len: text.end - text.start };
            (count, end, longest) = (reads.end, text.end, group.len.max(longest));
            memory::extend(&mut groups, &[group])
        })?;
        Rule::Q3.require(count >= sequences.count())?;
        if longest > MAX_WINDOW || u32::try_from(groups.len()).is_err() {
            return Err(Error::invalid("the reads are too long or too many for a GPU"));
        }
        Ok(Self {
            groups: stream.to_device(&groups)?,
            count: sequences.count(),
            end,
            window_len: longest as u32,
            find: abi::find_reads(stream.device())?,
            cut: abi::cut_reads(stream.device())?,
        })
    }

    /// The number of reads.
    pub fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn scratch_len(&self, decoder: &dyn Decoder, rows: usize) -> u64 {
        Arena::measure(|arena| {
            self.room(arena, rows as u64);
            decoder.take_batch(arena, rows as u64, self.window_len.into());
        })
    }

    /// Queues the decoding of the reads with these numbers.
    ///
    /// # Safety
    ///
    /// `files` must cover the whole archive of `decoder`.
    pub(crate) unsafe fn launch(
        &self,
        call: &mut Call<'_>,
        (decoder, files): (&dyn Decoder, Files),
        numbers: DeviceSlice<'_, u64>,
        ReadBatch { bases, qualities, lengths, width }: ReadBatch<'_>,
    ) -> Result<()> {
        let (rows, stream, status) = (numbers.len(), call.stream, call.status());
        check_output((rows as u64).saturating_mul(width.into()), bases.len())?;
        check_output(bases.len() as u64, qualities.len())?;
        check_output(rows as u64, lengths.len())?;
        if self.end > decoder.size() {
            return Err(Error::invalid("the index of reads is that of another archive"));
        }
        if !numbers.address().is_multiple_of(8) || !lengths.address().is_multiple_of(4) {
            return Err(Error::invalid("the numbers or the lengths are not aligned"));
        }
        let (offsets, texts) = call.keep(|arena| self.room(arena, rows as u64))?;
        let windows = Windows::new((offsets, rows), self.window_len, decoder.size(), texts)?;
        if rows == 0 {
            return Ok(());
        }
        let reads = Reads {
            groups: self.groups.as_slice().ptr(),
            numbers: numbers.ptr(),
            count: self.count,
            last_offset: windows.last_offset,
            group_count: self.groups.len() as u32,
            window_len: windows.len,
            rows: windows.count,
            width,
        };
        let [bases, qualities] = [bases.as_slice().ptr(), qualities.as_slice().ptr()];
        let lengths = lengths.as_slice().ptr();
        let cut = CutReads { reads, windows: texts, bases, qualities, lengths, status };
        // SAFETY: the outputs have their sizes and `keep` has found room for the windows, each of
        // which holds its group, since every group ends within the original.
        unsafe {
            self.find.launch(stream, windows.marking(), FindReads { reads, offsets, status })?;
            decoder.windows(call, files, windows)?;
            self.cut.launch(stream, Grid::warps(windows.count), cut)
        }
    }

    /// For the offsets of the windows, and for their text.
    fn room(&self, arena: &mut Arena, rows: u64) -> (Ptr<u64>, Ptr<u8>) {
        (
            arena.take(rows.saturating_mul(8)),
            arena.take(rows.saturating_mul(self.window_len.into())),
        )
    }
}
