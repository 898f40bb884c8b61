//! The verdict that kernels leave at the start of a call's scratch.

use apexz::DecodeError;
use apexz_core::lossless::Rule;
use apexz_core::lossless::format::Header;
use bytemuck::{Pod, Zeroable};

use super::jobs::rule_code;
use crate::{Error, Result};

/// The values of `Stage` in `kernels/lossless/jobs.cuh` that name no rule.
const WINDOW_STAGE: u64 = 0;
const CHECKSUM_STAGE: u64 = 5;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(super) struct Status {
    flags: u32,
    unused: u32,
    first: u64,
}

impl Status {
    pub(super) fn verdict(self, header: &Header) -> Result<()> {
        if self.flags == 0 {
            return Ok(());
        }
        let first = !self.first;
        let (stage, unit, code) = (first >> 48, (first >> 16) as u32, first as u16);
        Err(match (stage, Rule::ALL.iter().find(|&&rule| rule_code(rule) == code)) {
            (_, Some(&rule)) => rule.into(),
            (WINDOW_STAGE, _) => Error::invalid(format!(
                "window {unit} passes the end of the data at {}",
                header.size
            )),
            (CHECKSUM_STAGE, _) if unit < header.blocks => {
                let start = header.block_start(unit);
                DecodeError::Checksum { start, end: start + header.block_len(unit) as u64 }.into()
            }
            _ => Error::invalid("the scratch buffer holds no call's verdict"),
        })
    }
}
