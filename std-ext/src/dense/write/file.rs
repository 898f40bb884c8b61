//! Adds a file that is made of several members.

use std::io::{Read, Write};

use super::compressor::SAMPLE_LEN;
use super::writer::Writer;
use crate::dense::member::label;
use crate::dense::planes::Cursor;
use crate::dense::tensors::layout::Layout;
use crate::io::jobs::Sampled;
use crate::io::read_at::read_full;
use crate::lossless::Summary;
use crate::{Error, Result, memory};

impl<W: Write + Send> Writer<W> {
    /// Adds a file that is made of several members, as a safetensors file is: its `header`, which
    /// must not be empty, and then as its *parts* all that `add_parts` adds.
    ///
    /// `name` opens the whole file. If it is not empty, the parts' names need differ only from each other.
    pub fn add_file<T, E: From<Error>>(
        &mut self,
        name: &str,
        mut header: &[u8],
        add_parts: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if header.is_empty() || self.sink.as_ref().is_some_and(|sink| sink.is_in_file) {
            Err(Error::Invalid("a file needs a header, and cannot be a part of another".into()))?;
        }
        let (len, claimed) = (header.len(), self.claim_member(name)?);
        self.add_plain(claimed, Sampled::new(&mut header, len)?)?;
        let outer = (!name.is_empty()).then(|| std::mem::take(&mut self.names));
        self.sink.iter_mut().for_each(|sink| sink.is_in_file = true);
        let added = add_parts(self);
        // Half a file must not pass for a whole one.
        self.sink.take_if(|_| added.is_err());
        self.sink.iter_mut().for_each(|sink| sink.is_in_file = false);
        outer.into_iter().for_each(|names| self.names = names);
        added
    }

    /// Adds `input` as a file of tensors if it is one, and else as a single member.
    pub(super) fn add_member(
        &mut self,
        name: &str,
        input: &mut (dyn Read + Send),
    ) -> Result<Summary> {
        // A name is refused before anything is read.
        label(name, None).and_then(|_| self.check_free(name))?;
        let sink = self.take_sink()?;
        let mut input = Sampled::new(input, SAMPLE_LEN)?;
        input.extend_to(Layout::header_len(input.sample()))?;
        let mut layout = Layout::recognise(if sink.is_in_file { &[] } else { input.sample() })?;
        self.sink = Some(sink);
        if !layout.tensors.is_empty() {
            let mut values = input.reader(layout.header.len());
            return add_laid_out(self, name, layout, |writer, it| {
                writer.add_values(it, &mut values)
            });
        }
        let claimed = self.claim_member(name)?;
        let mut summary = self.add_plain(claimed, input)?;
        summary.warnings.append(&mut layout.warnings);
        Ok(summary)
    }

    /// Adds the tensors of `layout` from `input`, however much of them that has, and all behind them.
    fn add_values(
        &mut self,
        layout: &Layout,
        input: &mut (dyn Read + Send),
    ) -> Result<Vec<String>> {
        let (tensors, mut cursor) = (Vec::from_iter(&layout.tensors), Cursor::open_ended());
        self.add_planes((&tensors, &mut cursor), &mut |_, range, job| {
            let job = job.to_mut();
            memory::resize(job, (range.end - range.start) as usize)?;
            read_full(input, job).map(|len| job.truncate(len)).map(|()| true)
        })?;
        Ok(Vec::from_iter(cursor.warning(&layout.tensors)))
    }
}

/// Like [`Writer::add_file`], for a file with this `layout`. `add_parts` adds its tensors,
/// and returns any warnings.
pub fn add_laid_out<W: Write + Send, E: From<Error>>(
    writer: &mut Writer<W>,
    name: &str,
    mut layout: Layout,
    add_parts: impl FnOnce(&mut Writer<W>, &Layout) -> Result<Vec<String>, E>,
) -> Result<Summary, E> {
    if name.is_empty() {
        layout.drop_names(|part| writer.names.contains(part))?;
    }
    let before = writer.sink.as_ref().map_or((0, 0), |sink| (sink.contents.size, sink.len));
    let mut more = writer.add_file(name, &layout.header, |writer| add_parts(writer, &layout))?;
    layout.warnings.append(&mut more);
    let sink = writer.take_sink()?;
    Ok(writer.put_back(sink, before, layout.warnings))
}
