//! An open archive, with no regard to the type of its storage.

use std::sync::OnceLock;

use apexz_core::Source;
use apexz_core::low_level::lossless::{Layout, OpenOptions};

use super::pool::Pool;
use crate::io::read_options::ReadOptionsExt;
use crate::io::storage::AnyStorage;
use crate::{DecodeError, Error, ReadAt, ReadOptions, Result};

/// The part of an archive that does not depend on the type of its storage.
pub(super) struct Shared {
    pub(super) layout: Layout,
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
    pub(super) fn open(input: &mut AnyStorage<'_>, options: &ReadOptions) -> Result<Self> {
        let layout =
            input.open(options, |input, use_trailer| parse(input, options, use_trailer))?;
        let pool = Pool::new(&layout, input.as_bytes().is_some());
        options.check_scratch(pool.scratch_len, input.file_size())?;
        let options = options.clone();
        Ok(Self { layout, options, pool, size_verdict: OnceLock::new() })
    }
}

fn parse(input: &AnyStorage<'_>, options: &ReadOptions, use_trailer: bool) -> Result<Layout> {
    let open = OpenOptions { use_trailer, old_chunk_len: options.old_chunk_len };
    input.with_source(|source| Layout::open(source, open, &mut [0; 1 << 14]))
}

impl View<'_> {
    pub(super) fn with_source<T, E: Into<Error>>(
        self,
        run: impl FnOnce(Source<'_>) -> Result<T, E>,
    ) -> Result<T> {
        self.input.with_source(run)
    }

    pub(super) fn warning(self) -> Option<String> {
        let Shared { layout, options, .. } = self.shared;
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
