//! Drives a compression: tries the planned attempts, piece by piece, and assembles the file.

use std::fs::File;
use std::io::Write;

use apexz_core::low_level::float::{
    ENTRY_LEN, HeaderExt, INDEX_ENTRY_LEN, SLOT_TILES, TILE, Version,
};

use super::element::with_element;
use super::encode::piece::{Outcome, Piece};
use super::plan::{Attempt, Plan};
use super::store::{Spool, Store};
use super::view::JOB;
use super::{Element, ElementType, Header, Input, Options, Promise, SuspectedFill, encode};
use crate::io::spill::Spill;
use crate::{Error, Isa, Result, memory, threads};

/// The bytes of an index, or of a file bound for a stream, that wait in memory rather than on disk.
const IN_MEMORY: usize = 32 << 20;

/// What a compression wrote.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The header, or what it would say if the stream is bare.
    pub header: Header,
    /// What is guaranteed, in strict mode.
    pub promise: Option<Promise>,
    /// The bytes written.
    pub len: u64,
    /// A value that has probably made a relative bound far too wide. Warn your users of it.
    pub suspected_fill: Option<SuspectedFill>,
}

/// Compresses an array into a new vector.
pub fn compress<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Vec<u8>> {
    Ok(compress_with_summary(input, options)?.0)
}

/// Like [`compress`], and also says what was written.
pub fn compress_with_summary<'a>(
    input: impl Into<Input<'a>>,
    options: &Options,
) -> Result<(Vec<u8>, Summary)> {
    let mut file = Vec::new();
    let summary = on_cpu(input.into(), options, &mut file)?;
    Ok((file, summary))
}

/// Compresses an array into the front of `out`, for which [`max_compressed_len`] is always enough.
pub fn compress_into<'a>(
    input: impl Into<Input<'a>>,
    options: &Options,
    mut out: &mut [u8],
) -> Result<Summary> {
    on_cpu(input.into(), options, &mut out)
}

/// Replaces the content of a regular file, not opened for appending, with the compressed array.
pub fn compress_to_file<'a>(
    input: impl Into<Input<'a>>,
    options: &Options,
    mut file: &File,
) -> Result<Summary> {
    on_cpu(input.into(), options, &mut file)
}

/// Compresses an array to a stream. Nothing is written until all is known, so a large result waits
/// in a temporary file.
pub fn compress_to_writer<'a>(
    input: impl Into<Input<'a>>,
    options: &Options,
    mut out: impl Write,
) -> Result<Summary> {
    write_through(&mut out, |store| on_cpu(input.into(), options, store))
}

/// Not generic, so that the kernels are compiled here and not in every caller.
fn on_cpu(input: Input<'_>, options: &Options, store: &mut dyn Store) -> Result<Summary> {
    compress_with(&Cpu { isa: options.isa, threads: options.threads }, input, options, store)
}

/// The most bytes that `count` values can take, whatever they are and whatever the options.
pub fn max_compressed_len(element: ElementType, count: u64) -> u64 {
    const FRAME: u64 =
        Header::MAX_LEN as u64 + apexz_core::low_level::trailer::envelope_len(2) + 16;
    let tiles = count.div_ceil(TILE as u64);
    let tile_len = ENTRY_LEN + (TILE * element.size()).max(4 * TILE + element.size());
    let index_len = tiles.div_ceil(SLOT_TILES as u64) * INDEX_ENTRY_LEN as u64;
    tiles.saturating_mul(tile_len as u64).saturating_add(index_len + FRAME)
}

/// Lets `assemble` fill a temporary store, then copies that to `out`.
pub fn write_through<T, E: From<Error>>(
    out: &mut dyn Write,
    assemble: impl FnOnce(&mut dyn Store) -> Result<T, E>,
) -> Result<T, E> {
    let mut spool = Spool::new(IN_MEMORY);
    let result = assemble(&mut spool)?;
    spool.write_to(out)?;
    Ok(result)
}

/// Something that codes tiles.
pub trait Engine: Sync {
    /// Why it fails.
    type Error: From<Error> + Send;

    /// The values to give it at a time, a multiple of 32,768.
    fn piece_len(&self) -> usize;

    /// The calls that may run at once, or 0 for one per core.
    fn threads(&self) -> usize;

    /// Codes `values`, which start where `first_group` does, into `piece`.
    fn encode<F: Element>(
        &self,
        attempt: &Attempt,
        first_group: u64,
        values: &[F],
        piece: &mut Piece,
    ) -> Result<Outcome, Self::Error>;
}

struct Cpu {
    isa: Isa,
    threads: usize,
}

impl Engine for Cpu {
    type Error = Error;

    fn piece_len(&self) -> usize {
        JOB
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn encode<F: Element>(
        &self,
        attempt: &Attempt,
        first_group: u64,
        values: &[F],
        piece: &mut Piece,
    ) -> Result<Outcome> {
        encode::encode(self.isa, attempt, first_group, values, piece)
    }
}

/// Compresses with any engine into any store.
pub fn compress_with<E: Engine>(
    engine: &E,
    input: Input<'_>,
    options: &Options,
    store: &mut dyn Store,
) -> Result<Summary, E::Error> {
    memory::require_headroom(0)?;
    let (plan, suspected_fill) = Plan::of(&input, options)?;
    let mut outcome = Outcome::Missed;
    for attempt in &plan.attempts {
        let mut header = attempt.header;
        if outcome == Outcome::Special && header.version() == Version::One {
            continue;
        }
        let mut payload = Payload::new(store, attempt, plan.header_len(&header));
        outcome = with_element!(header.element, F => payload.write::<F, E>(engine, &input)?);
        if outcome != Outcome::Coded {
            continue;
        }

        input.check_unchanged()?;
        header.payload_len = header.table_len() + payload.records_len;
        header.big_endian = input.is_big_endian() && plan.promise.is_some();
        let index = payload.index;
        let len = plan.write_trailer(store, &header, index)?;
        store.write_at(0, &header.write(&mut [0; _])[..plan.header_len(&header) as usize])?;
        store.cut(len)?;
        return Ok(Summary { header, promise: plan.promise, len, suspected_fill });
    }
    Err(Plan::too_large().into())
}

/// The payload of one attempt, as it grows.
struct Payload<'a> {
    store: &'a mut dyn Store,
    attempt: &'a Attempt,
    /// Where the next entry goes.
    table_at: u64,
    /// Where the first record goes.
    records_at: u64,
    records_len: u64,
    index: Spill,
}

/// Why an attempt ends before its last piece.
enum Stop<E> {
    Outcome(Outcome),
    Error(E),
}

impl<E: From<Error>> From<Error> for Stop<E> {
    fn from(error: Error) -> Self {
        Self::Error(error.into())
    }
}

#[derive(Default)]
struct PieceState {
    start: u64,
    piece: Piece,
    outcome: Outcome,
}

impl<'a> Payload<'a> {
    fn new(store: &'a mut dyn Store, attempt: &'a Attempt, table_at: u64) -> Self {
        let records_at = table_at + attempt.header.table_len();
        Self { store, attempt, table_at, records_at, records_len: 0, index: Spill::new(IN_MEMORY) }
    }

    fn write<F: Element, E: Engine>(
        &mut self,
        engine: &E,
        input: &Input<'_>,
    ) -> Result<Outcome, E::Error> {
        let (attempt, piece_len) = (self.attempt, engine.piece_len());
        let pieces = input.shape().len().div_ceil(piece_len as u64);
        let mut starts = (0..pieces).map(|piece| piece * piece_len as u64);
        let result = threads::pipeline(
            threads::count(engine.threads(), pieces),
            <(PieceState, Vec<F>)>::default,
            |(job, _)| Ok(starts.next().map(|start| job.start = start).is_some()),
            |(job, buf)| {
                let values = input.fetch(job.start, piece_len, buf)?;
                let first_group = job.start / attempt.header.values_per_group();
                job.outcome = engine
                    .encode(attempt, first_group, values, &mut job.piece)
                    .map_err(Stop::Error)?;
                Ok(())
            },
            |(job, _)| self.append(job),
        );
        match result {
            Ok(()) => Ok(Outcome::Coded),
            Err(Stop::Outcome(outcome)) => Ok(outcome),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    fn append<E: From<Error>>(
        &mut self,
        PieceState { piece, outcome, .. }: &PieceState,
    ) -> Result<(), Stop<E>> {
        let records_end = self.records_len + piece.records_len as u64;
        if *outcome != Outcome::Coded {
            return Err(Stop::Outcome(*outcome));
        } else if self.attempt.header.table_len() + records_end > self.attempt.max_payload_len() {
            return Err(Stop::Outcome(Outcome::Missed));
        }
        self.store.write_at(self.table_at, &piece.table)?;
        let records = &piece.records[..piece.records_len];
        self.store.write_at(self.records_at + self.records_len, records)?;
        for &(start, checksum) in &piece.index {
            let entry = [self.records_len + start, checksum].map(u64::to_le_bytes);
            self.index.push(entry.as_flattened())?;
        }
        self.table_at += piece.table.len() as u64;
        self.records_len = records_end;
        Ok(())
    }
}
