//! Hands a block to the decoder of its kind.

use core::ops::Range;

#[cfg(feature = "bases")]
use super::bases::{self, NoSources, Spaces};
use super::container::record::Record;
#[cfg(feature = "field")]
use super::field::block as field;
use super::kind::Kind;
#[cfg(feature = "planes")]
use super::planes;
#[cfg(feature = "reads")]
use super::reads;
use super::{Rule, bytes};
use crate::entropy::leb;
use crate::{Error, Isa, Result};

/// The payload of a block record, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    kind: Kind,
    tables: Option<u64>,
    body: &'a [u8],
}

impl<'a> Block<'a> {
    /// Refuses a record whose kind is unknown.
    pub fn parse(record: &Record<'a>) -> Result<Self> {
        let (id, mut body) = (record.head().id(), record.payload());
        let kind = Kind::from_id(id).ok_or(Error::UnknownKind(id))?;
        let tables = match kind {
            Kind::Bytes | Kind::Bases | Kind::Copies | Kind::Planes => None,
            Kind::Reads | Kind::Field => Some(leb::take(&mut body).ok_or(Rule::C8)?),
        };
        Ok(Self { kind, tables, body })
    }

    crate::macros::getters! {
        /// How it is coded.
        kind: Kind,
        /// The number of the shared record that it needs.
        tables: Option<u64>,
        /// What the kind's own specification describes.
        body: &'a [u8],
    }

    /// Decodes at least `out[wanted]`, where `out` is the whole block.
    ///
    /// `work` has [`work_len`] bytes, and `model` is what [`load_tables`] made of the block's tables.
    /// Both start at a cache line. A `copies` block needs its sources, which only `bases::decode` takes.
    #[cfg_attr(not(feature = "reads"), allow(unused_variables))]
    pub fn decode(
        &self,
        isa: Isa,
        model: &[u8],
        work: &mut [u8],
        out: &mut [u8],
        wanted: Range<usize>,
    ) -> Result<()> {
        match self.kind {
            Kind::Bytes => Ok(bytes::decode(isa, self.body, work, out, wanted)?),
            #[cfg(feature = "bases")]
            Kind::Bases | Kind::Copies => {
                let spaces = Spaces { start: 0, pool: &mut NoSources, founders: &mut NoSources };
                let block = (self.kind, self.body, out.len());
                bases::decode(isa, block, spaces, work, (wanted.start, &mut out[wanted]))
            }
            #[cfg(not(feature = "bases"))]
            Kind::Bases | Kind::Copies => Err(Error::NeedsKind(self.kind.feature())),
            #[cfg(feature = "reads")]
            Kind::Reads => {
                Rule::C6.require(out.len() <= reads::MAX_BLOCK_LEN)?;
                Ok(reads::decode(isa, model, self.body, work, out, wanted)?)
            }
            #[cfg(not(feature = "reads"))]
            Kind::Reads => Err(Error::NeedsKind(self.kind.name())),
            #[cfg(feature = "field")]
            Kind::Field => Ok(field::decode(isa, model, self.body, work, out, wanted)?),
            #[cfg(not(feature = "field"))]
            Kind::Field => Err(Error::NeedsKind(self.kind.name())),
            #[cfg(feature = "planes")]
            Kind::Planes => Ok(planes::decode(isa, self.body, work, out, wanted)?),
            #[cfg(not(feature = "planes"))]
            Kind::Planes => Err(Error::NeedsKind(self.kind.name())),
        }
    }
}

/// Builds in `model` what blocks of `kind` are decoded with, from the payload of a shared record.
#[cfg_attr(not(feature = "reads"), allow(unused_variables))]
pub fn load_tables(isa: Isa, kind: Kind, tables: &[u8], model: &mut [u8]) -> Result<()> {
    match kind {
        Kind::Bytes | Kind::Bases | Kind::Copies | Kind::Planes => Err(Rule::C8.into()),
        #[cfg(feature = "reads")]
        Kind::Reads => {
            Rule::C8.require(tables.len() <= reads::MAX_TABLES_LEN)?;
            Ok(reads::load(isa, tables, model)?)
        }
        #[cfg(not(feature = "reads"))]
        Kind::Reads => Err(Error::NeedsKind(kind.name())),
        #[cfg(feature = "field")]
        Kind::Field => Ok(field::load(tables, model)?),
        #[cfg(not(feature = "field"))]
        Kind::Field => Err(Error::NeedsKind(kind.name())),
    }
}

/// The scratch for one block of `kind`. The stored tables pass through it too.
pub const fn work_len(kind: Kind, block_size: usize) -> usize {
    match kind {
        Kind::Bytes => bytes::work_len(block_size),
        #[cfg(feature = "bases")]
        Kind::Bases | Kind::Copies => bases::work_len(kind),
        #[cfg(not(feature = "bases"))]
        Kind::Bases | Kind::Copies => 0,
        #[cfg(feature = "reads")]
        Kind::Reads => {
            use super::container::record::MAX_FRAME_LEN;
            let most = reads::MAX_BLOCK_LEN;
            let work = reads::work_len(if block_size < most { block_size } else { most });
            let tables = reads::MAX_TABLES_LEN + MAX_FRAME_LEN;
            if work > tables { work } else { tables }
        }
        #[cfg(not(feature = "reads"))]
        Kind::Reads => 0,
        #[cfg(feature = "field")]
        Kind::Field => field::WORK_LEN,
        #[cfg(not(feature = "field"))]
        Kind::Field => 0,
        #[cfg(feature = "planes")]
        Kind::Planes => planes::work_len(block_size),
        #[cfg(not(feature = "planes"))]
        Kind::Planes => 0,
    }
}

/// The scratch for the built tables of `kind`.
pub const fn model_len(kind: Kind) -> usize {
    match kind {
        Kind::Bytes | Kind::Bases | Kind::Copies | Kind::Planes => 0,
        #[cfg(feature = "reads")]
        Kind::Reads => reads::MODEL_LEN,
        #[cfg(not(feature = "reads"))]
        Kind::Reads => 0,
        #[cfg(feature = "field")]
        Kind::Field => field::MODEL_LEN,
        #[cfg(not(feature = "field"))]
        Kind::Field => 0,
    }
}

/// The same in a build without vector kernels.
pub(super) const fn plain_model_len(kind: Kind) -> usize {
    #[cfg(feature = "reads")]
    if matches!(kind, Kind::Reads) {
        return reads::PLAIN_MODEL_LEN;
    }
    model_len(kind)
}
