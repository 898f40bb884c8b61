//! A slow and obvious decoder, in the order of `spec/fsz.md`. It shares no code with the real ones,
//! and ignores the trailer.

use crate::bytes::number;

/// The name of the rule that a file breaks.
type Verdict<T> = Result<T, &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict<()> {
    if holds { Ok(()) } else { Err(rule) }
}

/// Arithmetic in the element type, on values that are held as `f64`.
#[derive(Clone, Copy)]
struct Float {
    size: usize,
}

impl Float {
    fn read(self, bytes: &[u8]) -> f64 {
        let bits = number(&bytes[..self.size]);
        if self.size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    fn bits(self, value: f64) -> u64 {
        if self.size == 4 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    fn round(self, value: f64) -> f64 {
        if self.size == 4 { (value as f32).into() } else { value }
    }

    /// `fma(F(i), a, b)`.
    fn fma(self, i: i32, a: f64, b: f64) -> f64 {
        match self.size {
            4 => (i as f32).mul_add(a as f32, b as f32).into(),
            _ => f64::from(i).mul_add(a, b),
        }
    }
}

#[derive(Clone, Default)]
struct Tile<'a> {
    widths: [usize; 8],
    centred: bool,
    order_2: bool,
    fine: bool,
    mu: f64,
    blocks: [&'a [u8]; 8],
    /// The position and the bits of each hole.
    holes: Vec<(usize, u64)>,
}

/// Decodes a file to little-endian values, or names the rule that it breaks.
pub fn judge(file: &[u8]) -> Result<Vec<u8>, &'static str> {
    decode(file).map(|(values, _)| values)
}

/// The values, and whether all their bits are specified: those of a computed NaN are not.
pub(super) fn decode(file: &[u8]) -> Verdict<(Vec<u8>, bool)> {
    require(file.len() >= 56 && file.starts_with(b"FSZ1"), "S1")?;
    let [version, rank, flags] = [4, 8, 12].map(|at| number(&file[at..at + 4]));
    require(version == 1 || version == 2, "S2")?;
    let (header_len, ranks) = if version == 1 { (56, 1..=3) } else { (96, 0..=8) };
    require(file.len() >= header_len, "S1")?;
    require(ranks.contains(&rank), "S3")?;
    let extents: Vec<u64> =
        file[16..40].chunks(8).chain(file[56..header_len].chunks(8)).map(number).collect();
    require(extents[rank as usize..].iter().all(|&extent| extent == 1), "S4")?;
    require(
        extents.iter().fold(1, |n: u64, &extent| n.saturating_mul(extent.max(1))) < 1 << 60,
        "S4",
    )?;
    let n: u64 = extents.iter().product();
    require(n > 0 || version == 2, "S4")?;
    let float = Float { size: if flags & 1 == 0 { 4 } else { 8 } };
    let eb = float.read(&file[40..]);
    require(eb > 0.0, "S5")?;
    require(version == 1 || flags & !0x701 == 0, "S6")?;
    let (payload_len, table_len) = (number(&file[48..56]), 8 * n.div_ceil(256));
    require(payload_len >= table_len, "S7")?;
    require(payload_len <= (file.len() - header_len) as u64, "S8")?;

    let (table, mut records) =
        file[header_len..][..payload_len as usize].split_at(table_len as usize);
    let tiles = match version {
        1 => version_1(table, &mut records, float, if n > 20_000_000 { 4 } else { 1 })?,
        _ => table
            .chunks(8)
            .map(|entry| version_2(number(entry), &mut records, float))
            .collect::<Verdict<_>>()?,
    };
    require(records.is_empty(), "S9")?;

    let (mut out, mut is_specified) = (Vec::new(), true);
    for tile in tiles {
        let mut values = sequence(&tile, float, if tile.fine { eb } else { float.round(2.0 * eb) });
        is_specified &= !values.iter().any(|bits| float.read(&bits.to_le_bytes()).is_nan());
        tile.holes.iter().for_each(|&(position, bits)| values.insert(position, bits));
        values[..256].iter().for_each(|bits| out.extend(&bits.to_le_bytes()[..float.size]));
    }
    out.truncate(n as usize * float.size);
    Ok((out, is_specified))
}

fn take<'a>(records: &mut &'a [u8], len: usize) -> Verdict<&'a [u8]> {
    records.split_off(..len).ok_or("S9")
}

fn block_len(width: usize) -> usize {
    if width == 0 { 0 } else { 4 * (width + 1) }
}

/// Takes block `b`, and the offset that lies in front of block 0.
fn take_block<'a>(
    tile: &mut Tile<'a>,
    b: usize,
    records: &mut &'a [u8],
    float: Float,
) -> Verdict<()> {
    if b == 0 && tile.centred {
        tile.mu = float.read(take(records, float.size)?);
    }
    tile.blocks[b] = take(records, block_len(tile.widths[b]))?;
    Ok(())
}

fn version_1<'a>(
    table: &[u8],
    records: &mut &'a [u8],
    float: Float,
    k: usize,
) -> Verdict<Vec<Tile<'a>>> {
    let tile = |entry: &[u8]| Tile {
        widths: std::array::from_fn(|b| usize::from(entry[b] & 31)),
        centred: entry[0] & 64 != 0,
        order_2: entry[0] & 128 != 0,
        ..Tile::default()
    };
    let mut tiles: Vec<Tile<'_>> = table.chunks(8).map(tile).collect();
    for group in tiles.chunks_mut(32 * k) {
        for slot in 0..k {
            for b in 0..8 {
                for tile in group.iter_mut().skip(slot).step_by(k) {
                    take_block(tile, b, records, float)?;
                }
            }
        }
    }
    Ok(tiles)
}

fn version_2<'a>(entry: u64, records: &mut &'a [u8], float: Float) -> Verdict<Tile<'a>> {
    let bits = |at: usize, count: usize| (entry >> at) as usize % (1 << count);
    let [centred, order_2, fine] = [40, 41, 42].map(|at| bits(at, 1) == 1);
    let widths = std::array::from_fn(|b| bits(5 * b, 5));
    let mut tile = Tile { widths, centred, order_2, fine, ..Tile::default() };
    let (kind, a, b) = (bits(43, 2), bits(48, 8), bits(56, 8));
    require(bits(45, 3) == 0 && [a | b == 0, a & b == 0, true, a == 0][kind], "S10")?;
    let exact_count = [0, 1, b + 1, b + 1][kind];
    let blocks_len: usize = widths.map(block_len).iter().sum();
    let len = 4 * a.count_ones() as usize
        + (exact_count + usize::from(centred)) * float.size
        + blocks_len;
    require(len <= 256 * float.size, "S10")?;

    let mut positions = Vec::new();
    for block in 0..8 {
        let word = if a >> block & 1 == 1 { number(take(records, 4)?) } else { 0 };
        let is_full = kind == 1 && b >> block & 1 == 1;
        positions.extend((0..32).filter(|k| is_full || word >> k & 1 == 1).map(|k| 32 * block + k));
    }
    if kind == 3 {
        positions.extend(0..=b);
    }
    require(kind != 2 || positions.len() == exact_count, "S11")?;
    let exact = take(records, exact_count * float.size)?.chunks(float.size).map(number);
    tile.holes = positions.into_iter().zip(exact.cycle()).collect();
    (0..8).try_for_each(|b| take_block(&mut tile, b, records, float))?;
    Ok(tile)
}

/// The bits of the 256 values.
fn sequence(tile: &Tile<'_>, float: Float, step: f64) -> Vec<u64> {
    let (mut z, mut d, mut values) = (0i32, 0i32, Vec::with_capacity(256));
    for (block, width) in tile.blocks.into_iter().zip(tile.widths) {
        let mut first = 0.0;
        for k in 0..32 {
            let bit = |plane: usize| i32::from(block[4 * plane + k / 8] >> (7 - k % 8) & 1);
            let magnitude: i32 = (0..width).map(|p| bit(p + 1) << p).sum();
            let r = if width > 0 && bit(0) == 1 { -magnitude } else { magnitude };
            d = d.wrapping_add(r);
            z = z.wrapping_add(if tile.order_2 { d } else { r });
            let mut value = float.fma(z, step, tile.mu);
            if k == 0 {
                first = value;
            }
            if tile.order_2 && width == 0 {
                value = float.fma(k as i32, float.round(float.round(d.into()) * step), first);
            }
            values.push(float.bits(value));
        }
    }
    values
}
