//! The device memory in which the kernels of one call find their jobs and talk to each other.

#![allow(unsafe_code)]

use bytemuck::Pod;

use crate::cuda::StreamId;
use crate::{Device, DeviceBuffer, Kernel, Launch, PinnedBuffer, Result, Stream, ptx};

/// The room that `begin` has for a job, in words.
const JOB_WORDS: usize = 80;
/// Enough for one array of 1 GiB, so that most workspaces never grow.
const FIRST_WORDS: usize = 40 << 10;

/// Memory that is counted in 8-byte words and grows on demand.
#[derive(Debug)]
pub(super) struct Workspace {
    device: Device,
    memory: DeviceBuffer<u64>,
    /// Host memory that kernels can write, which spares a copy at the end of a short call.
    mailbox: PinnedBuffer<u64>,
    begin: Kernel,
    /// The stream whose work may still be using the memory.
    user: Option<StreamId>,
}

/// Where a call's parts lie. They follow each other.
pub(super) struct Parts<const N: usize> {
    pub(super) jobs: u64,
    pub(super) arrays: [u64; N],
}

impl Workspace {
    pub(super) fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            memory: DeviceBuffer::new(device, FIRST_WORDS)?,
            mailbox: PinnedBuffer::new(device, 16)?,
            begin: Kernel::load(device, &ptx!("float/begin"), c"begin")?,
            user: None,
        })
    }

    /// Makes room for one array of `units` units, for the encoder or the decoder.
    pub(super) fn reserve_units(&mut self, units: usize) -> Result<()> {
        self.reserve(2 * JOB_WORDS + units + units / 32)
    }

    fn reserve(&mut self, words: usize) -> Result<()> {
        if words > self.memory.len() {
            self.memory = DeviceBuffer::new(&self.device, words)?;
        }
        Ok(())
    }

    /// Queues writing `jobs`, and behind them arrays of zeros of these lengths.
    ///
    /// One job travels as a kernel's argument, so the host need not wait.
    pub(super) fn begin<J: Pod, const N: usize>(
        &mut self,
        stream: &Stream,
        jobs: &[J],
        lengths: [usize; N],
    ) -> Result<Parts<N>> {
        self.move_to(stream)?;
        let words: &[u64] = bytemuck::cast_slice(jobs);
        let zeros: usize = lengths.iter().sum();
        self.reserve(words.len() + zeros)?;

        let mut argument = [[0u64; 8]; JOB_WORDS / 8];
        let passed = if let Some(room) = argument.as_flattened_mut().get_mut(..words.len()) {
            room.copy_from_slice(words);
            words.len()
        } else {
            stream.upload(words, self.memory.as_mut_slice().slice(0..words.len()))?;
            0
        };
        let jobs = self.memory.as_slice().address();
        let first = jobs + size_of_val(words) as u64;
        let shape =
            Launch { blocks: zeros.max(passed).div_ceil(256) as u32, threads: 256, shared: 0 };
        // SAFETY: the memory holds the jobs and the zeros.
        unsafe {
            self.begin.launch(
                stream,
                shape,
                [&argument, &jobs, &(passed as u32), &first, &(zeros as u64)],
            )
        }?;

        let mut next = first;
        let arrays = lengths.map(|words| {
            let at = next;
            next += 8 * words as u64;
            at
        });
        Ok(Parts { jobs, arrays })
    }

    /// The words that it holds now. They are lost when it grows.
    pub(super) fn capacity(&self) -> usize {
        self.memory.len()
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
    pub(super) fn mailbox(&mut self, words: usize) -> Result<u64> {
        if words > self.mailbox.len() {
            self.mailbox = PinnedBuffer::new(&self.device, words)?;
        }
        Ok(self.mailbox.address())
    }

    /// Waits for `stream`, which is the user, and returns the first words of the mailbox.
    pub(super) fn collect(&mut self, stream: &Stream, words: usize) -> Result<&[u64]> {
        stream.synchronize()?;
        self.user = None;
        Ok(&self.mailbox[..words])
    }

    /// Waits for the stream, and returns the first words of an array that `begin` gave out.
    pub(super) fn fetch(&mut self, stream: &Stream, array: u64, words: usize) -> Result<&[u64]> {
        self.move_to(stream)?;
        self.mailbox(words)?;
        let all = self.memory.as_slice();
        let first = (array - all.address()) as usize / 8;
        // SAFETY: `collect` waits before anyone can touch the mailbox.
        unsafe {
            stream.enqueue_download(all.slice(first..first + words), &mut self.mailbox[..words])
        }?;
        self.collect(stream, words)
    }
}
