//! A decoder for each thread.

use apexz_core::lossless::Libzstd;
use apexz_core::low_level::WithIsa;
use apexz_core::low_level::lossless::DecoderExt;

use super::framing::{Framing, require_aet};
use super::pool::BoxedDecoder;
use super::view::{Shared, View};
use crate::dense::read::decoder as dense;
use crate::io::read_at::with_source;
use crate::io::read_options::ReadOptionsExt;
use crate::memory::zeroed;
use crate::{ReadAt, Result};

/// The most output that a thread holds, unless a block is longer.
pub(super) const MAX_JOB_LEN: u64 = 4 << 20;
/// Unless the caller sets a memory limit, threads are given up before their buffers together pass
/// this range. The larger the file, the higher within it.
const THREADS_BUDGET: [u64; 2] = [192 << 20, 2 << 30];

/// One thread's decoder, made at its first read. It goes back to the pool when it is dropped.
pub(super) struct Worker<'a> {
    view: View<'a>,
    decoder: Option<BoxedDecoder>,
}

impl<'a> View<'a> {
    pub(super) fn worker(self) -> Worker<'a> {
        Worker { view: self, decoder: self.shared.pool.take() }
    }

    fn decoder(self) -> Result<BoxedDecoder> {
        let Shared { framing, options, pool, .. } = self.shared;
        let scratch = zeroed(pool.scratch_len)?;
        Ok(match framing {
            Framing::Lossless(layout) => {
                require_aet()?;
                let decoder = layout.clone().into_decoder((), pool.kind).with_isa(options.isa);
                let decoder = decoder.with_zstd(Libzstd::default()).with_scratch(scratch);
                BoxedDecoder::Lossless(Box::new(decoder))
            }
            Framing::Dense(catalog) => {
                // A salvage has checked every block that it lists.
                let verifies = options.verify && self.input.damage().is_none();
                let parts = catalog.scratch(pool.kind);
                let decoder = dense::Decoder::new(parts, scratch, options.isa, verifies);
                BoxedDecoder::Dense(Box::new(decoder))
            }
        })
    }

    /// The threads to use for so many jobs.
    pub(super) fn threads(self, jobs: u64) -> usize {
        let Shared { framing, options, pool, .. } = self.shared;
        let each = pool.scratch_len + MAX_JOB_LEN.max(framing.block_size().into());
        let earned = self.trusted_size().clamp(THREADS_BUDGET[0], THREADS_BUDGET[1]);
        options.threads_for(jobs.min(options.memory_limit.unwrap_or(earned) / each))
    }
}

impl Worker<'_> {
    /// Fills `out` from `offset`. `reads_on` says that this worker's next read follows closely.
    pub(super) fn read(&mut self, offset: u64, out: &mut [u8], reads_on: bool) -> Result<()> {
        let input = self.view.input;
        self.read_from(&input, offset, out, reads_on)
    }

    /// The same through `input`, which stands for the archive's storage.
    #[inline]
    pub(super) fn read_from(
        &mut self,
        input: &dyn ReadAt,
        offset: u64,
        out: &mut [u8],
        reads_on: bool,
    ) -> Result<()> {
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            none => none.insert(self.view.decoder()?),
        };
        with_source(input, self.view.input.assumed_size(), |source| {
            match (decoder, &self.view.shared.framing) {
                (BoxedDecoder::Lossless(decoder), _) => {
                    require_aet()?;
                    decoder.read_from(source, out, offset, reads_on)
                }
                (BoxedDecoder::Dense(decoder), Framing::Dense(catalog)) => {
                    decoder.read(catalog, source, (offset, out), reads_on)
                }
                (BoxedDecoder::Dense(_), Framing::Lossless(_)) => {
                    unreachable!("made for this archive")
                }
            }
        })
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if let Some(decoder) = self.decoder.take() {
            self.view.shared.pool.put_back(decoder);
        }
    }
}
