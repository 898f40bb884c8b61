//! The device memory in which the kernels of one call find their jobs and talk to each other.

#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};

use super::abi::{self, Begin, JOB_WORDS, JobWords, UNIT_VALUES};
use crate::cuda::{Grid, Kernel, Ptr, StreamId};
use crate::{Device, DeviceBuffer, PinnedBuffer, Result, Stream};

/// Enough for one array of 1 GiB, so that most workspaces never grow.
const FIRST_WORDS: usize = 40 << 10;

/// Memory that is counted in 8-byte words and grows on demand.
#[derive(Debug)]
pub(super) struct Workspace {
    device: Device,
    memory: DeviceBuffer<u64>,
    /// Host memory that kernels can write, which spares a copy at the end of a short call.
    results: PinnedBuffer<u64>,
    begin: Kernel<Begin>,
    /// The stream whose work may still be using the memory.
    user: Option<StreamId>,
}

impl Workspace {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let (memory, results) =
            (DeviceBuffer::new(device, FIRST_WORDS)?, PinnedBuffer::new(device, 16)?);
        Ok(Self { device: device.clone(), memory, results, begin: abi::begin(device)?, user: None })
    }

    /// Makes room for one array of `count` values, and says whether that has lost the content.
    pub(super) fn reserve_values(&mut self, count: usize) -> Result<bool> {
        let units = count / UNIT_VALUES as usize;
        self.reserve(2 * JOB_WORDS + units + units / 32)
    }

    fn reserve(&mut self, words: usize) -> Result<bool> {
        let grows = words > self.memory.len();
        if grows {
            self.memory = DeviceBuffer::new(&self.device, words)?;
        }
        Ok(grows)
    }

    /// Queues writing `jobs`, and then arrays of zeros of these lengths. Returns their places.
    ///
    /// One job travels as a kernel's argument, so the host need not wait.
    pub(super) fn begin<J: Pod, const N: usize>(
        &mut self,
        stream: &Stream,
        jobs: &[J],
        lengths: [usize; N],
    ) -> Result<(Ptr<J>, [Ptr<u64>; N])> {
        self.move_to(stream)?;
        let words: &[u64] = bytemuck::cast_slice(jobs);
        let count = lengths.iter().sum::<usize>() as u64;
        self.reserve(words.len() + count as usize)?;

        let mut job = JobWords::zeroed();
        let job_words = if let Some(room) = job.words.get_mut(..words.len()) {
            room.copy_from_slice(words);
            words.len() as u32
        } else {
            stream.upload(words, self.memory.as_mut_slice().slice(0..words.len()))?;
            0
        };
        let jobs = self.memory.as_slice().ptr();
        let mut zeros = jobs.byte_add(size_of_val(words) as u64);
        let grid = Grid::new(count.max(job_words.into()).div_ceil(256) as u32, 256);
        // SAFETY: `reserve` has made room for the jobs and the zeros.
        unsafe { self.begin.launch(stream, grid, Begin { job, jobs, job_words, zeros, count }) }?;
        let take = |words| {
            let array = zeros;
            zeros = array.byte_add(8 * words as u64);
            array
        };
        Ok((jobs.cast(), lengths.map(take)))
    }

    /// Makes `stream` the user, after waiting for the work of any other.
    fn move_to(&mut self, stream: &Stream) -> Result<()> {
        stream.require_on(&self.device)?;
        let id = stream.id()?;
        let same = self.user.unwrap_or(id).merge(id);
        if same.is_none() {
            // The other stream may be gone, so only the whole card can be asked.
            self.device.synchronize()?;
        }
        self.user = Some(same.unwrap_or(id));
        Ok(())
    }

    /// Where kernels can leave `words` for [`collect`](Self::collect).
    pub(super) fn results(&mut self, words: usize) -> Result<Ptr<u64>> {
        if words > self.results.len() {
            self.results = PinnedBuffer::new(&self.device, words)?;
        }
        Ok(self.results.ptr())
    }

    /// Waits for `stream`, which is the user, and returns the first words of the results.
    pub(super) fn collect(&mut self, stream: &Stream, words: usize) -> Result<&[u64]> {
        stream.synchronize()?;
        self.user = None;
        Ok(&self.results[..words])
    }

    /// Waits for the stream, and returns the first words of an array that `begin` gave out.
    pub(super) fn fetch(
        &mut self,
        stream: &Stream,
        array: Ptr<u64>,
        words: usize,
    ) -> Result<&[u64]> {
        self.move_to(stream)?;
        self.results(words)?;
        let all = self.memory.as_slice();
        let first = (array.address() - all.address()) as usize / 8;
        stream.download(all.slice(first..first + words), &mut self.results[..words])?;
        self.user = None;
        Ok(&self.results[..words])
    }
}
