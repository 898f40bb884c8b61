//! An open archive, with no regard to the type of its storage.

use std::sync::OnceLock;

use super::framing::{Framing, parse};
use super::pool::Pool;
use crate::dense::read::stream::rest_warning;
use crate::io::read_options::ReadOptionsExt;
use crate::io::storage::AnyStorage;
use crate::{DecodeError, ReadAt, ReadOptions, Result};

/// The part of an archive that does not depend on the type of its storage.
pub(super) struct Shared {
    pub(super) framing: Framing,
    pub(super) options: ReadOptions,
    pub(super) pool: Pool,
    /// Whether a size beyond trust is true, once that is known.
    pub(super) size_verdict: OnceLock<Result<(), DecodeError>>,
}

/// An archive with the type of its storage erased, so that the decoders are compiled once.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) input: &'a AnyStorage<'a>,
    pub(super) shared: &'a Shared,
}

impl Shared {
    pub(super) fn new(
        framing: Framing,
        input: &AnyStorage<'_>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let pool = Pool::new(&framing, input.as_bytes().is_some());
        options.check_scratch(pool.scratch_len, input.file_size())?;
        Ok(Self { framing, options: options.clone(), pool, size_verdict: OnceLock::new() })
    }
}

impl View<'_> {
    pub(super) fn size(self) -> u64 {
        self.shared.framing.size()
    }

    pub(super) fn is_verified(self) -> bool {
        self.shared.framing.is_verified(&self.shared.options)
    }

    pub(super) fn warning(self) -> Option<String> {
        let Shared { framing, options, .. } = self.shared;
        let layout = match framing {
            Framing::Lossless(layout) => layout,
            Framing::Dense(catalog) => return rest_warning(self.input.file_size() - catalog.end()),
        };
        if !options.verify || self.input.damage().is_some() {
            return AnyStorage::second_file_warning(parse(self.input, options, true));
        }
        let stray = self.input.file_size() - layout.header().end();
        (layout.trailer().is_none() && stray > 0).then(|| {
            format!(
                "{stray} bytes follow the archive but are no trailer: \
                 its end may be damaged, and regions are not verified"
            )
        })
    }
}
