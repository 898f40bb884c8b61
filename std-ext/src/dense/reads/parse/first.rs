//! Explains the start of a block as the end of a record.
//!
//! The block may start anywhere, so this tries each part of a record in turn, invents what lies before
//! the block, and keeps the first reading that gives the same bytes.

use apexz_core::low_level::dense::reads::{COLUMNS, Shape, Style};

use super::record::{Line, Tracks, looks_like_bases, take};

/// The first record of a block.
#[derive(Default)]
pub(in crate::dense::reads) struct First {
    /// The bytes of its text before the block.
    pub(in crate::dense::reads) skip: usize,
    pub(in crate::dense::reads) name: Vec<u8>,
    pub(in crate::dense::reads) shape: Shape,
}

/// The part of a record in which a block starts.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Name,
    Bases,
    Plus,
    Qualities,
}

/// Reads `head`, which ends with a record unless it `is_cut`, and appends its values to `tracks`.
/// `next` is the shape of the record after it, if that is known.
pub(super) fn explain(
    head: &[u8],
    is_cut: bool,
    next: Option<Shape>,
    tracks: &mut Tracks,
) -> Option<First> {
    let mut rest = head;
    let lines: Vec<Line<'_>> = std::iter::from_fn(|| Line::take(&mut rest)).collect();
    let are_bases =
        |lines: &[Line<'_>]| lines.iter().take(4).all(|line| looks_like_bases(line.text));
    let plus = (1..lines.len()).find(|&i| lines[i].text.starts_with(b"+"));
    let could_repeat = next.is_none_or(|next| next.style.repeats_name());
    let is_plus = lines.len() > 1 && (matches!(lines[0].text, b"" | b"+") || could_repeat);
    let has_bases = plus.is_some() || is_cut;
    let bases_end = plus.unwrap_or(lines.len());
    let is_wrapped = next.map_or(lines.len() > 2, |next| next.style.wrap() > 0);
    let readings = [
        (
            Part::Bases,
            has_bases && are_bases(&lines[..bases_end]) && (bases_end == 1 || is_wrapped),
        ),
        (Part::Name, has_bases && lines.len() > 1 && are_bases(&lines[1..bases_end])),
        (Part::Plus, is_plus && (!is_wrapped || lines[0].text.len() < 2)),
        (Part::Name, plus.is_some()),
        (Part::Bases, plus.is_some()),
        (Part::Qualities, true),
        (Part::Plus, is_plus),
    ];
    readings.into_iter().filter(|reading| reading.1).find_map(|(part, _)| {
        let first = invent(&lines, part, plus, is_cut, next.unwrap_or_default())?;
        let end = first.shape.size().checked_sub(first.skip)?;
        (end == head.len() || is_cut && end > head.len()).then_some(())?;
        take(head, first.skip, &first.name, &first.shape, tracks).map(|_| first)
    })
}

/// Takes any `head` that ends with a LF as qualities, whatever they cost.
pub(super) fn force(head: &[u8], tracks: &mut Tracks) -> First {
    let shape = Shape { length: head.len() - 1, ..Shape::default() };
    tracks[1].extend_from_slice(&head[..shape.length]);
    First { skip: shape.start(1), name: Vec::new(), shape }
}

/// A record that `lines` could end, if they start in `part`. `plus` is the first later line with a `+`.
fn invent(
    lines: &[Line<'_>],
    part: Part,
    plus: Option<usize>,
    is_cut: bool,
    next: Shape,
) -> Option<First> {
    let none: &[Line<'_>] = &[];
    let (bases, plus_line, qualities) = match (part, plus) {
        (Part::Qualities, _) => (none, None, lines),
        (Part::Plus, _) => (none, Some(lines[0]), &lines[1..]),
        (_, Some(plus)) => {
            (&lines[usize::from(part == Part::Name)..plus], Some(lines[plus]), &lines[plus + 1..])
        }
        (_, None) => (&lines[usize::from(part == Part::Name)..], None, none),
    };
    let again = plus_line.map_or(&[][..], |line| line.text.strip_prefix(b"+").unwrap_or(line.text));
    let name = match part {
        Part::Name if again.len() < lines[0].text.len() => lines[0].text.to_vec(),
        _ if again.is_empty() => Vec::new(),
        _ => [b"@", again].concat(),
    };
    let widest = bases.iter().chain(qualities).map(|line| line.text.len()).max().unwrap_or(0);
    let wrap = match next.style.wrap() {
        wrap if widest <= wrap && bases.len().max(qualities.len()) <= 2 => wrap,
        _ if bases.len().max(qualities.len()) > 1 => widest,
        _ => 0,
    };
    let style = Style::new(lines.iter().any(|line| line.has_cr), !again.is_empty(), wrap);

    let count = |lines: &[Line<'_>]| lines.iter().map(|line| line.text.len()).sum::<usize>();
    let (seen, cut) =
        if part == Part::Bases { (count(bases), bases) } else { (count(qualities), qualities) };
    let (length, hidden) = match part {
        Part::Name => (count(bases), 0),
        Part::Plus => (seen, 0),
        Part::Bases if !is_cut => (count(qualities), count(qualities).checked_sub(seen)?),
        _ => {
            // Enough are hidden for the record to be as long as the next, or as its own qualities.
            let usual = if is_cut { seen + COLUMNS } else { next.length };
            let least = usual.max(count(qualities)).saturating_sub(seen);
            let hidden = match (wrap, cut.len()) {
                (0, _) => least,
                (_, 1) => least.next_multiple_of(wrap),
                _ => (least + cut[0].text.len()).max(1).next_multiple_of(wrap) - cut[0].text.len(),
            };
            (seen + hidden, hidden)
        }
    };
    let shape = Shape { name_len: name.len(), length, style };
    let first_len = lines[0].text.len();
    let line_end = match part {
        Part::Name => name.len(),
        Part::Plus => shape.start(1) - style.eol().len(),
        _ => shape.start(usize::from(part == Part::Qualities)) + style.span(hidden + first_len),
    };
    // A block may start between a CR and its LF.
    let is_split = style.is_crlf() && lines[0].is_closed && !lines[0].has_cr;
    Some(First { skip: (line_end + usize::from(is_split)).checked_sub(first_len)?, name, shape })
}
