//! Every codec behind one face.

use std::io::Write;
use std::str::FromStr;

use anyhow::{Context, Error, Result, anyhow, ensure};
use apexz::lossless::{self, Archive, Options, ReadOptions};

use crate::bgzf;

/// The frame size of seekable zstd.
const FRAME_LEN: u32 = 16 << 10;

/// A codec with its settings, and the text that named it.
#[derive(Clone)]
pub struct Spec {
    pub name: String,
    pub codec: Codec,
}

#[derive(Clone)]
pub enum Codec {
    Memcpy,
    Lz4,
    Zstd(i32),
    Zxc(zxc::Level),
    Bgzf,
    SeekableZstd,
    Apexz { options: Options, verify: bool },
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let codec = match *name.split(':').collect::<Vec<_>>() {
            ["memcpy"] => Codec::Memcpy,
            ["lz4"] => Codec::Lz4,
            ["bgzf"] => Codec::Bgzf,
            ["seekable-zstd"] => Codec::SeekableZstd,
            ["zstd", level] => Codec::Zstd(level.parse()?),
            ["zxc", level] => {
                let level = zxc::Level::all().get(level.parse::<usize>()?.wrapping_sub(1));
                Codec::Zxc(*level.context("no such zxc level")?)
            }
            _ => Codec::Apexz {
                options: apexz_bench::options(name)?,
                verify: !name.contains(":bare"),
            },
        };
        Ok(Self { name: name.to_owned(), codec })
    }
}

impl Codec {
    /// Compresses `data` into memory that each codec has to allocate for itself.
    pub fn compress(&self, data: &[u8]) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Memcpy => data.to_vec(),
            Self::Lz4 => lz4::block::compress(data, None, false)?,
            Self::Zstd(level) => {
                let mut out = Vec::with_capacity(zstd_safe::compress_bound(data.len()));
                zstd_safe::compress(&mut out, data, *level).map_err(zstd_error)?;
                out
            }
            Self::Zxc(level) => zxc::compress(data, *level, Some(false))?,
            Self::Bgzf => bgzf::compress(data)?,
            Self::SeekableZstd => {
                let mut out = Vec::new();
                let frames = zeekstd::FrameSizePolicy::Uncompressed(FRAME_LEN);
                let options =
                    zeekstd::EncodeOptions::new().compression_level(3).frame_size_policy(frames);
                let mut encoder = options.into_encoder(&mut out)?;
                encoder.write_all(data)?;
                encoder.finish()?;
                out
            }
            Self::Apexz { options, .. } => lossless::compress(data, &options.clone().threads(1))?,
        })
    }

    /// Fills `out`, which is as long as the original.
    pub fn decompress(&self, packed: &[u8], out: &mut [u8]) -> Result<()> {
        let len = match self {
            Self::Memcpy => {
                out.copy_from_slice(packed);
                packed.len()
            }
            Self::Lz4 => {
                lz4::block::decompress_to_buffer(packed, Some(out.len().try_into()?), out)?
            }
            Self::Zstd(_) | Self::SeekableZstd => {
                zstd_safe::decompress(out, packed).map_err(zstd_error)?
            }
            Self::Zxc(_) => {
                zxc::decompress_to(packed, out, &zxc::DecompressOptions::skip_checksum())?
            }
            Self::Bgzf => bgzf::decompress(packed, out)?,
            Self::Apexz { verify, .. } => {
                let options = ReadOptions::new().threads(1).verify(*verify);
                return Ok(Archive::with_options(packed, &options)?.decompress_into(out)?);
            }
        };
        ensure!(len == out.len(), "decoded {len} bytes of {}", out.len());
        Ok(())
    }
}

pub fn zstd_error(code: usize) -> Error {
    anyhow!("zstd: {}", zstd_safe::get_error_name(code))
}
