//! Writes zstd frames, through libzstd.

use std::io::Cursor;

use zstd_safe::zstd_sys::ZSTD_EndDirective;
use zstd_safe::{CCtx, CParameter, InBuffer, OutBuffer, ResetDirective};

use crate::lz::sample;
use crate::{Error, Result, memory};

/// A line of bases this long repays the two Huffman tables that a block of its own takes.
const LEAST_BASES: usize = 256;

/// The context is made on first use, so the open profile never has one.
#[derive(Default)]
pub(super) struct Frames(Option<CCtx<'static>>);

impl Frames {
    /// Appends one frame, and returns its size.
    pub(super) fn append(&mut self, data: &[u8], level: i32, out: &mut Vec<u8>) -> Result<usize> {
        let written = self.context()?.compress(&mut end_of(out, data.len())?, data, level);
        written.map_err(|_| lacks_memory(data.len()))
    }

    /// Appends one frame of FASTQ in which each long line of bases is a block, and returns its size.
    ///
    /// Bases and qualities then have separate Huffman tables, which saves a bit on every byte.
    pub(super) fn append_reads(&mut self, data: &[u8], out: &mut Vec<u8>) -> Result<usize> {
        let context = self.context()?;
        context.reset(ResetDirective::SessionAndParameters).expect("a reset cannot fail");
        // Matches among bases cost more than they save, and a tiny table finds hardly any.
        for parameter in
            [CParameter::CompressionLevel(1), CParameter::HashLog(6), CParameter::MinMatch(7)]
        {
            context.set_parameter(parameter).expect("the value is in range");
        }
        context.set_pledged_src_size(Some(data.len() as u64)).expect("no frame is under way");

        let mut end = end_of(out, data.len() + data.len() / 16)?;
        let mut output = OutBuffer::around(&mut end);
        let mut write = |bytes: &[u8], directive| {
            let mut input = InBuffer::around(bytes);
            let unwritten = context.compress_stream2(&mut output, &mut input, directive);
            if unwritten == Ok(0) { Ok(()) } else { Err(lacks_memory(data.len())) }
        };
        let (mut written, mut line_start) = (0, 0);
        for line_end in memchr::memchr2_iter(b'\n', b'\r', data).chain([data.len()]) {
            let line = &data[line_start..line_end];
            if line.len() >= LEAST_BASES && sample::is_dna(line) {
                write(&data[written..line_start], ZSTD_EndDirective::ZSTD_e_flush)?;
                write(line, ZSTD_EndDirective::ZSTD_e_flush)?;
                written = line_end;
            }
            line_start = line_end + 1;
        }
        write(&data[written..], ZSTD_EndDirective::ZSTD_e_end)?;
        Ok(output.pos())
    }

    fn context(&mut self) -> Result<&mut CCtx<'static>> {
        self.0 = self.0.take().or_else(CCtx::try_create);
        self.0.as_mut().ok_or(lacks_memory(0))
    }
}

/// The output has room for any frame, so libzstd fails only if it cannot allocate its tables.
fn lacks_memory(len: usize) -> Error {
    memory::refused(zstd_safe::compress_bound(len) as u64)
}

/// The end of `out`, with room for a frame of `len` bytes.
fn end_of(out: &mut Vec<u8>, len: usize) -> Result<Cursor<&mut Vec<u8>>> {
    memory::reserve(out, zstd_safe::compress_bound(len))?;
    let start = out.len() as u64;
    let mut end = Cursor::new(out);
    end.set_position(start);
    Ok(end)
}
