//! A whole decoder of ACEPX2, the format of `.aet` archives, in one file.
//!
//! It is safe, needs neither `std` nor an allocator, and is written to be read. After the calls
//! that it offers, it follows `spec/acepx2.md` of apexz section by section. Every check names the
//! rule of that page which it enforces, and that name is the error.
//!
//! ```
//! use apexz_minimal::Archive;
//!
//! # let file: &[u8] = include_bytes!("../tests/fox.aet");
//! let archive = Archive::open(file, None)?;
//! let mut scratch = vec![0; archive.scratch_len() as usize];
//!
//! let mut word = [0; 5];
//! archive.read_at(&mut word, 4, &mut scratch)?;
//! assert_eq!(&word, b"quick");
//!
//! let mut all = vec![0; archive.size() as usize];
//! archive.decompress(&mut all, &mut scratch)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! **Regions are not verified.** The format's only check of content is a hash of the whole
//! original, so damage that breaks no rule gives a region wrong bytes without an error. apexz
//! appends a trailer with a checksum for each block, which this decoder ignores. `apexz-core`
//! checks those, and is faster.
//!
//! | feature | adds |
//! |---|---|
//! | `hash` | [`Archive::decompress`] checks the header's hash. Without it, nothing is verified |
//! | `zstd` | `ruzstd`, a [`Zstd`] for the default profile. It needs an allocator |

#![no_std]

/// The rule that the archive breaks, such as `"H3"`, or a sentence if the call is at fault.
pub type Error = &'static str;

/// A zstd decoder. It decodes the frame at the start of its input, and returns how many bytes it
/// read and wrote. It returns `None` if the frame is invalid or does not fit in the output.
pub type Zstd = fn(&[u8], &mut [u8]) -> Option<(usize, usize)>;

type Result<T = ()> = core::result::Result<T, Error>;

/// The numbers of some consecutive chunks of a stream.
type Span = core::ops::Range<u64>;

/// An open archive.
pub struct Archive<'a> {
    file: &'a [u8],
    block_size: u64,
    /// `lit`, `off`, `len` and `cmd`. In version 3 they are empty.
    streams: [Stream<'a>; 4],
    zstd: Option<Zstd>,
}

impl<'a> Archive<'a> {
    /// The length of the original.
    pub fn size(&self) -> u64 {
        int(self.file, 12, 8)
    }

    /// The scratch that is enough for any read: a block, and the few chunks that one block needs.
    ///
    /// The archive decides this number and [`size`](Self::size). If it may be hostile, compare both
    /// with a limit before allocating.
    pub fn scratch_len(&self) -> u64 {
        self.block_size.min(self.size()) + self.streams.iter().map(|s| s.room).sum::<u64>()
    }

    /// Fills `out`, which is as long as the original. With the `hash` feature it is verified.
    pub fn decompress(&self, out: &mut [u8], scratch: &mut [u8]) -> Result {
        require(out.len() as u64 == self.size(), "the output is not as long as the original")?;
        self.read_at(out, 0, scratch)?;
        #[cfg(feature = "hash")]
        require(xxhash_rust::xxh3::xxh3_64(out) == int(self.file, 28, 8), "X1")?;
        Ok(())
    }

    /// Fills `out` with the original's bytes from `offset` on. They are **not verified**.
    pub fn read_at(&self, out: &mut [u8], offset: u64, scratch: &mut [u8]) -> Result {
        self.read_ranges(&mut [(offset, out)], scratch)
    }

    /// Does [`read_at`](Self::read_at) for each offset and buffer in turn, up to the first error.
    ///
    /// What one region decodes is kept for the next, so a batch is fastest when sorted by offset.
    pub fn read_ranges(&self, ranges: &mut [(u64, &mut [u8])], scratch: &mut [u8]) -> Result {
        require(scratch.len() as u64 >= self.scratch_len(), "the scratch is too short")?;
        let (buffer, scratch) = scratch.split_at_mut(self.block_size.min(self.size()) as usize);
        let (mut held_block, mut held_chunks) = (None, [0..0, 0..0, 0..0, 0..0]);
        for (offset, out) in ranges {
            let end = offset.saturating_add(out.len() as u64);
            require(end <= self.size(), "the region passes the end of the original")?;
            // No block depends on another, which is what makes a region cheap.
            for number in *offset / self.block_size..end.div_ceil(self.block_size) {
                let start = number * self.block_size;
                let block = &mut buffer[..self.block_size.min(self.size() - start) as usize];
                if held_block.replace(number) != Some(number) {
                    self.block(number, block, scratch, &mut held_chunks)?;
                }
                let wanted = &block[offset.saturating_sub(start) as usize..];
                let unfilled = &mut out[start.saturating_sub(*offset) as usize..];
                unfilled.iter_mut().zip(wanted).for_each(|(to, from)| *to = *from);
            }
        }
        Ok(())
    }

    // 1. The header

    /// Checks the header and the tables of chunks. Only the default profile needs a `zstd`.
    pub fn open(file: &'a [u8], zstd: Option<Zstd>) -> Result<Self> {
        require(file.len() >= 68 && file.starts_with(b"ACEPX2\0\0"), "H1")?;
        let (size, block_size, blocks) = (int(file, 12, 8), int(file, 20, 4), int(file, 24, 4));
        let is_fast = int(file, 8, 4) == 3;
        require(is_fast || int(file, 8, 4) == 2, "H2")?;
        require(block_size != 0, "H3")?;
        require(blocks == size.div_ceil(block_size), "H4")?;
        require(is_fast || blocks != 0 || file[36..68] == [0; 32], "H5")?;
        require(is_fast || block_size <= 64 << 20, "H7")?;
        require(!is_fast || int(file, 36, 4) == 1 && (4..=32).contains(&int(file, 40, 4)), "F1")?;
        require(!is_fast || file[52..68] == [0; 16] && size != 0 && block_size <= 1 << 20, "F1")?;

        // Version 3 goes on with the offsets of its blocks, and the payload that holds them.
        // Version 2 goes on with a table of 64 bytes for each block, and four stored streams.
        let mut rest = Reader(&file[68..], if is_fast { "F2" } else { "H6" });
        let table = rest.take(if is_fast { 8 * (blocks + 1) } else { 64 * blocks })?;
        let payload = rest.take(if is_fast { int(file, 44, 8) } else { 0 })?.len() as u64;
        let word = |i: u64| int(table, 8 * i, 8);
        require(!is_fast || word(0) == 0 && word(blocks) == payload, "F2")?;
        require(!is_fast || (0..blocks).all(|b| word(b + 1).saturating_sub(word(b)) >= 76), "F2")?;
        let stored_len = |i: u64| if is_fast { 0 } else { int(file, 36 + 8 * i, 8) };
        let longest = |i: u64| table.chunks_exact(64).map(|entry| int(entry, 32 + 8 * i, 8)).max();
        let mut open = |i| open_stream(rest.take(stored_len(i))?, i == 0, size, longest(i));
        Ok(Self { file, block_size, streams: [open(0)?, open(1)?, open(2)?, open(3)?], zstd })
    }

    // 2.1 The block table

    /// Decodes a block. Each stream has a part of `room`, and `held` says which chunks are in it.
    fn block(&self, number: u64, out: &mut [u8], mut room: &mut [u8], held: &mut [Span]) -> Result {
        if self.file[8] == 3 {
            // `open` has checked all the offsets of version 3.
            let payload = &self.file[68 + 8 * (int(self.file, 24, 4) as usize + 1)..];
            let [start, end] = [number, number + 1].map(|block| int(self.file, 68 + 8 * block, 8));
            return run_tokens(&payload[start as usize..end as usize], int(self.file, 40, 4), out);
        }
        // A block has a slice of each decoded stream: its literals, distances, long lengths and
        // commands. Its entry in the table has their four starts, and then their four lengths.
        let mut slices = ["M1", "M5", "M5", "M4"].map(|rule| Reader(&[], rule));
        for (i, stream) in self.streams.iter().enumerate() {
            let entry = |b| [0, 32].map(|at| int(self.file, 68 + 64 * b + 8 * i as u64 + at, 8));
            let [start, len] = entry(number);
            let [last_start, last_len] = if number == 0 { [0, 0] } else { entry(number - 1) };
            require(last_start.checked_add(last_len) == Some(start), "B1")?;
            require(start.saturating_add(len) <= stream.len, "B2")?;
            require(i == 0 || len <= 4 * self.block_size + 4096, "B3")?;

            // Neighbouring blocks share chunks, so the slice is often decoded already.
            let (window, rest) = room.split_at_mut(stream.room as usize);
            let chunks = start / stream.chunk_len..(start + len).div_ceil(stream.chunk_len);
            if len > 0 && (chunks.start < held[i].start || chunks.end > held[i].end) {
                held[i] = read_chunks(stream, chunks, window, self.zstd)?;
            }
            let at = if len > 0 { (start - held[i].start * stream.chunk_len) as usize } else { 0 };
            (slices[i].0, room) = (&window[at..at + len as usize], rest);
        }
        run_commands(slices, out)
    }
}

// 2.2 Commands

/// Runs a block's commands until `out` is full. What is then left in its slices is ignored.
fn run_commands([mut lit, mut off, mut len, mut cmd]: [Reader; 4], out: &mut [u8]) -> Result {
    // The four latest distances can be named in two bits, the latest first.
    let (mut at, mut remembered) = (0, [1, 2, 4, 8]);
    while at < out.len() {
        match cmd.int(1)? {
            c @ 0x00..=0x7F => at = copy_literals(out, at, lit.take(c + 1)?, "M3")?,
            // A match at a remembered distance, which moves to the front.
            c @ 0x80..=0xBF => {
                remembered[..=(c >> 4 & 3) as usize].rotate_right(1);
                let extra = if c & 15 == 15 { 15 + len.leb(5)? } else { c & 15 };
                at = copy_match(out, at, remembered[0], 6 + extra, ["M2", "M3"])?;
            }
            // A match at a new distance, which pushes out the oldest.
            c @ 0xC0..=0xFE => {
                remembered = [off.leb(5)?, remembered[0], remembered[1], remembered[2]];
                let extra = if c == 0xFE { len.leb(5)? } else { c - 0xC0 };
                at = copy_match(out, at, remembered[0], 6 + extra, ["M2", "M3"])?;
            }
            _ => remembered = [1, 2, 4, 8],
        }
    }
    Ok(())
}

/// Writes `literals` at `at`, and returns where they end. Passing the end of `out` breaks `rule`.
fn copy_literals(out: &mut [u8], at: usize, literals: &[u8], rule: Error) -> Result<usize> {
    out[at..].get_mut(..literals.len()).ok_or(rule)?.copy_from_slice(literals);
    Ok(at + literals.len())
}

/// The same for `len` bytes that start `back` bytes before `at`, with a rule for `back` and `len`.
fn copy_match(out: &mut [u8], at: usize, back: u64, len: u64, rules: [Error; 2]) -> Result<usize> {
    require(back != 0 && back <= at as u64, rules[0])?;
    require(len <= (out.len() - at) as u64, rules[1])?;
    // Byte by byte, so that a match longer than its distance repeats what it has just written.
    (at..at + len as usize).for_each(|i| out[i] = out[i - back as usize]);
    Ok(at + len as usize)
}

// 2.3 and 2.4 The stored streams

/// A stream is cut into chunks of one length, without regard to blocks, and each is coded alone.
struct Stream<'a> {
    /// 0 for a token stream. The literal stream may also have 4, 6 or 7.
    layout: u64,
    len: u64,
    chunk_len: u64,
    /// The scratch that it needs to decode the chunks of any one slice.
    room: u64,
    /// An entry for each chunk, and then their bodies.
    rest: Reader<'a>,
}

/// Checks a stored stream. `size` is that of the original, and `longest` that of its longest slice.
fn open_stream(stored: &[u8], is_lit: bool, size: u64, longest: Option<u64>) -> Result<Stream<'_>> {
    // A stream too short for a head is empty, as is one whose head is 0.
    let head = if stored.len() < 8 { 0 } else { int(stored, 0, 8) };
    let (layout, len) = if is_lit { (head >> 60, head % (1 << 60)) } else { (0, head % (1 << 48)) };
    require(is_lit || head >> 63 == 0, "T1")?;
    require(is_lit || head >> 48 <= 4096, "T2")?;
    require(is_lit || len <= 4 * size + (1 << 20), "T5")?;
    require(!is_lit || matches!(layout, 4 | 6 | 7) || head >> 48 == 0, "L1")?;
    require(!is_lit || len <= size, "L4")?;

    // A token stream counts its chunk length in units of 4096, and early writers left it 0.
    // Layout 4 has four chunks, and layouts 6 and 7 store the length after the head.
    let mut rest = Reader(&stored[stored.len().min(8)..], if layout == 0 { "T4" } else { "L3" });
    let units = if head >> 48 == 0 { 128 } else { head >> 48 };
    let implied = if layout == 4 { len.div_ceil(4) } else { 4096 * units };
    let chunk_len = if layout >= 6 { rest.int(8)? } else { implied };
    require(layout < 6 || chunk_len >= 65536 && chunk_len % 4096 == 0, "L2")?;
    let chunk_len = chunk_len.min(len).max(1);
    let count = len.div_ceil(chunk_len);
    require(layout < 6 || count <= 65535, "L2")?;

    // A slice may start and end inside a chunk. A DNA pack needs room for its parts as well.
    let window = len.min(longest.unwrap_or(0).saturating_add(2 * chunk_len));
    let room = if layout == 7 { window + 12 * chunk_len + 5 } else { window };
    let stream = Stream { layout, len, chunk_len, room, rest };
    // Walking to the end checks every entry, and decodes nothing.
    read_chunks(&stream, count..count, &mut [], None).and(Ok(stream))
}

/// Decodes the `wanted` chunks into the front of `room`, and returns their numbers.
fn read_chunks(stream: &Stream, wanted: Span, room: &mut [u8], zstd: Option<Zstd>) -> Result<Span> {
    let Stream { layout, chunk_len, mut rest, .. } = *stream;
    let entries = rest.take(8 * if layout == 4 { 4 } else { stream.len.div_ceil(chunk_len) })?;
    // No offsets are stored, so a body is found by passing all those before it.
    for (number, entry) in (0..wanted.end).zip(entries.chunks(8).map(|entry| int(entry, 0, 8))) {
        let len = chunk_len.min(stream.len - number * chunk_len);
        // In layout 0 the top of an entry says how the body is coded: 0x4000 is rANS, 0x8000 raw.
        let (flags, size) = if layout == 0 { (entry >> 48, entry % (1 << 48)) } else { (0, entry) };
        require(matches!(flags, 0 | 0x4000 | 0x8000), "T3")?;
        require(layout == 0 || size != 0, "L3")?;
        let body = rest.take(if flags == 0x8000 { len } else { size })?;

        let Some(place) = number.checked_sub(wanted.start) else { continue };
        let (out, work) = room[(place * chunk_len) as usize..].split_at_mut(len as usize);
        match (flags, layout, body) {
            (0x8000, ..) => out.copy_from_slice(body),
            (0x4000, ..) => rans(body, out)?,
            // In layout 7 a body starts with a mode byte.
            (_, 7, [1 | 2, ..]) => dna_pack(body, out, work, zstd)?,
            (_, 7, [3, stored @ ..]) => piece(stored, out)?,
            (_, 7, [_, stored @ ..]) => frame(stored, out, zstd)?,
            _ => frame(body, out, zstd)?,
        }
    }
    Ok(wanted)
}

// 2.5 zstd frames and pieces

/// Checks here what zstd decoders differ on, so that the verdict is the same with any of them.
fn frame(stored: &[u8], out: &mut [u8], zstd: Option<Zstd>) -> Result {
    require(stored.get(..6).ok_or("Z1")?.starts_with(&[0x28, 0xB5, 0x2F, 0xFD]), "Z2")?;
    // Byte 4 has flags, and 0x08 is reserved. Unless 0x20 is set, byte 5 has the window's exponent.
    require(stored[4] & 0x08 == 0 && (stored[4] & 0x20 != 0 || 10 + (stored[5] >> 3) <= 31), "Z1")?;
    let (read, written) = zstd.ok_or("the archive needs zstd")?(stored, out).ok_or("Z1")?;
    require(read == stored.len(), "Z2").and(require(written == out.len(), "Z1"))
}

/// A [`Zstd`] that uses the `ruzstd` crate: `Archive::open(file, Some(ruzstd))`.
#[cfg(feature = "zstd")]
pub fn ruzstd(input: &[u8], out: &mut [u8]) -> Option<(usize, usize)> {
    let (mut decoder, mut rest) = (ruzstd::decoding::FrameDecoder::new(), input);
    // A new decoder grows with its output and not with the window, so we limit the output.
    // A frame that has not ended by that limit, or leaves bytes to collect, does not fit.
    let limit = ruzstd::decoding::BlockDecodingStrategy::UptoBytes(out.len() + 1);
    decoder.set_max_window_size(u64::MAX);
    decoder.init(&mut rest).and(decoder.decode_blocks(&mut rest, limit)).ok()?.then_some(())?;
    let written = decoder.collect_to_writer(out).ok().filter(|_| decoder.can_collect() == 0)?;
    // The content size and the checksum are optional, and it leaves both for its caller to compare.
    let size_fits = input[4] >> 5 == 0 || decoder.content_size() == written as u64;
    let sum_fits = decoder.get_checksum_from_data() == decoder.get_calculated_checksum();
    (size_fits && (input[4] & 4 == 0 || sum_fits)).then_some((input.len() - rest.len(), written))
}

/// A piece is some bytes as they are, or a rANS body. It needs no zstd.
fn piece(stored: &[u8], out: &mut [u8]) -> Result {
    match stored {
        [0, raw @ ..] if raw.len() == out.len() => copy_literals(out, 0, raw, "P1").map(drop),
        [1, body @ ..] => rans(body, out),
        _ => require(stored.is_empty() && out.is_empty(), "P1"),
    }
}

// 2.6 rANS bodies

/// A state is a number that holds symbols the way an integer holds digits, except that a frequent
/// symbol takes less than a whole digit. 32 states take turns, so that vector units can run them
/// side by side.
fn rans(body: &[u8], out: &mut [u8]) -> Result {
    // The symbols share out 4096 slots by frequency: `s` owns `first[s]..first[s + 1]`.
    let (mut body, mut first) = (Reader(body, "R1"), [0; 257]);
    let bitmap = body.take(32)?;
    for s in 0..256 {
        let occurs = bitmap[s / 8] >> (s % 8) & 1 == 1;
        first[s + 1] = first[s] + if occurs { body.leb(3)? } else { 0 };
        require(!occurs || first[s + 1] > first[s], "R1")?;
    }
    require(first[256] == 4096, "R1")?;
    let (initial, word_count, mut words) = (body.take(128)?, body.int(4)?, Reader(body.0, "R3"));
    let mut states: [u64; 32] = core::array::from_fn(|i| int(initial, 4 * i as u64, 4));
    require(states.iter().all(|&x| x >= 65536), "R2")?;

    for (i, byte) in out.iter_mut().enumerate() {
        // The low 12 bits of the state are a slot, and its owner is the next symbol.
        let x = states[i % 32];
        let s = first.partition_point(|&slot| slot <= x % 4096) - 1;
        // Taking the symbol out shrinks the state. One that gets too small takes in 16 more bits.
        let x = (first[s + 1] - first[s]) * (x / 4096) + x % 4096 - first[s];
        (*byte, states[i % 32]) = (s as u8, if x < 65536 { x * 65536 + words.int(2)? } else { x });
    }
    require(words.0.is_empty() && body.0.len() as u64 == 2 * word_count, "R3")?;
    // The encoder ran backwards from these states, so a sound body ends on them.
    require(states == [65536; 32], "R4")
}

// 2.7 DNA packs

/// A pack has four parts: two bits for each base, the case, and the gaps and values of the bytes
/// that are no bases. Mode 1 keeps them in zstd frames, and mode 2, the open pack, in pieces.
fn dna_pack(body: &[u8], out: &mut [u8], mut work: &mut [u8], zstd: Option<Zstd>) -> Result {
    let (is_open, m) = (body[0] == 2, out.len() as u64);
    let mut pack = Reader(&body[1..], if is_open { "O1" } else { "D1" });
    let count = pack.int(4)?;
    let case_len = if is_open { pack.int(4)? } else { m.div_ceil(8) };
    let gaps_len = if is_open { pack.int(4)? } else { 4 * count };
    require(count <= m, pack.1)?;
    require((1..=5 * m + 5).contains(&case_len) && (count..=5 * count).contains(&gaps_len), "O1")?;
    let (sizes, mut parts) = (pack.take(16)?, [&[][..]; 4]);
    for (i, len) in [m.div_ceil(4), case_len, gaps_len, count].into_iter().enumerate() {
        let stored = pack.take(int(sizes, 4 * i as u64, 4))?;
        require(i < 2 || stored.is_empty() == (count == 0), if is_open { "O1" } else { "D2" })?;
        let (part, rest) = work.split_at_mut(len as usize);
        if is_open || len == 0 { piece(stored, part) } else { frame(stored, part, zstd) }?;
        (parts[i], work) = (part, rest);
    }
    require(!is_open || pack.0.is_empty(), "O1")?;
    let [bases, case, gaps, values] = parts;

    // Step 1: the bases, four to a byte.
    (0..out.len()).for_each(|i| out[i] = b"ACGT"[bases[i / 4] as usize >> (6 - i % 4 * 2) & 3]);

    // Step 2: the case. Mode 1 has a bit for each base, and bit 0x20 makes a letter lower case.
    let is_lower = |i: &usize| !is_open && case[i / 8] >> (7 - i % 8) & 1 == 1;
    (0..out.len()).filter(is_lower).for_each(|i| out[i] |= 0x20);
    // The open pack has runs of upper and lower case in turn.
    let (mut runs, mut at, mut number) = (Reader(case, "O2"), 0, 0);
    while is_open && (at < m || !runs.0.is_empty()) {
        let run = runs.leb(5)?;
        require((run != 0 || number == 0) && run <= m - at, "O2")?;
        (at..at + run).for_each(|i| out[i as usize] |= [0, 0x20][number % 2]);
        (at, number) = (at + run, number + 1);
    }

    // Step 3: the exceptions. Mode 1 skips those past the chunk, and the open pack may have none.
    let (mut gaps, mut at) = (Reader(gaps, "O3"), 0usize);
    for (number, &value) in values.iter().enumerate() {
        let gap = if is_open { gaps.leb(5)? } else { gaps.int(4)? };
        require(!is_open || gap != 0 || number == 0, "O3")?;
        at = at.saturating_add(gap as usize);
        let Some(byte) = out.get_mut(at) else { return require(!is_open, "O3") };
        *byte = value;
    }
    require(gaps.0.is_empty(), "O3")
}

// 3. Version 3

/// Runs a stored block of the fast profile. It has no entropy coding: each token of 32 bits is some
/// literals and then a match.
fn run_tokens(stored: &[u8], min_match: u64, out: &mut [u8]) -> Result {
    // The last 64 bytes are padding for decoders that read ahead.
    let mut rest = Reader(&stored[12..stored.len() - 64], "F3");
    let tokens = rest.take(4 * int(stored, 0, 4))?;
    let mut extensions = Reader(rest.take(int(stored, 4, 4))?, "F5");
    let (mut literals, mut at) = (Reader(rest.0, "F5"), 0);
    for token in tokens.chunks(4).map(|token| int(token, 0, 4)) {
        let (count, len, distance) = (token & 63, token >> 6 & 63, 64 + (token >> 12));
        let count = if count == 63 { 63 + extensions.extension()? } else { count };
        let len = if len == 63 { 65 + extensions.extension()? } else { min_match + len };
        at = copy_literals(out, at, literals.take(count)?, "F5")?;
        at = copy_match(out, at, distance, len, ["F4", "F5"])?;
    }
    require(literals.0.len() as u64 == int(stored, 8, 4), "F6")?;
    require(copy_literals(out, at, literals.0, "F6")? == out.len(), "F6")
}

// Reading bytes

fn require(holds: bool, rule: Error) -> Result {
    holds.then_some(()).ok_or(rule)
}

/// The little-endian integer of `len` bytes at `at`.
fn int(bytes: &[u8], at: u64, len: usize) -> u64 {
    bytes[at as usize..][..len].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// Bytes that are read from the front, and the rule that running out of them breaks.
#[derive(Clone, Copy)]
struct Reader<'a>(&'a [u8], Error);

impl<'a> Reader<'a> {
    fn take(&mut self, count: u64) -> Result<&'a [u8]> {
        let taken = self.0.get(..count.try_into().unwrap_or(usize::MAX)).ok_or(self.1)?;
        self.0 = &self.0[taken.len()..];
        Ok(taken)
    }

    fn int(&mut self, len: usize) -> Result<u64> {
        Ok(int(self.take(len as u64)?, 0, len))
    }

    /// Seven bits a byte, lowest first, up to a byte whose top bit is clear. A LEB has at most 32
    /// bits. M5 allows only 31, which needs no check: a larger number also breaks M2 or M3.
    fn leb(&mut self, max_len: usize) -> Result<u64> {
        let last = self.0.iter().take(max_len).position(|&byte| byte < 128).ok_or(self.1)?;
        let groups = self.take(last as u64 + 1)?.iter().map(|&byte| u64::from(byte & 127));
        groups.rev().reduce(|sum, low| sum << 7 | low).filter(|sum| sum >> 32 == 0).ok_or(self.1)
    }

    /// The sum of the bytes up to and with the first that is not 255.
    fn extension(&mut self) -> Result<u64> {
        let last = self.0.iter().position(|&byte| byte != 255).ok_or(self.1)?;
        Ok(self.take(last as u64 + 1)?.iter().map(|&byte| u64::from(byte)).sum())
    }
}
