//! An archive of one original without a name, which is handed over in pieces.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use super::compressor::{Compressor, SAMPLE_LEN};
use super::sink::Sink;
use crate::Result;
use crate::dense::planes::{Cursor, write_members};
use crate::dense::tensors::layout::Layout;
use crate::lossless::{Options, Summary};

/// It writes the bytes that a [`Writer`](crate::dense::Writer) would.
pub(crate) struct Whole {
    options: Options,
    layout: Layout,
    /// That of the original or, if that has tensors, of its header until that is written.
    compressor: Option<Compressor>,
    tensors: Option<(Sink, Cursor)>,
}

impl Whole {
    /// The bytes that [`new`](Self::new) needs of an original that starts with `head`.
    pub(crate) fn sample_len(head: &[u8]) -> usize {
        SAMPLE_LEN.max(Layout::header_len(head))
    }

    pub(crate) fn new(options: &Options, sample: &[u8], spill_limit: usize) -> Result<Self> {
        let layout = Layout::recognise(sample)?;
        let sample = if layout.tensors.is_empty() { sample } else { &layout.header };
        let compressor = Some(Compressor::new(options, sample, spill_limit)?);
        Ok(Self { options: options.clone(), layout, compressor, tensors: None })
    }

    /// No job takes more input.
    pub(crate) fn job_len(&self) -> usize {
        self.compressor.as_ref().map_or(SAMPLE_LEN, Compressor::job_len)
    }

    /// Takes the whole jobs in `data`, or all if it `is_last`, and returns how many bytes that was.
    /// The first call gets at least the sample.
    pub(crate) fn push(
        &mut self,
        data: &[u8],
        is_last: bool,
        output: &mut (dyn Write + Send),
    ) -> Result<usize> {
        let (Layout { header, tensors, .. }, mut rest) = (&self.layout, data);
        if let Some(mut compressor) = self.compressor.take_if(|_| !tensors.is_empty()) {
            compressor.push_slice(rest.split_off(..header.len()).unwrap_or_default(), output)?;
            let (mut sink, ..) = compressor.end(output)?;
            sink.is_in_file = true;
            self.tensors = Some((sink, Cursor::open_ended()));
        }
        if let Some(compressor) = &mut self.compressor {
            let len = data.len() - if is_last { 0 } else { data.len() % compressor.job_len() };
            compressor.push_slice(rest.split_off(..len).unwrap_or_default(), output)?;
        }
        if let Some((sink, cursor)) = &mut self.tensors {
            let tensors = (&Vec::from_iter(tensors)[..], cursor);
            let mut load = |_, range: Range<u64>, job: &mut _| {
                let len = (range.end - range.start) as usize;
                let is_there = is_last || len <= rest.len();
                if is_there {
                    *job = Cow::Borrowed(rest.split_off(..len.min(rest.len())).unwrap_or_default());
                }
                Ok(is_there)
            };
            write_members(sink, tensors, &mut load, &self.options, output)?;
        }
        Ok(data.len() - rest.len())
    }

    /// Ends the archive, after the last push.
    pub(crate) fn finish(self, output: &mut dyn Write) -> Result<Summary> {
        let Layout { tensors, mut warnings, .. } = self.layout;
        let (mut sink, more) = match (self.tensors, self.compressor) {
            (Some((sink, cursor)), _) => (sink, Vec::from_iter(cursor.warning(&tensors))),
            (None, compressor) => {
                let (sink, _, warnings) = compressor.expect("one or the other").end(output)?;
                (sink, warnings)
            }
        };
        warnings.extend(more);
        sink.finish(output)?;
        Ok(Summary { original_size: sink.contents.size, archive_size: sink.len, warnings })
    }
}
