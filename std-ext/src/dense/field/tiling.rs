//! Chooses the tiles and the blocks of an array.

use apexz_core::float::Shape;
use apexz_core::low_level::dense::field::{Grid, MAX_CELLS, MAX_LAG, cells};
use apexz_core::low_level::dense::{CHECK_LEN, Kind, MAX_BLOCK_SIZE};

use crate::Result;

/// Blocks are at least this long if the array is, so that their frames count for little.
const MIN_BLOCK_LEN: u64 = 2 << 20;
/// The most that a raw tile adds to its values: its first byte, its checksum and its entry.
const TILE_FRAME_LEN: u64 = 1 + CHECK_LEN as u64 + 4;
/// An axis this short is taken for components, such as x, y and z, which do not predict each other.
const MAX_COMPONENTS: u64 = 4;
/// Axes are joined until a tile can have this many values.
const MIN_TILE_VALUES: u64 = 2048;

/// For the distances 1, 2, 4 and 8, the mean magnitude of the second difference, if it was found.
pub(super) type Roughness = [Option<f64>; MAX_LAG as usize + 1];

/// How an array is cut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Tiling {
    /// The length of each axis and that of a tile, slowest first. An extent of 0 joins the next axis.
    pub(super) dims: Vec<u64>,
    pub(super) extents: Vec<u32>,
}

/// An axis of the grid in the making.
#[derive(Clone, Copy)]
struct Axis {
    len: u64,
    stride: u64,
    /// The last axis of the array that it has.
    last: usize,
}

/// An axis that tiles span.
struct Span {
    axis: Axis,
    lag: u8,
    extents: Vec<u32>,
}

impl Tiling {
    /// The tiling of an array that is not empty, and the lags of x, y and z.
    ///
    /// `measure` is given the length and the stride of an axis.
    pub(super) fn choose(
        dims: &[u64],
        value_size: usize,
        mut measure: impl FnMut(u64, u64) -> Result<Roughness>,
    ) -> Result<(Self, [u8; 3])> {
        let axis = |last| Axis { len: dims[last], stride: dims[last + 1..].iter().product(), last };
        let mut axes: Vec<Axis> = (0..dims.len()).map(axis).collect();
        while axes.first().is_some_and(|it| it.stride * value_size as u64 > MAX_BLOCK_SIZE.into()) {
            join(&mut axes, 0);
        }
        let mut tiling = Self { dims: dims.to_vec(), extents: vec![0; dims.len()] };
        loop {
            tiling.extents.fill(0);
            axes.iter().for_each(|axis| tiling.extents[axis.last] = 1);
            let spans = spans(&axes, value_size, &mut measure)?;
            let room: u64 = spans.iter().map(|span| span.axis.len).product();
            if room >= MIN_TILE_VALUES.min(dims.iter().product())
                && tiling.search(&spans, value_size)
            {
                let mut lags = spans.iter().rev().map(|span| span.lag);
                return Ok((tiling, [(); 3].map(|()| lags.next().unwrap_or(0))));
            }
            // One axis always has a tiling, so there are two to join.
            let shortest = (0..axes.len() - 1).rev().min_by_key(|&i| axes[i].len * axes[i + 1].len);
            join(&mut axes, shortest.expect("two axes"));
        }
    }

    /// Sets the extents that cost least, if any will do.
    fn search(&mut self, spans: &[Span], value_size: usize) -> bool {
        let mut candidates = vec![(0.0, 1.0, [1; 3])];
        for (i, Span { axis, lag, extents }) in spans.iter().enumerate() {
            // A cut costs in proportion to its area, and less across a rough axis.
            let weight = [1.0, 0.7, 0.49, 0.343][usize::from(*lag)];
            let extend = |&(cuts, density, size): &(f64, f64, [usize; 3])| {
                let longer = extents.iter().map(move |&extent| {
                    let (mut size, count) = (size, axis.len.div_ceil(extent.into()) as f64);
                    size[i] = extent as usize;
                    (
                        cuts + weight * (count - 1.0) / axis.len as f64,
                        density * count / axis.len as f64,
                        size,
                    )
                });
                longer.take_while(|it| cells(it.2) <= MAX_CELLS as u64)
            };
            candidates = candidates.iter().flat_map(extend).collect();
        }
        let mut best: Option<(f64, Vec<u32>)> = None;
        for (cuts, density, size) in candidates {
            let cost = cuts + 300.0 * density;
            if best.as_ref().is_none_or(|best| cost < best.0) {
                spans
                    .iter()
                    .zip(size)
                    .for_each(|(span, len)| self.extents[span.axis.last] = len as u32);
                if self.blocks(value_size).is_some() {
                    best = Some((cost, self.extents.clone()));
                }
            }
        }
        best.map(|best| self.extents = best.1).is_some()
    }

    /// The same tiles for an array of these `dims`, if they differ in no more than the slowest axis.
    pub(super) fn adapted(&self, dims: &[u64]) -> Option<Self> {
        let mut tiling = Self { dims: dims.to_vec(), extents: self.extents.clone() };
        if dims.len() != self.dims.len() || dims.get(1..) != self.dims.get(1..) {
            return None;
        }
        if let Some(first) = self.extents.iter().position(|&extent| extent > 0) {
            let rows: u64 = dims[..=first].iter().product();
            tiling.extents[first] = rows.min(self.extents[first].into()) as u32;
        }
        Some(tiling)
    }

    /// The grid and the rows of a block, if the container admits such blocks even with raw tiles.
    pub(super) fn blocks(&self, value_size: usize) -> Option<(Grid, u64)> {
        let grid = Grid::new(&Shape::new(&self.dims)?, &self.extents)?;
        let row = grid.row_len() * value_size as u64;
        let rows = MIN_BLOCK_LEN.div_ceil(row).next_multiple_of(grid.tile_rows()).min(grid.rows());
        let fits = |rows: u64| {
            let most = rows * row + grid.with_rows(rows).tiles() * TILE_FRAME_LEN + 9;
            rows * row <= MAX_BLOCK_SIZE.into()
                && most <= Kind::Field.max_payload((rows * row) as u32)
        };
        (fits(rows) && fits((grid.rows() - 1) % rows + 1)).then_some((grid, rows))
    }
}

fn join(axes: &mut Vec<Axis>, first: usize) {
    axes[first + 1].len *= axes[first].len;
    axes.remove(first);
}

/// The axes that tiles should span, slowest first.
fn spans(
    axes: &[Axis],
    value_size: usize,
    measure: &mut impl FnMut(u64, u64) -> Result<Roughness>,
) -> Result<Vec<Span>> {
    // A block has a whole tile along the slowest axis.
    let can_span = |axis: &&Axis| {
        axis.len > 1
            && (axis.last > axes[0].last
                || 3 * axis.stride * value_size as u64 <= MAX_BLOCK_SIZE.into())
    };
    let mut usable: Vec<Axis> = axes.iter().filter(can_span).copied().collect();
    let long = usable.iter().filter(|axis| axis.len > MAX_COMPONENTS);
    if long.map(|axis| axis.len).product::<u64>() >= MIN_TILE_VALUES {
        usable.retain(|axis| axis.len > MAX_COMPONENTS);
    }
    let several = usable.len() > 1;
    let measured =
        |axis: Axis| Ok((axis, if several { measure(axis.len, axis.stride)? } else { [None; _] }));
    let mut chosen: Vec<(Axis, Roughness)> =
        usable.into_iter().map(measured).collect::<Result<_>>()?;
    let nearest = |it: &(Axis, Roughness)| it.1[0].unwrap_or(f64::INFINITY);
    while chosen.len() > 3 {
        // The fastest axis stays, since a tile without it is scattered all over memory.
        let roughest = (0..chosen.len() - 1)
            .max_by(|&a, &b| nearest(&chosen[a]).total_cmp(&nearest(&chosen[b])));
        chosen.remove(roughest.expect("three axes"));
    }

    let smoothest = chosen.iter().min_by(|a, b| nearest(a).total_cmp(&nearest(b))).map(|it| it.1);
    // An axis has all its points by the level at which the smoothest is about as rough.
    let lag = |roughness: Option<f64>| {
        let is_matched =
            |it: &&Option<f64>| it.zip(roughness).is_some_and(|(it, own)| it < 1.4 * own);
        smoothest.map_or(0, |it| it[1..].iter().take_while(is_matched).count() as u8)
    };
    let least = chosen.iter().map(|it| lag(it.1[0])).min().unwrap_or(0);
    let span = |&(axis, roughness): &(Axis, Roughness)| Span {
        axis,
        lag: lag(roughness[0]) - least,
        extents: extents(axis.len, chosen.len()),
    };
    Ok(chosen.iter().map(span).collect())
}

/// The lengths that a tile with `rank` axes may have along one of length `len`, in ascending order.
///
/// With one more than a multiple of 8, the last point is decoded early, and not extrapolated.
fn extents(len: u64, rank: usize) -> Vec<u32> {
    let (len, apart) = (len.min(MAX_CELLS as u64) as u32, [4096, 32, 8][rank - 1]);
    let short = [3, 5, 9, 17].into_iter().filter(|&it| it <= apart);
    let multiples = (1..).map(|i| i * apart + u32::from(i * apart < 1024));
    short.chain(multiples).take_while(|&it| it < len).chain([len]).collect()
}
