//! Checking all of an archive, also the parts that no read needs.

use std::io;

use apexz_core::lossless::Libzstd;
use apexz_core::low_level::lossless::Layout;
use apexz_core::low_level::lossless::chunk::{decode_whole, whole_scratch_len};
use apexz_core::low_level::lossless::stream::{Chunk, Coding, Stream};

use super::framing::Framing;
use super::view::View;
use crate::dense::read::stream;
use crate::io::read_at::Sequential;
use crate::io::read_options::ReadOptionsExt;
use crate::memory::{extend, room, zeroed};
use crate::{Error, ReadAt, Result, threads};

impl View<'_> {
    pub(super) fn verify(self) -> Result<()> {
        match &self.shared.framing {
            Framing::Lossless(layout) => self.verify_lossless(layout),
            Framing::Dense(catalog) if catalog.is_member() => {
                self.decompress_to(&mut io::sink(), true)
            }
            // A reader of a pipe checks every byte, the indexes too.
            Framing::Dense(_) => {
                let mut input = Sequential::new(self.input, self.input.file_size());
                let options = self.shared.options.clone().verify(true);
                stream::decode(&mut input, &options, self.size(), &mut |_, _, _| Ok(())).map(drop)
            }
        }
    }

    fn verify_lossless(self, layout: &Layout) -> Result<()> {
        self.decompress_to(&mut io::sink(), true)?;
        if let Some(trailer) = layout.trailer() {
            let mut buf = zeroed(layout.page_buffer_len().next_multiple_of(1 << 16))?;
            self.input.with_source(|source| {
                trailer.verify(source, &mut buf)?;
                layout.check_copies(source, self.shared.options.old_chunk_len, &mut buf)
            })?;
        }
        layout.streams().iter().try_for_each(|stream| self.check_chunks(stream))
    }

    /// Decodes each chunk whole. Reads pass over a chunk that no block uses, and may stop early in
    /// the others.
    fn check_chunks(self, stream: &Stream) -> Result<()> {
        let (mut chunks, mut listed) = (Vec::<Chunk>::new(), Ok(()));
        self.input.with_source(|source| {
            stream.for_each_chunk(source, &mut [0; 4096], |chunk| {
                if chunk.coding != Coding::Raw && listed.is_ok() {
                    listed = extend(&mut chunks, &[chunk]);
                }
                Ok(())
            })
        })?;
        listed?;
        let options = &self.shared.options;
        let state = <(Libzstd, [Vec<u8>; 3])>::default;
        threads::for_each(
            self.threads(stream.len() >> 20),
            chunks.into_iter(),
            state,
            |state, chunk| {
                let (zstd, [body, scratch, out]) = state;
                options.check_scratch(chunk.len.max(chunk.stored), self.input.file_size())?;
                let body = room(body, chunk.stored as usize)?;
                self.input.read_exact_at(body, chunk.offset).map_err(Error::Read)?;
                let scratch = room(scratch, whole_scratch_len(chunk.len) as usize)?;
                let out = room(out, chunk.len as usize)?;
                Ok(decode_whole(options.isa, zstd, chunk.coding, body, scratch, out)?)
            },
        )
    }
}
