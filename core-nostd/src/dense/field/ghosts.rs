//! Extends a class past the edges of its tile (`spec/apz-field.md`, section 5).
//!
//! Ghosts are made when a tap first needs them. Extending along one axis and then along another gives
//! the same in either order.

use super::level::{Class, Ghosts, Level};
use super::word::{Word, along, piece, piece_mut, vectorised};
use crate::Isa;

/// Fills the `wanted` ghosts of `level` with the cells at the edges, unless they are `made`.
pub(super) fn repeat<T: Copy>(
    isa: Isa,
    (level, cells): (&Level, &mut [T]),
    wanted: Ghosts,
    made: &mut Ghosts,
) {
    add(isa, (level, cells), wanted, made, |edge, _| edge);
}

/// Fills them so that they continue the slope there.
pub(super) fn slope<W: Word>(
    isa: Isa,
    (level, cells): (&Level, &mut [W]),
    wanted: Ghosts,
    made: &mut Ghosts,
) {
    add(isa, (level, cells), wanted, made, |edge, inner| edge + edge - inner);
}

/// `next(edge, inner)` is the cell past `edge`.
#[inline(always)]
fn add<T: Copy>(
    isa: Isa,
    (level, cells): (&Level, &mut [T]),
    wanted: Ghosts,
    made: &mut Ghosts,
    next: impl Fn(T, T) -> T + Copy,
) {
    for class in level.classes_of(wanted & !*made) {
        let axes = [wanted & !*made, *made].map(|it| (it >> (4 * class.number)) as u8);
        extend(isa, &class, &mut cells[class.extent()], axes, next);
    }
    *made |= wanted;
}

/// Extends the `cells` of `class` along the `new` axes, and with them its ghosts along the `old`.
#[inline(always)]
fn extend<T: Copy>(
    isa: Isa,
    class: &Class,
    cells: &mut [T],
    [new, old]: [u8; 2],
    next: impl Fn(T, T) -> T + Copy,
) {
    let ([width, height, depth], [_, row_len, plane_len, _]) = (class.count, class.level.pitch);
    // Which of `all` cells are set. If an axis has more than one cell, a ghost comes first.
    let set = |axis: usize, all: usize| {
        let (len, is_whole) = (class.level.pitch[axis], old >> axis & 1 != 0);
        if is_whole || all == len { 0..all } else { len..len + class.count[axis] * len }
    };
    let (rows, planes) = (set(1, plane_len), set(2, cells.len()));
    vectorised(
        isa,
        #[inline(always)]
        move || {
            let mut rest = &mut cells[if new & 1 != 0 { planes.clone() } else { 0..0 }];
            while let Some(plane) = rest.split_off_mut(..plane_len) {
                let mut rows = &mut plane[rows.clone()];
                while let Some(row) = rows.split_off_mut(..row_len) {
                    extend_pieces::<_, 1>(row, (1, width), 0, next);
                }
            }
            let axes = [
                (2, planes, [row_len, height, plane_len]),
                (4, 0..cells.len(), [plane_len, depth, cells.len()]),
            ];
            for (axis, part, shape) in axes {
                if new & axis != 0 {
                    extend_slices(&mut cells[part], shape, next);
                }
            }
        },
    );
}

/// Each `stack` of `cells` is slices of `len`, of which `count` from the second on are set. Fills
/// the others.
#[inline(always)]
fn extend_slices<T: Copy>(
    mut cells: &mut [T],
    [len, count, stack]: [usize; 3],
    next: impl Fn(T, T) -> T + Copy,
) {
    // The last piece overlaps the one before, since it must not pass the end.
    macro_rules! in_pieces_of {
        ($n:literal) => {
            while let Some(stack) = cells.split_off_mut(..stack) {
                along::<$n>(
                    len,
                    #[inline(always)]
                    |at| extend_pieces::<_, $n>(stack, (len, count), at.min(len - $n), next),
                );
            }
        };
    }
    match len {
        64.. if size_of::<T>() == 1 => in_pieces_of!(64),
        16.. => in_pieces_of!(16),
        8.. => in_pieces_of!(8),
        4.. => in_pieces_of!(4),
        _ => in_pieces_of!(1),
    }
}

/// The same for `N` cells of each slice, from number `at` on.
#[inline(always)]
fn extend_pieces<T: Copy, const N: usize>(
    cells: &mut [T],
    (len, count): (usize, usize),
    at: usize,
    next: impl Fn(T, T) -> T,
) {
    let past = |edge: [T; N], inner: [T; N]| {
        let mut ghosts = edge;
        for i in 0..N {
            ghosts[i] = next(edge[i], inner[i]);
        }
        ghosts
    };
    let (end, place) = (cells.len() - len + at, |slice: usize| slice * len + at);
    *piece_mut(cells, at) = past(piece(cells, place(1)), piece(cells, place(count.min(2))));
    let (last, inner) = (place(count), place(count.max(2) - 1));
    // One ghost or two follow. If it is one, it overwrites the second.
    *piece_mut(cells, end) =
        past(past(piece(cells, last), piece(cells, inner)), piece(cells, last));
    *piece_mut(cells, place(count + 1)) = past(piece(cells, last), piece(cells, inner));
}
