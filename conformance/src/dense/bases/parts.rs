//! Writes a block as `spec/apz-bases.md` lays it out. Nothing here checks a rule.

use rand::Rng;

use super::layout::{BREAKS, Block, CASE, OTHERS, PATCHES, Script};
use crate::dense::fields::Fields;
use crate::dense::list::{bits_of, write_bits};
use crate::dense::writer::Writer;

pub(super) fn block(mut writer: Writer<'_>, block: &Block) -> Fields {
    let patches = block.script.as_ref().map_or(0, |script| script.patches.len());
    let counts = [
        (PATCHES, patches),
        (CASE, block.case.len()),
        (OTHERS, block.runs.len()),
        (BREAKS, block.breaks.len()),
    ];
    let present = counts.into_iter().filter(|&(_, count)| count > 0);
    writer.fields.push("flags", [present.fold(block.lends, |flags, (flag, _)| flags | flag)]);
    writer.number("literal count", block.literals.len());
    let bits = block.literals.iter().flat_map(|&base| bits_of(base.into(), 2));
    writer.fields.push("literals", write_bits(bits, writer.rng.random()));
    if let Some(its) = &block.script {
        script(&mut writer, its);
    }
    rows(&mut writer, "case count", ["case gaps"], block.case.as_chunks().0);
    rows(&mut writer, "run count", ["run gaps", "run sizes", "run bytes"], &block.runs);
    writer.number("style", block.style as usize);
    writer.number("column", block.column);
    rows(&mut writer, "break count", ["stretches", "break sizes", "styles"], &block.breaks);
    writer.fields.push("raw", &block.raw[..]);
    writer.fields
}

fn script(writer: &mut Writer<'_>, script: &Script) {
    writer.number("bases", script.bases);
    writer.number("steps", script.moves.len());
    writer.columns(["moves"], script.moves.as_chunks().0);
    writer.columns(["lengths"], script.lengths.as_chunks().0);
    writer.number("jumps", script.addresses.len());
    writer.fields.push("address bits", [script.address_bits as u8]);
    let bits = script.addresses.iter().flat_map(|&address| bits_of(address, script.address_bits));
    writer.fields.push("addresses", write_bits(bits, writer.rng.random()));
    rows(writer, "patch count", ["patches"], script.patches.as_chunks().0);
}

/// A count and its lists, unless there are no rows.
fn rows<const N: usize>(
    writer: &mut Writer<'_>,
    count: &'static str,
    lists: [&'static str; N],
    rows: &[[u32; N]],
) {
    if !rows.is_empty() {
        writer.number(count, rows.len());
        writer.columns(lists, rows);
    }
}
