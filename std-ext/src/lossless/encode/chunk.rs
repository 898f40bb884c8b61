//! Chooses how to code each chunk.

use apexz_core::lossless::format::chunk::{MODE_PIECE, MODE_ZSTD, PIECE_RANS, PIECE_RAW};
use apexz_core::lossless::format::stream::{Coding, LIT, Shape};

use super::{Settings, rans};
use crate::lossless::Profile;

/// What a chunk became.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lossless) struct Coded {
    pub(in crate::lossless) coding: Coding,
    /// Whether the body holds a zstd frame.
    pub(in crate::lossless) has_zstd: bool,
}

/// Entropy-codes chunks. A chunk's bytes depend on it, its stream and the settings alone.
pub(in crate::lossless) struct ChunkEncoder {
    settings: Settings,
}

impl ChunkEncoder {
    pub(in crate::lossless) fn new(settings: &Settings) -> Self {
        Self { settings: settings.clone() }
    }

    /// Appends the body for `data`, a chunk of stream number `which`.
    pub(in crate::lossless) fn encode(
        &mut self,
        which: usize,
        data: &[u8],
        out: &mut Vec<u8>,
    ) -> Coded {
        let is_part = which == LIT && self.settings.literal_shape == Shape::Parts;
        let (mut frame, mut body) = (Vec::new(), Vec::new());
        if self.settings.profile == Profile::Default {
            frame.reserve(zstd_safe::compress_bound(data.len()));
            zstd_safe::compress(&mut frame, data, 1).expect("there is room for any frame");
        }
        if !data.is_empty() {
            rans::encode(data, &mut body);
        }
        let (coding, tag, body): (_, &[u8], &[u8]) =
            if is_part || !frame.is_empty() && frame.len() < body.len().min(data.len()) * 7 / 8 {
                (Coding::Zstd, &[MODE_ZSTD], &frame)
            } else if body.len() < data.len() {
                (Coding::Rans, &[MODE_PIECE, PIECE_RANS], &body)
            } else {
                (Coding::Raw, &[MODE_PIECE, PIECE_RAW], data)
            };
        let is_tagged = which == LIT && !is_part;
        if is_tagged {
            out.extend_from_slice(tag);
        }
        out.extend_from_slice(body);
        Coded {
            coding: if is_tagged { Coding::Tagged } else { coding },
            has_zstd: coding == Coding::Zstd,
        }
    }
}
