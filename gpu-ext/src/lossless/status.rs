//! The verdict that kernels leave at the start of a call's scratch.

use apexz::DecodeError;
use apexz_core::lossless::Rule;
use apexz_core::trailer;

use super::abi::{self, STAGE_SHIFT, Stage, Status, UNIT_SHIFT};
use super::tables::Tables;
use crate::{Error, Result};

impl Status {
    pub(super) fn verdict(self, tables: &Tables) -> Result<()> {
        if self.flags == 0 {
            return Ok(());
        }
        let (first, header, size) = (!self.first, &tables.header, tables.header.size());
        let (stage, unit) = (Stage((first >> STAGE_SHIFT) as u32), (first >> UNIT_SHIFT) as u32);
        let is_named = |rule: &&Rule| u64::from(abi::code(**rule)) == first % (1 << UNIT_SHIFT);
        Err(match (stage, Rule::ALL.iter().find(is_named)) {
            (_, Some(_)) if tables.has_damaged_tables => trailer::Rule::A5.into(),
            (_, Some(&rule)) => rule.into(),
            (Stage::WINDOW, _) => {
                Error::invalid(format!("window {unit} passes the end of the data at {size}"))
            }
            (Stage::CHECKSUM, _) if unit < header.blocks() => {
                let start = header.block_start(unit);
                DecodeError::Checksum { start, end: start + header.block_len(unit) as u64 }.into()
            }
            _ => Error::invalid("the scratch buffer holds no call's verdict"),
        })
    }
}
