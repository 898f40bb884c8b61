//! Lets another device code the blocks of an archive's members.

use std::collections::HashSet;
use std::io::Write;

use super::ledger::Ledger;
use super::writer::{Writer, taken};
use crate::dense::bases::engine;
use crate::dense::member::label;
use crate::lossless::Options;
use crate::{Error, Result};

impl Ledger {
    /// A new archive for members with these `names`. Unless `header` is empty, it starts with that, and
    /// they are the other parts of its file.
    pub fn for_parts(header: &[u8], names: &[&str], options: &Options) -> Result<Self> {
        let (mut seen, mut records) = (HashSet::with_capacity(names.len()), Vec::new());
        if let Some(name) = names.iter().find(|name| !name.is_empty() && !seen.insert(**name)) {
            return Err(taken(name));
        }
        let mut writer = Writer::new(&mut records, options)?;
        if !header.is_empty() {
            writer.add_file("", header, |_| Ok::<_, Error>(()))?;
        }
        let mut sink = writer.take_sink()?;
        sink.is_in_file = !header.is_empty();
        Ok(Self::behind(sink, records))
    }
}

/// A [`Writer`] whose blocks another device may code.
pub trait WriterExt {
    /// What it was made with.
    fn options(&self) -> &Options;

    /// Takes these `names`, and has `work` add their members to a ledger. It must settle them, and
    /// write them to the output that it is given. After its error the writer cannot go on.
    fn add_through<T, E: From<Error>>(
        &mut self,
        names: &[&str],
        work: impl FnOnce(&mut Ledger, &mut dyn Write) -> Result<T, E>,
    ) -> Result<T, E>;

    /// As [`engine::Task::new`], for the next member, which `add_through` is then to write.
    fn plan_genome(&mut self, name: &str, sample: &[u8]) -> Result<engine::Task>;
}

impl<W: Write + Send> WriterExt for Writer<W> {
    fn options(&self) -> &Options {
        &self.options
    }

    fn add_through<T, E: From<Error>>(
        &mut self,
        names: &[&str],
        work: impl FnOnce(&mut Ledger, &mut dyn Write) -> Result<T, E>,
    ) -> Result<T, E> {
        names.iter().try_for_each(|name| label(name, None).map(drop))?;
        self.claim_all(names.iter().copied())?;
        let mut sink = self.take_sink()?;
        sink.flush(&mut self.output)?;
        let result = Ledger::lend(&mut sink, &mut None, |ledger| work(ledger, &mut self.output))?;
        self.sink = Some(sink);
        Ok(result)
    }

    fn plan_genome(&mut self, name: &str, sample: &[u8]) -> Result<engine::Task> {
        let task = engine::Task::among(&self.genomes, (name, sample), &self.options)?;
        self.genomes.is_cohort = !name.is_empty();
        Ok(task)
    }
}
