//! Valid files that no encoder would write: wasteful widths, negative zeros, integers that wrap, stray
//! bits where the format ignores them, holes past the end. The judge says what they mean.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::trailer::{self, sum};

/// A tile's entry, and its bytes in front of block 0 and in each block.
#[derive(Default)]
struct Tile {
    entry: u64,
    front: Vec<u8>,
    blocks: [Vec<u8>; 8],
}

impl Tile {
    fn len(&self) -> usize {
        self.front.len() + self.blocks.iter().map(Vec::len).sum::<usize>()
    }
}

/// Version 1 has groups of four slots above this many values.
const ONE_SLOT_UP_TO: u64 = 20_000_000;

/// The file of this seed, with no trailer.
pub fn generate(seed: u64) -> Vec<u8> {
    draw_small(&mut SmallRng::seed_from_u64(seed)).0
}

/// The same file with a trailer.
pub fn generate_sealed(seed: u64) -> Vec<u8> {
    let rng = &mut SmallRng::seed_from_u64(seed);
    seal(draw_small(rng), 32, rng)
}

/// A file of version 1 whose groups have four slots, with a trailer.
pub(super) fn generate_large() -> Vec<u8> {
    let rng = &mut SmallRng::seed_from_u64(0);
    seal(draw(rng, 1, 4, ONE_SLOT_UP_TO + 1), 4 * 32, rng)
}

fn seal((mut file, tiles): (Vec<u8>, Vec<Tile>), per_group: usize, rng: &mut SmallRng) -> Vec<u8> {
    let header_len = if file[4] == 1 { 56 } else { 96 };
    let (table, records) = file[header_len..].split_at(8 * tiles.len());
    let groups = tiles.chunks(per_group).zip(table.chunks(8 * per_group));
    let (mut index, mut offset) = (Vec::new(), 0);
    for (number, (tiles, entries)) in (0..).zip(groups) {
        let len: usize = tiles.iter().map(Tile::len).sum();
        let checksum = sum(number, &[entries, &records[offset..][..len]].concat());
        index.extend([offset as u64, checksum].map(u64::to_le_bytes).as_flattened());
        offset += len;
    }
    let promise = promise([f64::NAN, -999.0][rng.random_range(0..2)]);
    file[13] |= u8::from(rng.random::<bool>());
    trailer::append(&mut file, header_len, vec![(*b"FIDX", index), (*b"FINF", promise)], rng);
    file
}

/// A `FINF` section with this fill value.
pub(crate) fn promise(fill: f64) -> Vec<u8> {
    [1.0, fill].map(f64::to_le_bytes).concat()
}

fn draw_small(rng: &mut SmallRng) -> (Vec<u8>, Vec<Tile>) {
    let (version, size) = (rng.random_range(1..=2), [4, 8][rng.random_range(0..2)]);
    let most = if rng.random_ratio(1, 4) { 20_000 } else { 1200 };
    let count = rng.random_range(1..most);
    draw(rng, version, size, count)
}

/// A file of `count` values of `size` bytes, and its tiles.
fn draw(rng: &mut SmallRng, version: u32, size: usize, count: u64) -> (Vec<u8>, Vec<Tile>) {
    // Far from both ends, tiles are zeros, which keeps a large file small.
    let is_drawn = |t: u64| t < 300 || t + 300 > count / 256;
    let tiles = (0..count.div_ceil(256))
        .map(|t| if is_drawn(t) { tile(rng, version, size) } else { Tile::default() });
    let tiles: Vec<Tile> = tiles.collect();
    let mut payload: Vec<u8> = tiles.iter().flat_map(|tile| tile.entry.to_le_bytes()).collect();
    let slots = if version == 1 && count > ONE_SLOT_UP_TO { 4 } else { 1 };
    for run in tiles.chunks(if version == 1 { 32 * slots } else { 1 }) {
        for (slot, b) in (0..slots).flat_map(|slot| (0..8).map(move |b| (slot, b))) {
            for tile in run.iter().skip(slot).step_by(slots) {
                payload.extend(tile.front.iter().filter(|_| b == 0).chain(&tile.blocks[b]));
            }
        }
    }

    let stray_flags = if version == 1 { rng.random::<u32>() & !0x701 } else { 0 };
    let mut file = b"FSZ1".to_vec();
    file.extend(
        [version, 2, stray_flags | u32::from(size == 8)].map(u32::to_le_bytes).as_flattened(),
    );
    file.extend([1, count, 1].map(u64::to_le_bytes).as_flattened());
    file.extend(value(rng.random_range(-30.0..30f64).exp2(), size));
    file.extend(noise(rng, 8 - size));
    file.extend((payload.len() as u64).to_le_bytes());
    file.extend([1u64; 5].iter().filter(|_| version == 2).flat_map(|one| one.to_le_bytes()));
    ([file, payload].concat(), tiles)
}

fn tile(rng: &mut SmallRng, version: u32, size: usize) -> Tile {
    let widest = [0, 1, 7, 8, 15, 16, 31][rng.random_range(0..7)];
    let widths =
        [(); 8].map(|()| if rng.random_ratio(1, 3) { 0 } else { rng.random_range(0..=widest) });
    let blocks =
        widths.map(|width: u64| noise(rng, if width == 0 { 0 } else { 4 * width as usize + 4 }));
    let flags: u64 = rng.random_range(0..8);
    let (mut entry, mut front) = match version {
        1 => ((rng.random::<u64>() & 0xE0E0_E0E0_E0E0_E020) | (flags & 3) << 6, Vec::new()),
        _ => holes(rng, flags, size),
    };
    let field_len = if version == 1 { 8 } else { 5 };
    (0..8).for_each(|b| entry |= widths[b] << (field_len * b));
    if flags & 1 == 1 {
        front.extend(value(rng.random_range(-1e6..1e6), size));
    }
    let drawn = Tile { entry, front, blocks };
    if version == 2 && drawn.len() > 256 * size { tile(rng, version, size) } else { drawn }
}

/// The upper 24 bits of an entry of version 2, and the mask words and exact values that go with them.
fn holes(rng: &mut SmallRng, flags: u64, size: usize) -> (u64, Vec<u8>) {
    let (kind, set, other): (u8, u8, u8) = (rng.random_range(0..4), rng.random(), rng.random());
    let a = if kind == 1 || kind == 2 { set | (kind - 1) } else { 0 };
    let mut front = noise(rng, 4 * a.count_ones() as usize);
    let b = match kind {
        0 => 0,
        1 => other & !a,
        2 => {
            front[0] |= 1;
            (front.iter().map(|byte| byte.count_ones()).sum::<u32>() - 1) as u8
        }
        _ => other,
    };
    front.extend(noise(rng, size * if kind < 2 { kind.into() } else { usize::from(b) + 1 }));
    (u64::from_le_bytes([0, 0, 0, 0, 0, flags as u8 | kind << 3, a, b]), front)
}

fn noise(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.random()).collect()
}

fn value(value: f64, size: usize) -> Vec<u8> {
    if size == 4 { (value as f32).to_le_bytes().into() } else { value.to_le_bytes().into() }
}
