//! A row of a BED file as `bedtools getfasta` prints it.

use std::ops::Range;

use apexz::low_level::sequence::quoted;

use crate::args::sequence::Getfasta;
use crate::number::whole_number;

/// The columns of a row that has blocks.
const BED12: usize = 12;

/// What to print for a row.
pub(super) struct Feature {
    pub(super) header: Vec<u8>,
    /// The row's own interval.
    pub(super) range: Range<u64>,
    /// The bases, in the order of the forward strand.
    pub(super) blocks: Vec<Range<u64>>,
    /// Why they may not be those that the user expects. It is the same for many rows.
    pub(super) doubt: Option<&'static str>,
}

/// The cells of a row.
pub(super) struct Row<'a> {
    pub(super) sequence: &'a [u8],
    pub(super) range: Range<u64>,
    pub(super) name: &'a [u8],
    /// `None` unless the strand was asked for.
    pub(super) strand: Option<&'a [u8]>,
    /// The number of cells, and those from the tenth to the twelfth: the blocks' count, sizes and starts.
    pub(super) cells: (usize, [&'a [u8]; 3]),
}

impl Feature {
    pub(super) fn new(row: Row<'_>, flags: Getfasta) -> Result<Self, String> {
        let Row { sequence, range, name, strand, cells: (count, blocks) } = row;
        let Range { start, end } = range;
        if end < start {
            return Err(format!("the range {start} to {end} of {} is reversed", quoted(sequence)));
        }
        let place = [sequence, format!(":{start}-{end}").as_bytes()].concat();
        let mut header = match flags {
            Getfasta { name: true, .. } => [name, b"::", &place].concat(),
            Getfasta { name_only: true, .. } => name.to_vec(),
            _ => place,
        };
        header.extend(strand.into_iter().flat_map(|strand| [b"(", strand, b")"].concat()));
        let is_split = flags.split && count == BED12;
        let blocks = if is_split { parse_blocks(start, blocks)? } else { vec![range.clone()] };
        let doubt = if flags.split && !is_split {
            Some("a row that has not exactly 12 columns is not spliced")
        } else if strand == Some(b"") {
            Some("a row without a strand is taken as forward")
        } else if blocks.iter().any(|block| block.end > end) {
            Some("a block passes the end of its row")
        } else {
            None
        };
        Ok(Self { header, range, blocks, doubt })
    }
}

/// Blocks keep the order in which they are listed, and may overlap.
fn parse_blocks(
    origin: u64,
    [count, sizes, starts]: [&[u8]; 3],
) -> Result<Vec<Range<u64>>, String> {
    let list = |cell: &[u8], what: &str| {
        let items = cell.strip_suffix(b",").unwrap_or(cell).split(|&byte| byte == b',');
        let numbers: Option<Vec<u64>> = items.map(|item| whole_number(item.trim_ascii())).collect();
        let numbers = numbers.filter(|numbers| Some(numbers.len() as u64) == whole_number(count));
        numbers.ok_or_else(|| {
            format!("expected {what} for each of {} blocks, not {}", quoted(count), quoted(cell))
        })
    };
    let (sizes, starts) = (list(sizes, "a size")?, list(starts, "a start")?);
    if sizes.contains(&0) {
        return Err("a block has the size 0".into());
    }
    let starts = starts.into_iter().map(|start| origin.saturating_add(start));
    Ok(starts.zip(sizes).map(|(start, size)| start..start.saturating_add(size)).collect())
}
