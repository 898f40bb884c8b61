//! The contigs of an archive on the device.

use std::collections::BTreeSet;

use apexz::low_level::memory;
use apexz::low_level::sequence::{ContigsExt, long_enough};
use apexz::sequence::{Contigs, Encoding, reverse_complement};
use apexz_core::low_level::sequence::{Lines, MARK_STEP, Wrapping};

use super::abi::{
    self, Contig, DrawRows, Form, IS_OTHER, Index, JoinLines, PlaceRows, Rank, WriteRows,
};
use crate::cuda::Kernel;
use crate::{DeviceBuffer, Error, Result, Stream};

const OTHER_TOKEN: u8 = 4;
const PADDING_TOKEN: u32 = 5;

/// What the device has to know to take windows of the contigs of one archive.
///
/// It takes 56 bytes for each contig.
#[derive(Debug)]
pub struct ContigIndex {
    contigs: DeviceBuffer<Contig>,
    firsts: DeviceBuffer<u32>,
    ranks: DeviceBuffer<Rank>,
    marks: DeviceBuffer<u64>,
    /// For bytes and for tokens, each on both strands.
    alphabets: DeviceBuffer<[[u16; 256]; 2]>,
    /// The length of each contig in the order of a draw, and the bases up to its end.
    lengths: Vec<(u64, u64)>,
    pub(super) text: TextBounds,
    pub(super) place: Kernel<PlaceRows>,
    pub(super) draw: Kernel<DrawRows>,
    pub(super) join: Kernel<JoinLines>,
    pub(super) write: Kernel<WriteRows>,
}

/// What limits the text of a window.
#[derive(Debug, Default)]
pub(super) struct TextBounds {
    /// Where the last contig ends in the original.
    pub(super) end: u64,
    /// The text of the longest.
    longest: u64,
    /// The width and the stride of each style of even lines.
    styles: BTreeSet<(u64, u64)>,
    /// The most text between two marks of uneven lines, or 0 if there are none.
    pub(super) longest_step: u64,
}

impl TextBounds {
    /// The most text that holds `length` letters of a contig.
    pub(super) fn text_len(&self, length: u64) -> u64 {
        let crossed = |step: u64| length.saturating_sub(1).div_ceil(step);
        let even = self.styles.iter().map(|&(width, stride)| {
            crossed(width).saturating_mul(stride - width).saturating_add(length)
        });
        let uneven = self.longest_step.saturating_mul(crossed(MARK_STEP) + 1);
        even.fold(length.max(uneven), u64::max).min(self.longest).max(1)
    }
}

impl ContigIndex {
    /// Uploads the places of `contigs`. It keeps nothing of them.
    pub fn new(stream: &Stream, contigs: &Contigs<'_>) -> Result<Self> {
        let (mut all, mut marks, mut text) = (Vec::new(), Vec::new(), TextBounds::default());
        for (place, contig) in contigs.iter().enumerate() {
            let (track, len) = (contigs.track(place), contig.len);
            text.end = text.end.max(track.end);
            text.longest = text.longest.max(track.end.saturating_sub(track.start));
            let (start, width, stride) = match track.wrapping {
                Wrapping::Even(Lines { width, stride }) => {
                    text.styles.extend((len > width).then_some((width, stride)));
                    (track.start, width, stride)
                }
                wrapping => {
                    let step = if wrapping == Wrapping::Uneven { len.max(1) } else { MARK_STEP };
                    let first = marks.len() as u64;
                    for base in (0..len).step_by(step as usize) {
                        let span = contigs.text(place, base..base + 1)?;
                        text.longest_step = text.longest_step.max(span.end - span.start);
                        memory::extend(&mut marks, &[span.start])?;
                    }
                    (first, step, 0)
                }
            };
            let (member, number) = (contig.member, contig.number);
            memory::extend(&mut all, &[Contig { start, len, width, stride, member, number }])?;
        }
        let first = |member| all.partition_point(|it| it.member < member) as u32;
        let firsts = Vec::from_iter((0..=contigs.member_count()).map(first));
        let lengths = Vec::from_iter(contigs.by_len().iter().map(|it| (all[it.0].len, it.1)));
        let rank = |&(place, total): &(usize, u64)| Rank {
            before: total - all[place].len,
            place: place as u64,
        };
        let device = stream.device();
        Ok(Self {
            contigs: stream.to_device(&all)?,
            firsts: stream.to_device(&firsts)?,
            ranks: stream.to_device(&Vec::from_iter(contigs.by_len().iter().map(rank)))?,
            marks: stream.to_device(&marks)?,
            alphabets: stream.to_device(&[Encoding::Bytes, Encoding::Tokens].map(alphabets))?,
            lengths,
            text,
            place: abi::place_rows(device)?,
            draw: abi::draw_rows(device)?,
            join: abi::join_lines(device)?,
            write: abi::write_rows(device)?,
        })
    }

    pub(super) fn tables(&self) -> Index {
        Index {
            contigs: self.contigs.as_slice().ptr(),
            firsts: self.firsts.as_slice().ptr(),
            ranks: self.ranks.as_slice().ptr(),
            marks: self.marks.as_slice().ptr(),
            member_count: self.firsts.len() as u64 - 1,
        }
    }

    /// The contigs that have `length` bases or more, and the windows that start in them.
    pub(super) fn starts(&self, length: u64) -> Result<(u32, u64)> {
        let contigs = long_enough(&self.lengths, |it| it.0, length)?;
        Ok((contigs as u32, self.lengths[contigs - 1].1 - contigs as u64 * (length - 1)))
    }

    pub(super) fn form(&self, encoding: Encoding) -> Result<Form> {
        let (alphabet, padding) = match encoding {
            Encoding::Bytes => (0, 0),
            Encoding::Tokens | Encoding::OneHot => (1, PADDING_TOKEN),
            _ => return Err(Error::invalid(format!("the GPU has no encoding {encoding:?}"))),
        };
        let alphabets = self.alphabets.as_slice().slice(alphabet..alphabet + 1).ptr().cast();
        Ok(Form { alphabets, padding, is_one_hot: (encoding == Encoding::OneHot).into() })
    }
}

fn token(letter: u8) -> u8 {
    let base = b"ACGT".iter().position(|&base| base == letter.to_ascii_uppercase());
    base.map_or(OTHER_TOKEN, |base| base as u8)
}

/// What each byte becomes in a row, on the forward strand and on the other.
fn alphabets(encoding: Encoding) -> [[u16; 256]; 2] {
    [false, true].map(|is_reverse| {
        std::array::from_fn(|letter| {
            let (mut seen, is_other) = ([letter as u8], token(letter as u8) == OTHER_TOKEN);
            if is_reverse {
                reverse_complement(&mut seen);
            }
            let value = match encoding {
                Encoding::Bytes => seen[0],
                // `U` is no base, though its complement is.
                _ if is_other => OTHER_TOKEN,
                _ => token(seen[0]),
            };
            u16::from(value) | if is_other { IS_OTHER as u16 } else { 0 }
        })
    })
}
