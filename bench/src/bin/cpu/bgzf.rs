//! BGZF over libdeflate, with bgzip's block size and default level.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::Result;
use libdeflater::{CompressionLvl, Compressor, Decompressor};

const BLOCK_LEN: usize = 0xFF00;
/// htslib maps its default, zlib's 6, to this level of libdeflate.
const LEVEL: i32 = 7;
/// A gzip header whose extra field, `BC`, goes on with the member's size less one.
const HEAD: [u8; 16] = [0x1F, 0x8B, 8, 4, 0, 0, 0, 0, 0, 0xFF, 6, 0, b'B', b'C', 2, 0];

pub fn compress(data: &[u8]) -> Result<Vec<u8>> {
    let mut compressor = Compressor::new(CompressionLvl::new(LEVEL).expect("a valid level"));
    let (mut out, mut body) = (Vec::new(), vec![0; 1 << 16]);
    for block in data.chunks(BLOCK_LEN) {
        let len = compressor.deflate_compress(block, &mut body)?;
        out.extend(HEAD);
        out.extend(u16::try_from(HEAD.len() + 2 + len + 8 - 1)?.to_le_bytes());
        out.extend(&body[..len]);
        out.extend(libdeflater::crc32(block).to_le_bytes());
        out.extend((block.len() as u32).to_le_bytes());
    }
    Ok(out)
}

fn members(mut packed: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let size = u16::from_le_bytes(*packed.get(HEAD.len()..)?.first_chunk()?);
        packed.split_off(..usize::from(size) + 1)
    })
}

pub fn decompress(packed: &[u8], out: &mut [u8]) -> Result<usize> {
    let mut decompressor = Decompressor::new();
    let blocks = members(packed).zip(out.chunks_mut(BLOCK_LEN));
    blocks.map(|(member, block)| Ok(decompressor.gzip_decompress(member, block)?)).sum()
}

/// Region reads with the offsets of a `.gzi` in memory, and one read of the file for each block.
pub struct Reader {
    file: File,
    offsets: Vec<u64>,
    decompressor: Decompressor,
    member: Vec<u8>,
    block: Vec<u8>,
}

impl Reader {
    /// `packed` is the content of `file`.
    pub fn new(file: File, packed: &[u8]) -> Self {
        let mut offsets = vec![0];
        members(packed)
            .for_each(|member| offsets.push(offsets[offsets.len() - 1] + member.len() as u64));
        let (member, block) = (vec![0; 1 << 16], vec![0; BLOCK_LEN]);
        Self { file, offsets, decompressor: Decompressor::new(), member, block }
    }

    /// The bytes of the `.gzi` file.
    pub fn index_len(&self) -> usize {
        16 * self.offsets.len() - 24
    }

    pub fn read_at(&mut self, mut out: &mut [u8], mut offset: usize) -> Result<()> {
        while !out.is_empty() {
            let (number, skip) = (offset / BLOCK_LEN, offset % BLOCK_LEN);
            let member =
                &mut self.member[..(self.offsets[number + 1] - self.offsets[number]) as usize];
            self.file.read_exact_at(member, self.offsets[number])?;
            let len = self.decompressor.gzip_decompress(member, &mut self.block)?;
            let (part, rest) = out.split_at_mut(out.len().min(len - skip));
            part.copy_from_slice(&self.block[skip..][..part.len()]);
            (offset, out) = (offset + part.len(), rest);
        }
        Ok(())
    }
}
