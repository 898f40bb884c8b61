//! The verdict that kernels leave at the start of a call's scratch.

use std::ops::Range;

use apexz::DecodeError;
use apexz_core::trailer;

use super::abi::{
    NO_CONTIG, NO_LETTERS, OUTSIDE_CONTIG, Rule, STAGE_SHIFT, Stage, Status, UNIT_SHIFT,
};
use super::decoder::Decoder;
use crate::{Error, Result};

impl Status {
    pub(crate) fn verdict(self, decoder: &dyn Decoder) -> Result<()> {
        if self.flags == 0 {
            return Ok(());
        }
        let (first, size) = (!self.first, decoder.size());
        let (stage, unit) = (Stage((first >> STAGE_SHIFT) as u32), (first >> UNIT_SHIFT) as u32);
        let rule = Rule(first as u32 % (1 << UNIT_SHIFT));
        let error = match stage {
            Stage::NUMBER => Some(Error::invalid(format!(
                "row {unit} of the batch asks for a read past the last"
            ))),
            Stage::WINDOW if rule == NO_CONTIG => Some(Error::invalid(format!(
                "window {unit} names a member or a contig that the archive lacks"
            ))),
            Stage::WINDOW if rule == OUTSIDE_CONTIG => Some(Error::invalid(format!(
                "window {unit} passes an end of its contig; padding would allow that"
            ))),
            Stage::WINDOW => {
                Some(Error::invalid(format!("window {unit} passes the end of the data at {size}")))
            }
            Stage::RECORD | Stage::CHECKSUM => decoder
                .bytes_of(unit)
                .map(|Range { start, end }| DecodeError::Checksum { start, end }.into()),
            Stage::READ if rule == NO_LETTERS => Some(trailer::Rule::Q6.into()),
            Stage::READ => Some(trailer::Rule::Q4.into()),
            _ => decoder.refusal(rule),
        };
        Err(error.unwrap_or_else(|| Error::invalid("the scratch buffer holds no call's verdict")))
    }
}
