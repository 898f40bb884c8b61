//! A slow and obvious lossless decoder, in the order of `spec/acepx2.md`.
//!
//! It shares no code with the product, and decides what the fast decoders must say about archives
//! that nobody wrote by hand. It ignores the trailer and leaves the hash to its caller.

/// A value, or the name of the broken rule.
pub(crate) type Verdict<T> = Result<T, &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict<()> {
    if holds { Ok(()) } else { Err(rule) }
}

/// Bytes that are read from the front. Running out of them breaks the rule.
struct Bytes<'a>(&'a [u8], &'static str);

impl<'a> Bytes<'a> {
    fn take(&mut self, count: u64) -> Verdict<&'a [u8]> {
        self.0.split_off(..count.try_into().unwrap_or(usize::MAX)).ok_or(self.1)
    }

    fn int(&mut self, len: u64) -> Verdict<u64> {
        Ok(self.take(len)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    fn ints(&mut self, count: u64, len: u64) -> Verdict<Vec<u64>> {
        (0..count).map(|_| self.int(len)).collect()
    }

    fn leb(&mut self, most_bytes: u32, bits: u32) -> Verdict<u64> {
        let mut value = 0;
        for i in 0..most_bytes {
            let byte = self.int(1)?;
            value |= (byte & 127) << (7 * i);
            if byte < 128 {
                return require(value >> bits == 0, self.1).map(|()| value);
            }
        }
        Err(self.1)
    }
}

/// The original of `file`.
pub fn decode(file: &[u8]) -> Verdict<Vec<u8>> {
    archive(file, &mut false)
}

/// Whether the way to the verdict on `file` passes a zstd frame.
pub(crate) fn has_frames(file: &[u8]) -> bool {
    let mut has_frames = false;
    let _ = archive(file, &mut has_frames);
    has_frames
}

fn archive(file: &[u8], has_frames: &mut bool) -> Verdict<Vec<u8>> {
    let mut file = Bytes(file, "H1");
    let mut header = Bytes(file.take(68)?, "H1");
    require(header.take(8)? == b"ACEPX2\0\0", "H1")?;
    let (version, size, block_size) = (header.int(4)?, header.int(8)?, header.int(4)?);
    let (blocks, _hash) = (header.int(4)?, header.int(8)?);
    require(version == 2 || version == 3, "H2")?;
    require(block_size != 0, "H3")?;
    require(blocks == size.div_ceil(block_size), "H4")?;
    let lens = (0..blocks).map(|block| block_size.min(size - block * block_size) as usize);
    if version == 3 {
        let (profile, min_match, payload_size) = (header.int(4)?, header.int(4)?, header.int(8)?);
        require(profile == 1 && (4..=32).contains(&min_match) && header.0 == [0; 16], "F1")?;
        require(size != 0 && block_size <= 1 << 20, "F1")?;
        file.1 = "F2";
        let (offsets, payload) = (file.ints(blocks + 1, 8)?, file.take(payload_size)?);
        require(offsets[0] == 0 && offsets[blocks as usize] == payload_size, "F2")?;
        require(offsets.windows(2).all(|pair| pair[1].saturating_sub(pair[0]) >= 76), "F2")?;
        let stored = offsets.windows(2).map(|pair| &payload[pair[0] as usize..pair[1] as usize]);
        let decoded = stored.zip(lens).map(|(block, len)| fast_block(block, min_match, len));
        return Ok(decoded.collect::<Verdict<Vec<_>>>()?.concat());
    }

    let stored = header.ints(4, 8)?;
    require(blocks != 0 || stored == [0; 4], "H5")?;
    require(block_size <= 64 << 20, "H7")?;
    file.1 = "H6";
    let table = file.ints(8 * blocks, 8)?;
    let stored = stored.iter().map(|&len| file.take(len)).collect::<Verdict<Vec<_>>>()?;
    let streams = (0..4).map(|i| stream(stored[i], i == 0, size, has_frames));
    let streams = streams.collect::<Verdict<Vec<_>>>()?;
    let (mut ends, mut out) = ([0; 4], Vec::new());
    for (entry, len) in table.chunks(8).zip(lens) {
        require(entry[..4] == ends, "B1")?;
        let mut slices = Vec::new();
        for (i, (stream_len, chunk_len, chunks)) in streams.iter().enumerate() {
            ends[i] = entry[i].saturating_add(entry[4 + i]);
            require(ends[i] <= *stream_len, "B2")?;
            require(i == 0 || entry[4 + i] <= 4 * block_size + 4096, "B3")?;
            let byte = |at: u64| match &chunks[(at / chunk_len) as usize] {
                Ok(chunk) => Ok(chunk[(at % chunk_len) as usize]),
                Err(rule) => Err(*rule),
            };
            slices.push((entry[i]..ends[i]).map(byte).collect::<Verdict<Vec<u8>>>()?);
        }
        out.extend(block(&slices, len)?);
    }
    Ok(out)
}

fn block(slices: &[Vec<u8>], len: usize) -> Verdict<Vec<u8>> {
    let [mut lit, mut off, mut lens, mut cmd] =
        [(0, "M1"), (1, "M5"), (2, "M5"), (3, "M4")].map(|(i, rule)| Bytes(&slices[i], rule));
    let (mut out, mut remembered) = (Vec::new(), vec![1, 2, 4, 8]);
    while out.len() < len {
        let c = cmd.int(1)?;
        if c == 0xFF {
            remembered = vec![1, 2, 4, 8];
        } else if c < 0x80 {
            out.extend(lit.take(c + 1)?);
            require(out.len() <= len, "M3")?;
        } else {
            let distance =
                if c < 0xC0 { remembered.remove(c as usize >> 4 & 3) } else { off.leb(5, 31)? };
            remembered.insert(0, distance);
            remembered.truncate(4);
            let length = match c {
                0xFE => lens.leb(5, 31)?,
                0xC0.. => c - 0xC0,
                _ if c & 15 == 15 => 15 + lens.leb(5, 31)?,
                _ => c & 15,
            };
            copy_match(&mut out, distance, 6 + length, len, ["M2", "M3"])?;
        }
    }
    Ok(out)
}

fn copy_match(
    out: &mut Vec<u8>,
    distance: u64,
    length: u64,
    len: usize,
    rules: [&'static str; 2],
) -> Verdict<()> {
    require(distance != 0 && distance <= out.len() as u64, rules[0])?;
    require(out.len() as u64 + length <= len as u64, rules[1])?;
    (0..length).for_each(|_| out.push(out[out.len() - distance as usize]));
    Ok(())
}

/// A stream's length, its chunk length, and the verdict on each chunk, which counts only if a slice
/// touches it.
type Stream = (u64, u64, Vec<Verdict<Vec<u8>>>);

fn stream(stored: &[u8], is_literals: bool, size: u64, has_frames: &mut bool) -> Verdict<Stream> {
    let mut stored = Bytes(stored, "T4");
    let Ok(head) = stored.int(8) else { return Ok((0, 1, Vec::new())) };
    let layout = if is_literals { head >> 60 } else { 0 };
    let len = head % (1 << if is_literals { 60 } else { 48 });
    if is_literals {
        require([4, 6, 7].contains(&layout) || head >> 48 == 0, "L1")?;
        require(len <= size, "L4")?;
        stored.1 = if layout == 0 { "T4" } else { "L3" };
    } else {
        require(head >> 63 == 0, "T1")?;
        require(head >> 48 <= 4096, "T2")?;
        require(len <= 4 * size + (1 << 20), "T5")?;
    }
    let chunk_len = match layout {
        0 if head >> 48 == 0 => 512 << 10,
        0 => (head >> 48) * 4096,
        4 => len.div_ceil(4).max(1),
        _ => stored.int(8)?,
    };
    let is_sound = chunk_len >= 65536 && chunk_len % 4096 == 0 && len.div_ceil(chunk_len) <= 65535;
    require(layout < 6 || is_sound, "L2")?;

    let count = len.div_ceil(chunk_len);
    let entries = stored.ints(if layout == 4 { 4 } else { count }, 8)?;
    let mut chunks = Vec::new();
    for (i, entry) in (0..count).zip(entries) {
        let m = chunk_len.min(len - i * chunk_len);
        require(layout == 0 || entry != 0, "L3")?;
        let mut framed = |decode: fn(&[u8], u64) -> _, body| {
            *has_frames = true;
            decode(body, m)
        };
        chunks.push(match (layout, entry >> 48) {
            (0, 0x4000) => rans(stored.take(entry % (1 << 48))?, m),
            (0, 0x8000) => Ok(stored.take(m)?.to_vec()),
            (0, 1..) => return Err("T3"),
            (7, _) => match stored.take(entry)?.split_at(1) {
                ([1], rest) => framed(dna_pack, rest),
                ([2], rest) => open_pack(rest, m),
                ([3], rest) => piece(rest, m),
                (_, rest) => framed(frame, rest),
            },
            _ => framed(frame, stored.take(entry)?),
        });
    }
    Ok((len, chunk_len, chunks))
}

fn frame(bytes: &[u8], len: u64) -> Verdict<Vec<u8>> {
    require(bytes.len() < 4 || bytes.starts_with(&[0x28, 0xB5, 0x2F, 0xFD]), "Z2")?;
    require(zstd_safe::find_frame_compressed_size(bytes).map_err(|_| "Z1")? == bytes.len(), "Z2")?;
    let mut out = vec![0; len as usize];
    require(zstd_safe::decompress(&mut out[..], bytes) == Ok(len as usize), "Z1")?;
    Ok(out)
}

fn piece(bytes: &[u8], len: u64) -> Verdict<Vec<u8>> {
    match bytes {
        [] if len == 0 => Ok(Vec::new()),
        [0, rest @ ..] if len > 0 && rest.len() as u64 == len => Ok(rest.to_vec()),
        [1, rest @ ..] if len > 0 => rans(rest, len),
        _ => Err("P1"),
    }
}

fn rans(body: &[u8], len: u64) -> Verdict<Vec<u8>> {
    let mut body = Bytes(body, "R1");
    let bitmap = body.take(32)?;
    // For each slot: its owner, the owner's frequency, and its place among the owner's slots.
    let mut slots = Vec::new();
    for symbol in (0..=255u8).filter(|&s| bitmap[usize::from(s / 8)] >> (s % 8) & 1 == 1) {
        let frequency = body.leb(3, 13)?;
        require(frequency != 0, "R1")?;
        slots.extend((0..frequency).map(|place| (symbol, frequency, place)));
    }
    require(slots.len() == 4096, "R1")?;
    let (mut states, words) = (body.ints(32, 4)?, body.int(4)?);
    require(states.iter().all(|&x| x >= 65536), "R2")?;
    require(body.0.len() as u64 == 2 * words, "R3")?;
    body.1 = "R3";
    let mut out = Vec::new();
    for i in 0..len as usize {
        let x = &mut states[i % 32];
        let (symbol, frequency, place) = slots[*x as usize % 4096];
        out.push(symbol);
        *x = frequency * (*x / 4096) + place;
        if *x < 65536 {
            *x = *x * 65536 + body.int(2)?;
        }
    }
    require(body.0.is_empty(), "R3")?;
    require(states == [65536; 32], "R4").map(|()| out)
}

fn bases(packed: &[u8], m: u64) -> Vec<u8> {
    (0..m as usize).map(|i| b"ACGT"[usize::from(packed[i / 4] >> (6 - i % 4 * 2) & 3)]).collect()
}

fn dna_pack(pack: &[u8], m: u64) -> Verdict<Vec<u8>> {
    let mut pack = Bytes(pack, "D1");
    let (count, sizes) = (pack.int(4)?, pack.ints(4, 4)?);
    let parts = sizes.iter().map(|&size| pack.take(size)).collect::<Verdict<Vec<_>>>()?;
    require(count <= m, "D1")?;
    require(sizes[2..].iter().all(|&size| (size == 0) == (count == 0)), "D2")?;
    let (mut out, case) =
        (bases(&frame(parts[0], m.div_ceil(4))?, m), frame(parts[1], m.div_ceil(8))?);
    (0..out.len()).filter(|i| case[i / 8] >> (7 - i % 8) & 1 == 1).for_each(|i| out[i] |= 0x20);
    if count > 0 {
        let (gaps, mut at) = (Bytes(&frame(parts[2], 4 * count)?, "Z1").ints(count, 4)?, 0);
        for (gap, value) in gaps.into_iter().zip(frame(parts[3], count)?) {
            at += gap;
            if at < m {
                out[at as usize] = value;
            }
        }
    }
    Ok(out)
}

fn open_pack(pack: &[u8], m: u64) -> Verdict<Vec<u8>> {
    let mut pack = Bytes(pack, "O1");
    let (count, runs_len, gaps_len, sizes) =
        (pack.int(4)?, pack.int(4)?, pack.int(4)?, pack.ints(4, 4)?);
    let parts = sizes.iter().map(|&size| pack.take(size)).collect::<Verdict<Vec<_>>>()?;
    require(pack.0.is_empty() && count <= m && (1..=5 * m + 5).contains(&runs_len), "O1")?;
    require((count..=5 * count).contains(&gaps_len), "O1")?;
    require(sizes[2..].iter().all(|&size| (size == 0) == (count == 0)), "O1")?;
    let mut out = bases(&piece(parts[0], m.div_ceil(4))?, m);

    let (runs, gaps) = (piece(parts[1], runs_len)?, piece(parts[2], gaps_len)?);
    let (mut runs, mut at, mut number) = (Bytes(&runs, "O2"), 0, 0);
    while !runs.0.is_empty() {
        let run = runs.leb(5, 32)?;
        require((run != 0 || number == 0) && at + run <= m, "O2")?;
        (at..at + run).for_each(|i| out[i as usize] |= [0, 0x20][number % 2]);
        (at, number) = (at + run, number + 1);
    }
    require(at == m, "O2")?;

    let (mut gaps, mut at) = (Bytes(&gaps, "O3"), 0);
    for (number, value) in piece(parts[3], count)?.into_iter().enumerate() {
        let gap = gaps.leb(5, 32)?;
        at += gap;
        require((gap != 0 || number == 0) && at < m, "O3")?;
        out[at as usize] = value;
    }
    require(gaps.0.is_empty(), "O3").map(|()| out)
}

fn fast_block(stored: &[u8], min_match: u64, len: usize) -> Verdict<Vec<u8>> {
    let mut stored = Bytes(&stored[..stored.len() - 64], "F3");
    let (tokens, extension_len, tail) = (stored.int(4)?, stored.int(4)?, stored.int(4)?);
    let (tokens, mut extensions) =
        (stored.ints(tokens, 4)?, Bytes(stored.take(extension_len)?, "F5"));
    let mut extension = || {
        let mut sum = 0;
        loop {
            match extensions.int(1)? {
                255 => sum += 255,
                last => return Verdict::Ok(sum + last),
            }
        }
    };
    let (mut literals, mut out) = (Bytes(stored.0, "F5"), Vec::new());
    for token in tokens {
        let count = if token & 63 == 63 { 63 + extension()? } else { token & 63 };
        let length =
            if token >> 6 & 63 == 63 { 65 + extension()? } else { min_match + (token >> 6 & 63) };
        out.extend(literals.take(count)?);
        require(out.len() <= len, "F5")?;
        copy_match(&mut out, 64 + (token >> 12), length, len, ["F4", "F5"])?;
    }
    out.extend(literals.0);
    require(literals.0.len() as u64 == tail && out.len() == len, "F6").map(|()| out)
}
