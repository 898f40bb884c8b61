//! Decodes the pieces of a segment.

use super::segment::Piece;
use crate::Isa;
use crate::entropy::rans::{Decoder, Error, TABLE_LEN};

/// A piece, and the place for as many of its first bytes as are wanted.
pub(super) type Job<'a> = (Piece<'a>, &'a mut [u8]);

pub(super) struct PieceDecoder<'a> {
    pub(super) isa: Isa,
    /// One or two.
    pub(super) tables: &'a mut [[u8; TABLE_LEN]],
}

impl PieceDecoder<'_> {
    pub(super) fn one(&mut self, (piece, out): Job<'_>) -> Result<(), Error> {
        match piece {
            Piece::Raw(bytes) => out.copy_from_slice(&bytes[..out.len()]),
            Piece::Fill { byte, .. } => out.fill(byte),
            Piece::Rans { body, len } => {
                finish(Decoder::new(self.isa, body, len, &mut self.tables[0])?, out)?;
            }
        }
        Ok(())
    }

    /// Two rANS bodies of about one length take little longer than one.
    pub(super) fn two(&mut self, a: Job<'_>, b: Job<'_>) -> Result<(), Error> {
        let (
            Piece::Rans { body: body_a, len: len_a },
            Piece::Rans { body: body_b, len: len_b },
            [table_a, table_b],
        ) = (a.0, b.0, &mut *self.tables)
        else {
            return self.one(a).and_then(|()| self.one(b));
        };
        let mut first = Decoder::new(self.isa, body_a, len_a, table_a)?;
        let mut second = Decoder::new(self.isa, body_b, len_b, table_b)?;
        let done = Decoder::read_pair([&mut first, &mut second], [a.1, b.1]);
        finish(first, &mut a.1[done..])?;
        finish(second, &mut b.1[done..])
    }
}

/// Fills `out`, and checks the end of the body if that is reached.
fn finish(mut decoder: Decoder<'_>, out: &mut [u8]) -> Result<(), Error> {
    decoder.read(out)?;
    if decoder.left() == 0 { decoder.finish() } else { Ok(()) }
}
