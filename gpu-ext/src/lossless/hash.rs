//! Checks a whole original against the hash in the header of its `.aet` archive.

#![allow(unsafe_code)]

use apexz_core::low_level::lossless::Header;

use super::abi::{self, ChainSpans, CheckHash, SPAN, STRIPE, SumSpans};
use crate::call::arena::Arena;
use crate::call::launch::Call;
use crate::cuda::{Grid, Kernel, Ptr, WARP};
use crate::{Device, DeviceSlice, Result};

/// The most spans that are summed before they are chained.
const MOST_SPANS: u64 = 1 << 16;

#[derive(Debug)]
pub(crate) struct Hash {
    pub(crate) expected: u64,
    /// Whether it is wanted, and nothing else would check the content.
    pub(crate) is_needed: bool,
    /// The spans whose sums the scratch holds.
    spans: u64,
    sum_spans: Kernel<SumSpans>,
    chain_spans: Kernel<ChainSpans>,
    check_hash: Kernel<CheckHash>,
}

impl Hash {
    pub(crate) fn new(device: &Device, header: &Header, is_needed: bool) -> Result<Self> {
        Ok(Self {
            expected: header.hash(),
            is_needed,
            spans: (header.size() / u64::from(SPAN)).clamp(1, MOST_SPANS),
            sum_spans: abi::sum_spans(device)?,
            chain_spans: abi::chain_spans(device)?,
            check_hash: abi::check_hash(device)?,
        })
    }

    pub(crate) fn scratch_len(&self) -> u64 {
        Arena::measure(|arena| self.room(arena))
    }

    /// Queues the check of `data`.
    pub(crate) fn check(&self, call: &Call<'_>, data: DeviceSlice<'_>) -> Result<()> {
        let ([state, sums], stream) = (call.divide(|arena| self.room(arena))?, call.stream);
        let len = data.len() as u64;
        let (spans, one_warp) = (len.saturating_sub(1) / u64::from(SPAN), Grid::warps(1));
        for before in (0..spans).step_by(self.spans as usize) {
            let data = data.ptr().byte_add(before * u64::from(SPAN));
            let count = (spans - before).min(self.spans) as u32;
            let summing = Grid::new(count.div_ceil(16), 4 * WARP);
            let chain = ChainSpans { sums, count, before, state };
            // SAFETY: `spans` counts whole spans of `data`, and `divide` found room for the sums.
            unsafe {
                self.sum_spans.launch(stream, summing, SumSpans { data, count, sums })?;
                self.chain_spans.launch(stream, one_warp, chain)?;
            }
        }
        let (data, expected, status) = (data.ptr(), self.expected, call.status());
        let check = CheckHash { data, len, state, expected, status };
        // SAFETY: `len` is that of `data`, and `divide` found room for the state.
        unsafe { self.check_hash.launch(stream, one_warp, check) }
    }

    /// For the state and the sums.
    fn room(&self, arena: &mut Arena) -> [Ptr<u64>; 2] {
        [1, self.spans].map(|stripes| arena.take(stripes * u64::from(STRIPE)))
    }
}
