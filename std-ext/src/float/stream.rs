//! Passes the values of a float file on in order, in bounded memory: to write, check or salvage them.

use std::io::Write;
use std::ops::Range;

use apexz_core::low_level::float::HeaderExt;
use bytemuck::cast_slice_mut;

use super::view::{JOB, Request, View, parts};
use super::{Element, Header, Selection, npy, transpose};
use crate::float::element::with_element;
use crate::io::read_options::ReadOptionsExt;
use crate::salvage::{Losses, Salvager, is_loss};
use crate::{DecodeError, Error, Result, Salvage, memory, threads};

/// The most values of a selection that are held at a time.
const SELECTED_IN_MEMORY: u64 = 1 << 24;

impl View<'_> {
    pub(super) fn write(self, out: &mut (dyn Write + Send), as_npy: bool) -> Result<()> {
        let (header, big_endian) = self.file_header(as_npy);
        out.write_all(&header).map_err(Error::Write)?;
        self.stream(big_endian, |_| false, &mut |bytes, _| {
            out.write_all(bytes).map_err(Error::Write)
        })
    }

    pub(super) fn salvage_to(self, out: &mut (dyn Write + Send), as_npy: bool) -> Result<Salvage> {
        let (header, big_endian) = self.file_header(as_npy);
        let mut salvager = Salvager::new(out, &header);
        self.stream(big_endian, is_loss, &mut |bytes, losses| salvager.push(bytes, losses))?;
        salvager.finish(self.input.damage(), self.shared.layout.promise().is_some())
    }

    pub(super) fn verify(self) -> Result<()> {
        if let Some(&Range { start, end }) = self.damaged_ranges()?.first() {
            return Err(DecodeError::Checksum { start, end }.into());
        }
        let Some(trailer) = self.shared.layout.trailer() else { return Ok(()) };
        self.input.with_source(|source| trailer.verify(source, &mut vec![0; 1 << 16]))
    }

    pub(super) fn damaged_ranges(self) -> Result<Vec<Range<u64>>> {
        let mut all = Losses::default();
        let is_loss = |error: &Error| matches!(error, Error::Decode(DecodeError::Checksum { .. }));
        self.stream(cfg!(target_endian = "big"), is_loss, &mut |_, losses| {
            all.append(losses);
            Ok(())
        })?;
        Ok(all.ranges)
    }

    pub(super) fn write_selection(self, selection: &Selection, out: &mut dyn Write) -> Result<()> {
        let len = selection.shape().len();
        with_element!(self.header().element, F => {
            let mut write = |values: &mut [F]| out.write_all(bytes_of(values, false)).map_err(Error::Write);
            if len > SELECTED_IN_MEMORY && self.header().shape.is_fortran_order() {
                let read = |part: &Selection, out: &mut [F]| {
                    self.decode(Request::Part(part), cast_slice_mut(out), &mut Vec::new())
                };
                let threads = self.shared.options.threads;
                return transpose::write(selection, SELECTED_IN_MEMORY, threads, read, write);
            }
            let mut buf: Vec<F> = memory::zeroed(len.min(SELECTED_IN_MEMORY))?;
            parts(*selection, SELECTED_IN_MEMORY).try_for_each(|part| {
                let values = &mut buf[..part.shape().len() as usize];
                self.read_selection(&part, cast_slice_mut(values))?;
                write(values)
            })
        })
    }

    /// What stands before the values in a file, and whether they are big-endian there.
    fn file_header(self, as_npy: bool) -> (Vec<u8>, bool) {
        let Header { element, shape, big_endian, .. } = *self.header();
        if as_npy {
            (npy::header(element, &shape, big_endian), big_endian)
        } else {
            (Vec::new(), false)
        }
    }

    /// Shows `visit` the bytes of all values in order, with NaN for the groups whose error `is_loss`.
    fn stream(
        self,
        big_endian: bool,
        is_loss: fn(&Error) -> bool,
        visit: &mut (dyn FnMut(&[u8], Losses) -> Result<()> + Send),
    ) -> Result<()> {
        let (len, each) = (self.header().shape.len(), self.header().element.size() as u64);
        let mut starts = (0..len).step_by(JOB);
        with_element!(self.header().element, F => threads::pipeline(
            self.shared.options.threads_for(len / JOB as u64),
            <(u64, Vec<F>, Losses, Vec<u8>)>::default,
            |(start, ..)| Ok(starts.next().map(|next| *start = next).is_some()),
            |(start, values, losses, scratch)| {
                memory::resize(values, (len - *start).min(JOB as u64) as usize)?;
                let group = (self.header().values_per_group() as usize, F::NAN);
                *losses = Losses::read(*start * each, values, group, is_loss, |at, out| {
                    self.decode(Request::From(at / each), cast_slice_mut(out), scratch)
                })?;
                Ok(())
            },
            |(_, values, losses, _)| visit(bytes_of(values, big_endian), std::mem::take(losses)),
        ))
    }
}

/// Puts `values` in the byte order asked for, and returns their bytes.
pub fn bytes_of<F: Element>(values: &mut [F], big_endian: bool) -> &[u8] {
    if big_endian != cfg!(target_endian = "big") {
        values.iter_mut().for_each(|value| *value = value.swap_bytes());
    }
    bytemuck::cast_slice(values)
}
