//! Checks a whole trailer. A read checks only the parts that it uses.

use super::Rule;
use super::envelope::{HEAD_LEN, Trailer};
use super::write::head;
use crate::checksum::Checksum;
use crate::{Isa, Result, Source};

impl Trailer {
    /// Checks every byte of the trailer, fetching it through `buf`.
    pub fn verify(self, source: Source<'_>, buf: &mut [u8]) -> Result<()> {
        let is_head = source.get(self.start(), HEAD_LEN, &mut [0; HEAD_LEN])?
            == head(self.end() - self.start());
        Rule::A2.require(is_head)?;
        for i in 0..self.sections {
            let (section, mut sum) = (self.entry(source, i)?, Checksum::new(Isa::best(), 0));
            let (end, step) = (section.offset + section.len, buf.len().max(1));
            for at in (section.offset..end).step_by(step) {
                sum.update(source.get(at, (end - at).min(step as u64) as usize, buf)?);
            }
            Rule::A4.require(sum.finish() == section.checksum)?;
        }
        Ok(())
    }
}
