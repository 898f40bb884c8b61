//! The judge of a block of bases or of copies.

use std::iter::repeat_n;
use std::ops::Range;

use super::layout::{
    self, BREAKS, Block, CASE, FOUNDER, JUMP, OTHERS, PATCHES, POOL, Place, Script,
};
use crate::dense::cursor::{Cursor, Verdict, require};
use crate::dense::kind::{Context, Loan};
use crate::dense::list::{self, read_bits, value_of};

pub(super) fn block(
    context: &mut Context,
    payload: &[u8],
    len: usize,
    is_copies: bool,
) -> Verdict<Vec<u8>> {
    let block = Fields { cursor: Cursor::new(payload, "G1"), flags: 0, len }.block(is_copies)?;
    let mut copies = Vec::new();
    let bases = match &block.script {
        Some(script) => run(context, &block, (script, len), &mut copies)?,
        None => block.literals.clone(),
    };
    let text = text(&block, &bases, len)?;
    if len <= layout::MAX_LENDER_LEN {
        let (start, work) = (context.start, payload.len() / 16);
        if block.lends & POOL != 0 || !is_copies && context.states_end {
            context.pool.push(Loan { start, bases: block.literals, work, copies: Vec::new() });
        }
        if let Some(script) = block.script.filter(|_| block.lends & FOUNDER != 0) {
            let work = work + 4 * script.moves.len() + script.patches.len();
            context.founders.push(Loan { start, bases, work, copies });
        }
    }
    Ok(text)
}

/// What is left of the payload of a block of `len` bytes.
struct Fields<'a> {
    cursor: Cursor<'a>,
    flags: u8,
    len: usize,
}

impl Fields<'_> {
    fn block(mut self, is_copies: bool) -> Verdict<Block> {
        self.flags = self.cursor.int(1)? as u8;
        require(self.flags < 64 && (is_copies || self.flags & (FOUNDER | PATCHES) == 0), "G2")?;
        let count = self.cursor.leb(32)?;
        require(count <= self.len, "G2")?;
        let bits = read_bits(&mut self.cursor, 2 * count)?;
        Ok(Block {
            lends: self.flags & (POOL | FOUNDER),
            literals: bits.chunks(2).map(|bits| value_of(bits) as u8).collect(),
            script: if is_copies { Some(self.script()?) } else { None },
            case: self.rows::<1>(CASE)?.into_flattened(),
            runs: self.rows(OTHERS)?,
            style: self.cursor.leb(32)? as u32,
            column: self.cursor.leb(32)?,
            breaks: self.rows(BREAKS)?,
            raw: self.cursor.rest.to_vec(),
        })
    }

    fn list(&mut self, n: usize) -> Verdict<Vec<u32>> {
        if n == 0 { Ok(Vec::new()) } else { list::read(&mut self.cursor, n).map_err(|_| "G1") }
    }

    /// A count and `N` lists of that many values, if the block has this flag.
    fn rows<const N: usize>(&mut self, flag: u8) -> Verdict<Vec<[u32; N]>> {
        let count =
            if self.flags & flag != 0 { self.cursor.leb(32)? } else { return Ok(Vec::new()) };
        require((1..=self.len).contains(&count), "G2")?;
        let lists = (0..N).map(|_| self.list(count)).collect::<Verdict<Vec<_>>>()?;
        Ok((0..count).map(|row| std::array::from_fn(|column| lists[column][row])).collect())
    }

    fn script(&mut self) -> Verdict<Script> {
        let (bases, steps) = (self.cursor.leb(32)?, self.cursor.leb(32)?);
        require(bases <= self.len && (1..=bases / 8 + 16).contains(&steps), "G6")?;
        let (moves, lengths) = (self.list(steps)?, self.list(steps - 1)?);
        let (jumps, w) = (self.cursor.leb(32)?, self.cursor.int(1)?);
        require(jumps <= steps && w <= 48, "G6")?;
        let bits = read_bits(&mut self.cursor, jumps * w)?;
        let address =
            |i: usize| bits[i * w..][..w].iter().rfold(0, |sum, &bit| 2 * sum + u64::from(bit));
        let (addresses, patches) = ((0..jumps).map(address).collect(), self.rows::<1>(PATCHES)?);
        Ok(Script {
            bases,
            moves,
            lengths,
            address_bits: w,
            addresses,
            patches: patches.into_flattened(),
        })
    }
}

/// The bases of a block of copies. Those that each copy gives go to `copies`, with its work.
fn run(
    context: &Context,
    block: &Block,
    (script, len): (&Script, usize),
    copies: &mut Vec<(Range<usize>, usize)>,
) -> Verdict<Vec<u8>> {
    let (mut bases, mut place, mut spare_work) =
        (Vec::new(), Place::default(), layout::max_work(len));
    let (mut literals, mut addresses) =
        (Cursor::new(&block.literals, "G7"), script.addresses.iter());
    for (step, &code) in script.moves.iter().enumerate() {
        let address = if code % 4 == JUMP { *addresses.next().ok_or("G7")? } else { 0 };
        bases.extend(literals.take(place.make(code, address))?);
        require(!place.is_in_founders || block.lends & FOUNDER == 0, "G8")?;
        let left = script.bases.checked_sub(bases.len()).ok_or("G7")?;
        let length = script.lengths.get(step).map_or(left, |&length| length as usize);
        require(length <= left, "G7")?;
        let end = bases.len() + length;
        bases.extend(place.ahead(context).take(length));
        require(bases.len() == end, "G8")?;
        let work = place.work(context, length);
        spare_work = spare_work.checked_sub(work).ok_or("G9")?;
        copies.extend((length > 0).then_some((end - length..end, work)));
        place.advance(length as i64);
    }
    require(literals.rest.is_empty() && addresses.len() == 0, "G7")?;

    let mut at = 0;
    for &patch in &script.patches {
        at += patch as usize / 3;
        *bases.get_mut(at).ok_or("G7")? ^= (patch % 3) as u8 + 1;
        at += 1;
    }
    Ok(bases)
}

fn text(block: &Block, bases: &[u8], len: usize) -> Verdict<Vec<u8>> {
    let sum = |rows: &[[u32; 3]], column: usize| {
        rows.iter().map(|row| row[column] as usize).sum::<usize>()
    };
    let Block { runs, breaks, style, column, .. } = block;
    require(block.case.iter().map(|&gap| gap as usize).sum::<usize>() <= bases.len(), "G3")?;
    require(sum(runs, 0) <= bases.len(), "G3")?;
    require(
        runs.iter().all(|&[_, size, byte]| (1..=len).contains(&(size as usize)) && byte < 256),
        "G3",
    )?;
    require(
        breaks.iter().map(|row| &row[2]).chain([style]).all(|style| style / 2 <= 1 << 26),
        "G4",
    )?;
    require(*column < layout::stride(*style) && (*column == 0 || style / 2 > 0), "G4")?;
    require(sum(breaks, 0) + sum(breaks, 1) <= len && sum(breaks, 1) == block.raw.len(), "G4")?;
    let text = block.text(len);
    require(text.iter().filter(|byte| byte.is_none()).count() == bases.len() + sum(runs, 1), "G5")?;

    let gaps = block.case.iter().map(|&gap| gap as usize).chain([bases.len()]);
    let cases =
        gaps.zip([b"ACGT", b"acgt"].iter().cycle()).flat_map(|(gap, case)| repeat_n(case, gap));
    let (mut spelled, mut letters) =
        (bases.iter().zip(cases).map(|(&base, case)| case[usize::from(base)]), Vec::new());
    for &[gap, size, byte] in runs {
        letters
            .extend(spelled.by_ref().take(gap as usize).chain(repeat_n(byte as u8, size as usize)));
    }
    let mut letters = letters.into_iter().chain(spelled);
    Ok(text
        .into_iter()
        .map(|byte| byte.or_else(|| letters.next()).expect("the counts are equal"))
        .collect())
}
