//! Holds every route through the lossless decoder against the judge, and against each other.

use std::io::Read;
use std::ops::Range;

use apexz::lossless::{Archive, ReadOptions};
use apexz::low_level::{Isa, ReadOptionsExt};
use apexz::{Error, Result};
use apexz_conformance::lossless::Flash;
use apexz_core::Source;
use apexz_core::lossless::{Archive as Core, FastArchive};
use apexz_core::low_level::WithIsa;
use rand::Rng;
use rand::rngs::SmallRng;

use crate::reading::Storage::{self, Disk, Memory};
use crate::reading::{MEMORY_LIMIT, Reading, allow_refusal, assert_same};
use crate::{draw, seal};

/// The original, or the rule that the archive breaks.
pub(crate) type Verdict = Result<Vec<u8>, &'static str>;

/// Larger originals are only read in part.
pub(crate) const MAX_JUDGED: usize = 1 << 18;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

/// The judge's verdict, unless the header claims more than the judge has time for.
pub(crate) fn judge(file: &[u8]) -> Option<Verdict> {
    let is_small = file.len() < 20 || seal::number(file, 12, 8)? <= MAX_JUDGED;
    is_small.then(|| apexz_conformance::lossless::judge(file))
}

/// Checks the readers on `file`, with its trailer and hash if `verify`.
pub(crate) fn check(file: &[u8], verdict: Option<&Verdict>, verify: bool) {
    let mut routes = Routes::new(file, verify);
    let Some(archive) = allow_refusal(routes.open(Memory(file), Isa::best())) else {
        assert!(verify || !matches!(verdict, Some(Ok(_))) || routes.is_over_limit(), "not opened");
        return drop(routes.read(0..0));
    };
    allow_refusal(archive.info());
    let part = draw::range(&mut routes.dice, archive.size(), 1 << 14);
    let parts = routes.read(part.clone());
    let Some(verdict) = verdict else { return agree(&parts) };
    let wholes = routes.read(0..archive.size());

    let is_sound = allow_refusal(archive.verify()).is_some();
    let damage = allow_refusal(archive.damaged_ranges());
    // A trailer stands in for the tables that the judge reads. Where it is false, a route that has
    // a chunk from an earlier page can succeed where another fails.
    if archive.is_verified() && !is_sound {
        return [wholes, parts].iter().for_each(|readings| agree(readings));
    }
    assert!(damage.is_none_or(|ranges| ranges.is_empty() == verdict.is_ok()), "damaged_ranges");
    wholes.iter().for_each(|whole| whole.expect(verdict.as_deref().ok()));
    match verdict {
        Ok(original) => {
            let expected = &original[part.start as usize..part.end as usize];
            parts.iter().for_each(|part| part.expect(Some(expected)));
        }
        Err(rule) if is_sound => panic!("verified, against rule {rule}"),
        Err(_) => agree(&parts),
    }
}

/// Checks that every reader returns `original`, which is what `file` was made of.
pub(crate) fn check_sound(file: &[u8], original: &[u8]) {
    let mut routes = Routes { trusts_frames: true, ..Routes::new(file, true) };
    let part = draw::range(&mut routes.dice, original.len() as u64, 1 << 14);
    for range in [0..original.len() as u64, part] {
        let expected = &original[range.start as usize..range.end as usize];
        routes.read(range).iter().for_each(|reading| reading.expect(Some(expected)));
    }
    let archive = routes.open(Memory(file), Isa::best()).expect("it opens");
    archive.verify().expect("it verifies");
    assert_same("decompress", &archive.decompress().expect("it decodes"), original);
}

/// A region read may end before it sees damage, but those that succeed return the same bytes.
pub(crate) fn agree(readings: &[Reading]) {
    let first = readings.iter().find_map(|reading| reading.result.as_deref().ok());
    readings
        .iter()
        .filter(|reading| reading.result.is_ok())
        .for_each(|reading| reading.expect(first));
}

pub(crate) struct Routes<'a> {
    file: &'a [u8],
    verify: bool,
    /// ruzstd and libzstd differ in the damage that they notice.
    trusts_frames: bool,
    dice: SmallRng,
}

impl<'a> Routes<'a> {
    pub(crate) fn new(file: &'a [u8], verify: bool) -> Self {
        let trusts_frames =
            !file.starts_with(b"ACEPX2") || memchr::memmem::find(file, &ZSTD_MAGIC).is_none();
        Self { file, verify, trusts_frames, dice: draw::dice(file) }
    }

    pub(crate) fn open(&self, input: Storage<'a>, isa: Isa) -> Result<Archive<Storage<'a>>> {
        let options = ReadOptions::new().verify(self.verify).memory_limit(MEMORY_LIMIT);
        Archive::with_options(input, &options.with_isa(isa).threads(3))
    }

    fn is_over_limit(&self) -> bool {
        matches!(self.open(Memory(self.file), Isa::best()), Err(Error::Memory { .. }))
    }

    /// A buffer with other content each time, so that a decoder that leans on it fails.
    fn dirty(&mut self, len: usize) -> Vec<u8> {
        vec![self.dice.random(); len]
    }

    /// Reads `range` by every route whose answer counts. The first is the plain one of `apexz`.
    pub(crate) fn read(&mut self, range: Range<u64>) -> Vec<Reading> {
        let (file, offset, len) = (self.file, range.start, (range.end - range.start) as usize);
        let mut all = vec![
            Reading::new("std, portable", || {
                let mut out = self.dirty(len);
                self.open(Memory(file), Isa::PORTABLE)?.read_at(&mut out, offset).map(|()| out)
            }),
            Reading::new("std, a batch from disk", || self.batch(offset, len)),
        ];
        let mut core: Vec<Reading> = Isa::available()
            .map(|isa| {
                Reading::new(format!("core, {}", isa.name()), || {
                    self.core(file.into(), isa, offset, len)
                })
            })
            .collect();
        core.push(Reading::new("core, from flash", || {
            self.core((&Flash(file)).into(), Isa::best(), offset, len)
        }));
        if self.trusts_frames {
            all.append(&mut core);
        }
        if file.starts_with(b"ACEPX2\0\0\x03\0\0\0") {
            all.push(Reading::new("FastArchive", || self.fast(offset, len)));
        }
        all
    }

    /// In uneven pieces, last first, so that a write past one piece spoils the next.
    fn batch(&mut self, offset: u64, len: usize) -> Result<Vec<u8>> {
        let (mut out, each) = (self.dirty(len), len / self.dice.random_range(1..5) + 1);
        let pieces = out.chunks_mut(each).enumerate().rev();
        let mut ranges: Vec<_> =
            pieces.map(|(i, piece)| (offset + (i * each) as u64, piece)).collect();
        self.open(Disk(self.file), Isa::best())?.read_ranges(&mut ranges)?;
        Ok(out)
    }

    fn core(&mut self, source: Source<'_>, isa: Isa, offset: u64, len: usize) -> Result<Vec<u8>> {
        let archive = if self.verify { Core::open(source) } else { Core::open_unverified(source) }?;
        let scratch_len =
            if self.dice.random() { archive.scratch_len() } else { archive.full_scratch_len() };
        ReadOptions::new().memory_limit(MEMORY_LIMIT).check_memory(scratch_len as u64)?;
        let mut out = self.dirty(len);
        archive.with_isa(isa).read_at(&mut out, offset, &mut self.dirty(scratch_len))?;
        Ok(out)
    }

    fn fast(&mut self, offset: u64, len: usize) -> Result<Vec<u8>> {
        let open = if self.verify { FastArchive::open } else { FastArchive::open_unverified };
        let archive = open(self.file)?;
        let (size, mut out) = (u64::from(archive.block_size()), Vec::new());
        let mut buf = self.dirty(size.min(archive.size()) as usize);
        while out.len() < len {
            let at = offset + out.len() as u64;
            let block = &archive.read_block((at / size) as u32, &mut buf)?[(at % size) as usize..];
            out.extend_from_slice(&block[..block.len().min(len - out.len())]);
        }
        Ok(out)
    }
}

/// Checks the calls that return the whole original: none returns what the hash does not vouch for.
pub(crate) fn check_hash(file: &[u8], verdict: &Verdict) {
    let routes = Routes::new(file, true);
    let Some(archive) = allow_refusal(routes.open(Memory(file), Isa::best())) else { return };
    if archive.is_verified() {
        return;
    }
    let is_vouched =
        |original: &&[u8]| file[28..36] == xxhash_rust::xxh3::xxh3_64(original).to_le_bytes();
    let expected = verdict.as_deref().ok().filter(is_vouched);
    Reading::new("decompress", || archive.decompress()).expect(expected);
    Reading::new("decompress_to", || {
        let mut out = Vec::new();
        archive.decompress_to(&mut out).map(|()| out)
    })
    .expect(expected);
    Reading::new("io::Read", || {
        let mut out = Vec::new();
        let read = archive.reader().read_to_end(&mut out);
        read.map(|_| out).map_err(|error| error.downcast().unwrap_or_else(Error::Read))
    })
    .expect(expected);
}
