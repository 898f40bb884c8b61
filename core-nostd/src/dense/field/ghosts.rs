//! Extends a class past the edges of its tile (`spec/apz-field.md`, section 5).

use super::level::Class;
use super::word::{Word, along, piece, piece_mut, vectorised};
use crate::Isa;

/// Fills the ghosts of `class` with the cells at its edges.
pub(super) fn repeat<T: Copy>(isa: Isa, class: &Class, cells: &mut [T]) {
    extend(isa, class, cells, |edge, _| edge);
}

/// Fills them so that they continue the slope there.
pub(super) fn slope<W: Word>(isa: Isa, class: &Class, cells: &mut [W]) {
    extend(isa, class, cells, |edge, inner| edge + edge - inner);
}

/// Goes along one axis after another. `next(edge, inner)` is the cell past `edge`.
#[inline(always)]
fn extend<T: Copy>(isa: Isa, class: &Class, cells: &mut [T], next: impl Fn(T, T) -> T + Copy) {
    let ([width, height, depth], [_, row_len, plane_len, _]) = (class.count, class.level.pitch);
    let cells = &mut cells[class.extent()];
    // An axis has ghosts if it has more than one cell, and then one of them comes first.
    let [has_x, has_y, has_z] = [row_len > 1, plane_len > row_len, cells.len() > plane_len];
    let (first_row, first_plane) = (usize::from(has_y) * row_len, usize::from(has_z) * plane_len);
    vectorised(
        isa,
        #[inline(always)]
        move || {
            for z in 0..if has_x { depth } else { 0 } {
                let mut rows =
                    &mut cells[first_plane + z * plane_len + first_row..][..height * row_len];
                while let Some(row) = rows.split_off_mut(..row_len) {
                    extend_pieces::<_, 1>(row, (1, width), 0, next);
                }
            }
            let planes = first_plane..first_plane + depth * plane_len;
            let axes = [
                (has_y, planes, [row_len, height, plane_len]),
                (has_z, 0..cells.len(), [plane_len, depth, cells.len()]),
            ];
            for (has_ghosts, part, shape) in axes {
                if has_ghosts {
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
