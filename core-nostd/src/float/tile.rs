//! A tile's size, and its entry in the table (`spec/fsz.md`, sections 3 and 4).

use super::Rule;

/// The values in a block.
pub const BLOCK: usize = 32;
/// The blocks in a tile.
pub const BLOCKS: usize = 8;
/// The values in a tile.
pub const TILE: usize = BLOCKS * BLOCK;
/// The bytes of a tile's entry in the table.
pub const ENTRY_LEN: usize = 8;
/// The tiles whose records version 1 interleaves. A group has one or four such slots.
pub const SLOT_TILES: usize = 32;
/// The tiles in the largest group.
pub const MAX_GROUP_TILES: usize = 4 * SLOT_TILES;

/// A 1 in each byte of a `u64`, which holds a small number for each block.
const EACH: u64 = 0x0101_0101_0101_0101;

/// How one tile is coded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// The bits of each block's magnitudes.
    pub widths: [u8; BLOCKS],
    /// Whether an offset is stored.
    pub centred: bool,
    /// Whether the residuals are second differences.
    pub second_order: bool,
    /// Whether the step is halved.
    pub fine: bool,
    /// The positions whose values are stored exactly.
    pub holes: Holes,
}

/// The kinds of tile in version 2. Bit `b` of a set stands for positions `32b..32b + 32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Holes {
    /// There are none.
    #[default]
    None,
    /// All have one value. The set `masked` has mask words, and the set `full` is all holes.
    Uniform { masked: u8, full: u8 },
    /// Each has its own value, `last + 1` in all.
    Listed { masked: u8, last: u8 },
    /// Positions `0..=last` are holes, each with its own value.
    Raw { last: u8 },
}

impl Holes {
    /// The bytes of the mask words and the exact values, for elements of `size` bytes.
    #[inline]
    pub fn stored_len(self, size: usize) -> usize {
        let (masked, values) = match self {
            Self::None => return 0,
            Self::Uniform { masked, .. } => (masked, 1),
            Self::Listed { masked, last } => (masked, usize::from(last) + 1),
            Self::Raw { last } => (0, usize::from(last) + 1),
        };
        4 * masked.count_ones() as usize + size * values
    }
}

impl Entry {
    /// Parses an entry of version 1, where any bytes are valid.
    #[inline(always)]
    pub fn from_v1(bytes: [u8; ENTRY_LEN]) -> Self {
        Self {
            widths: (u64::from_le_bytes(bytes) & (31 * EACH)).to_le_bytes(),
            centred: bytes[0] & 0x40 != 0,
            second_order: bytes[0] & 0x80 != 0,
            ..Self::default()
        }
    }

    /// The entry in version 1, which has neither holes nor a fine step.
    #[inline(always)]
    pub fn to_v1(&self) -> [u8; ENTRY_LEN] {
        let flags = u64::from(self.centred) << 6 | u64::from(self.second_order) << 7;
        (u64::from_le_bytes(self.widths) | flags).to_le_bytes()
    }

    /// Parses an entry of version 2, for elements of `size` bytes.
    #[inline(always)]
    pub(super) fn from_v2(bytes: [u8; ENTRY_LEN], size: usize) -> Result<Self, Rule> {
        let [.., flags, a, b] = bytes;
        let holes = match flags >> 3 {
            0 if a == 0 && b == 0 => Holes::None,
            1 if a & b == 0 => Holes::Uniform { masked: a, full: b },
            2 => Holes::Listed { masked: a, last: b },
            3 if a == 0 => Holes::Raw { last: b },
            _ => return Err(Rule::S10),
        };
        // From five bits a width to eight: move the upper half of each group, three times.
        let mut widths = u64::from_le_bytes(bytes);
        widths = widths & 0xF_FFFF | (widths & 0xFF_FFF0_0000) << 12;
        widths = widths & 0x03FF_0000_03FF | (widths & 0x000F_FC00_000F_FC00) << 6;
        widths = widths & 0x001F_001F_001F_001F | (widths & 0x03E0_03E0_03E0_03E0) << 3;
        let entry = Self {
            widths: widths.to_le_bytes(),
            centred: flags & 1 != 0,
            second_order: flags & 2 != 0,
            fine: flags & 4 != 0,
            holes,
        };
        Rule::S10.require(entry.stored_len(size) <= TILE * size)?;
        Ok(entry)
    }

    /// The entry in version 2.
    #[inline(always)]
    pub fn to_v2(&self) -> [u8; ENTRY_LEN] {
        let (kind, a, b) = match self.holes {
            Holes::None => (0, 0, 0),
            Holes::Uniform { masked, full } => (1, masked, full),
            Holes::Listed { masked, last } => (2, masked, last),
            Holes::Raw { last } => (3, 0, last),
        };
        let flags = u8::from(self.centred)
            | u8::from(self.second_order) << 1
            | u8::from(self.fine) << 2
            | kind << 3;
        let widths = (0..BLOCKS).fold(0, |all, b| all | u64::from(self.widths[b]) << (5 * b));
        (widths | u64::from_le_bytes([0, 0, 0, 0, 0, flags, a, b])).to_le_bytes()
    }

    /// The 4-byte planes of each block: none for width 0, else one more than the width.
    #[inline(always)]
    pub fn planes(&self) -> [u8; BLOCKS] {
        let widths = u64::from_le_bytes(self.widths);
        let signs = (widths + 31 * EACH) >> 5 & EACH;
        (widths + signs).to_le_bytes()
    }

    /// The sets of eight planes that cover the widest block: 0, 1, 2 or 4.
    #[inline(always)]
    pub fn plane_sets(&self) -> usize {
        match u64::from_le_bytes(self.widths) {
            0 => 0,
            widths if widths & (24 * EACH) == 0 => 1,
            widths if widths & (16 * EACH) == 0 => 2,
            _ => 4,
        }
    }

    /// The bytes of the offset, for elements of `size` bytes.
    #[inline(always)]
    pub fn offset_len(&self, size: usize) -> usize {
        usize::from(self.centred) * size
    }

    /// The bytes of all the tile's records, for elements of `size` bytes.
    #[inline(always)]
    pub fn stored_len(&self, size: usize) -> usize {
        let planes: usize = self.planes().into_iter().map(usize::from).sum();
        self.holes.stored_len(size) + self.offset_len(size) + 4 * planes
    }
}

/// The holes in the mask of a tile.
#[inline(always)]
pub(super) fn count_holes(mask: &[u32; BLOCKS]) -> usize {
    mask.iter().map(|word| word.count_ones() as usize).sum()
}
