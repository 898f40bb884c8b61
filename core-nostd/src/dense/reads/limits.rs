//! The numbers that the format fixes.

/// The largest block of this kind.
pub const MAX_BLOCK_LEN: usize = 1 << 17;
/// The largest payload of a tables record.
pub const MAX_TABLES_LEN: usize = 1 << 14;

/// A record's length, and the width of its lines, is under this.
pub const LENGTH_LIMIT: u32 = 1 << 20;
/// The most fields in the template of the names.
pub const MAX_FIELDS: usize = 32;
/// The most digits of a number in a name.
pub const MAX_DIGITS: usize = 8;

/// The most letters of a track, and the most symbols. Every letter is under this too.
pub const MAX_SYMBOLS: usize = 128;
/// The most letters of a track that is coded in pairs.
pub const MAX_PAIR_LETTERS: usize = 8;
/// The most tables of a track, and the most contexts.
pub const MAX_TABLES: usize = 32;
/// The most pairs of a class and a context.
pub const MAP_LEN: usize = 128;
/// The columns that have a class of their own. Later ones share that of the last.
pub const COLUMNS: usize = 512;
/// The frequencies of a table add up to two to this power.
pub const SLOT_BITS: u32 = 10;
/// The sum of a table's frequencies.
pub const SLOTS: usize = 1 << SLOT_BITS;
/// A lane has a multiple of this many symbols.
pub const STEPS: usize = 4;

/// The symbols in each lane of a track that has `symbols` before its padding.
pub const fn lane_len(symbols: usize) -> usize {
    symbols.div_ceil(STEPS * crate::entropy::rans::LANES) * STEPS
}
