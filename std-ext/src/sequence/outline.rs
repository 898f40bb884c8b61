//! The groups of an index, for a device that finds records by itself.

use std::ops::Range;

use super::lookup::Sequences;
use crate::Result;

/// Shows `visit` the numbers and the text of each group's records, in order. It decodes no text.
pub fn for_each_group(
    sequences: &Sequences<'_>,
    mut visit: impl FnMut(Range<u64>, Range<u64>) -> Result<()>,
) -> Result<()> {
    let mut walk = sequences.walk(0..sequences.count());
    while walk.next_page(|_, group| visit(group.records.clone(), group.text.clone()))? {}
    Ok(())
}
