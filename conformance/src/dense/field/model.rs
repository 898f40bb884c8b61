//! Sections 1 and 2: the model as it is stored, and the grid that it describes.

use super::bits::{Reader, Writer};
use super::values::{self, EXACT, LINEAR, LOG};
use crate::bytes::leb;
use crate::dense::cursor::{Cursor, Verdict, require};

pub(super) const CLASSES: [usize; 7] = [1, 2, 4, 3, 5, 6, 7];
pub(super) const ESCAPE: i64 = 127;
pub(super) const SLOTS: usize = 2048;
pub(super) const HAS_FILL: usize = 0x40;
pub(super) const SLOPED: usize = 0x80;

/// An offset along x, y and z, and whether the tap is one-sided.
pub(super) type Tap = ([i64; 3], bool);

#[derive(Clone, Default)]
pub(super) struct Filter {
    pub(super) first: Tap,
    /// The other taps of the prediction, with their weights.
    pub(super) others: Vec<(Tap, i64)>,
    pub(super) context: [Tap; 3],
}

/// The first table less 1, and the distances between the thresholds.
pub(super) type Choice = (usize, Vec<usize>);

/// Every field as it is stored, so that a case can put anything there.
#[derive(Clone, Default)]
pub(super) struct Model {
    pub(super) element: usize,
    pub(super) bound_kind: usize,
    pub(super) map: usize,
    /// Without the rank.
    pub(super) flags: usize,
    pub(super) lags: usize,
    /// The length and the extent.
    pub(super) axes: Vec<(usize, usize)>,
    /// The bound, and the greatest error and the fill value if they are there.
    pub(super) promise: Vec<f64>,
    pub(super) top: usize,
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) log_origin: f64,
    pub(super) unit: f64,
    pub(super) exact_origin: usize,
    pub(super) steps: [u8; 5],
    /// One for each stored pass.
    pub(super) filters: Vec<Option<Filter>>,
    /// The frequency of the escape, and those of the magnitudes from the last down.
    pub(super) tables: Vec<Vec<usize>>,
    pub(super) choices: Vec<Option<Choice>>,
}

impl Model {
    pub(super) fn read(bytes: &[u8]) -> Verdict<Self> {
        let cursor = &mut Cursor::new(bytes, "V1");
        let (codes, flags, lags) = (cursor.int(1)?, cursor.int(1)?, cursor.int(1)?);
        let (element, bound_kind, map) = (codes % 4, codes / 4 % 4, codes / 16);
        require(map <= EXACT && flags % 16 <= 8 && lags < 64, "V1")?;
        let mut it =
            Self { element, bound_kind, map, flags: flags / 16 * 16, lags, ..Self::default() };
        for _ in 0..flags % 16 {
            it.axes.push((cursor.leb(63)?, cursor.leb(32)?));
        }
        it.check_grid()?;

        let float = |cursor: &mut Cursor<'_>| Ok(f64::from_bits(cursor.int(8)? as u64));
        let sizes = 1 + usize::from(matches!(bound_kind, 1 | 2));
        for _ in 0..sizes + usize::from(flags & HAS_FILL != 0) {
            it.promise.push(float(cursor)?);
        }
        require(it.promise[..sizes].iter().all(|&size| size.is_finite() && size >= 0.0), "V3")?;
        (it.top, it.min, it.max) = (cursor.leb(63)?, float(cursor)?, float(cursor)?);
        match map {
            LINEAR => it.unit = float(cursor)?,
            LOG => (it.log_origin, it.unit) = (float(cursor)?, float(cursor)?),
            _ => it.exact_origin = cursor.leb(63)?,
        }
        require(it.is_scale_sound(), "V4")?;
        it.steps.copy_from_slice(cursor.take(5)?);
        it.read_coding(&mut Reader::new(cursor))?;
        require(cursor.rest.is_empty(), "V1").map(|()| it)
    }

    fn check_grid(&self) -> Verdict<()> {
        let values = self.axes.iter().try_fold(1usize, |all, axis| all.checked_mul(axis.0));
        require(values.is_some_and(|values| (1..1 << 60).contains(&values)), "V2")?;
        require(self.axes.last().is_none_or(|axis| axis.1 > 0), "V2")?;
        let spanned = self.grid().into_iter().filter(|axis| axis.1 > 1);
        require(self.grid().iter().all(|axis| axis.1 <= axis.0) && self.spanned() <= 3, "V2")?;
        require(spanned.map(|axis| 2 * (axis.1 as u128 / 2 + 3)).product::<u128>() <= 57_000, "V2")
    }

    fn is_scale_sound(&self) -> bool {
        let is_value =
            |value: f64| value.is_finite() && values::round(self.element, value) == value;
        let is_unit = self.unit.is_finite() && self.unit > 0.0;
        (is_value(self.min) && is_value(self.max) && self.min <= self.max)
            && match self.map {
                LINEAR => is_unit,
                LOG => {
                    is_unit
                        && self.log_origin >= 1.0
                        && self.log_origin + self.top as f64 * self.unit <= 2047.0
                }
                _ => self.exact_origin + self.top < 1 << (8 * self.value_len() - 1),
            }
    }

    fn read_coding(&mut self, bits: &mut Reader<'_, '_>) -> Verdict<()> {
        for class in self.stored_classes() {
            let filter = (bits.take(1)? == 1).then(|| read_filter(bits, class));
            self.filters.push(filter.transpose()?);
        }
        let count = bits.take(4)? + 1;
        require(count <= 12, "V7")?;
        for _ in 0..count {
            let (last, mut table) = (bits.take(7)?, Vec::new());
            require(last < 127, "V7")?;
            for _ in 0..=last {
                table.push(bits.golomb(order_after(table.last()), "V7")? + 1);
                require(2 * table.iter().sum::<usize>() - table[0] < SLOTS, "V7")?;
            }
            self.tables.push(table);
        }
        for _ in self.stored_classes() {
            let choice = (bits.take(1)? == 1).then(|| read_choice(bits, count));
            self.choices.push(choice.transpose()?);
        }
        Ok(())
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        let codes = self.element + 4 * self.bound_kind + 16 * self.map;
        let mut bytes = vec![codes as u8, (self.flags + self.axes.len()) as u8, self.lags as u8];
        bytes.extend(self.axes.iter().flat_map(|axis| [leb(axis.0, 1), leb(axis.1, 1)]).flatten());
        let floats = |all: &[f64]| Vec::from_iter(all.iter().flat_map(|it| it.to_le_bytes()));
        bytes.extend(
            [floats(&self.promise), leb(self.top, 1), floats(&[self.min, self.max])].concat(),
        );
        bytes.extend(match self.map {
            LINEAR => floats(&[self.unit]),
            LOG => floats(&[self.log_origin, self.unit]),
            _ => leb(self.exact_origin, 1),
        });
        bytes.extend(self.steps);

        let bits = &mut Writer::default();
        for filter in &self.filters {
            bits.push(filter.is_some().into(), 1);
            let Some(Filter { first, others, context }) = filter else { continue };
            bits.push(others.len(), 3);
            for (offset, is_one_sided) in
                [first].into_iter().chain(others.iter().map(|it| &it.0)).chain(context)
            {
                offset.iter().for_each(|&part| bits.push(part as usize, 3));
                bits.push((*is_one_sided).into(), 1);
            }
            others.iter().for_each(|other| bits.push(other.1 as usize, 12));
        }
        bits.push(self.tables.len() - 1, 4);
        for table in &self.tables {
            bits.push(table.len() - 1, 7);
            (0..table.len())
                .for_each(|i| bits.golomb(table[i] - 1, order_after(table[..i].last())));
        }
        for choice in &self.choices {
            bits.push(choice.is_some().into(), 1);
            let Some((first, distances)) = choice else { continue };
            bits.push(first + 16 * distances.len(), 8);
            distances.iter().for_each(|&distance| bits.golomb(distance, 1));
        }
        [bytes, bits.bytes()].concat()
    }

    pub(super) fn value_len(&self) -> usize {
        [2, 2, 4, 8][self.element]
    }

    /// The length and the extent of each axis of the grid, of which there is at least one.
    pub(super) fn grid(&self) -> Vec<(usize, usize)> {
        let groups = self.axes.split_inclusive(|axis| axis.1 > 0);
        let joined = |group: &[(usize, usize)]| {
            (group.iter().map(|it| it.0).product(), group[group.len() - 1].1)
        };
        groups.map(joined).chain(self.axes.is_empty().then_some((1, 1))).collect()
    }

    fn spanned(&self) -> usize {
        self.axes.iter().filter(|axis| axis.1 > 1).count()
    }

    /// The class of each stored pass.
    pub(super) fn stored_classes(&self) -> Vec<usize> {
        CLASSES
            .into_iter()
            .filter(|class| *class < 1 << self.spanned().min(3))
            .flat_map(|class| [class; 5])
            .collect()
    }

    /// What `stored` says of the pass of this tier and class.
    pub(super) fn of_pass<T: Clone + Default>(
        &self,
        stored: &[Option<T>],
        tier: usize,
        class: usize,
    ) -> T {
        let first =
            self.stored_classes().iter().position(|&it| it == class).expect("a class of the tile");
        stored[first..first + 5 - tier].iter().rev().flatten().next().cloned().unwrap_or_default()
    }

    /// Each token of a table, which counts from 0 here, and its frequency, in the order of the slots.
    pub(super) fn tokens(&self, table: usize) -> Vec<(i64, usize)> {
        let (escape, others) = self.tables[table].split_first().expect("the escape");
        let signed =
            others.iter().rev().zip(1..).flat_map(|(&count, it)| [(it, count), (-it, count)]);
        let zero = SLOTS - escape - 2 * others.iter().sum::<usize>();
        [(0, zero)].into_iter().chain(signed).chain([(ESCAPE, *escape)]).collect()
    }

    /// For each tile of a block of `len` bytes, its size along x, y and z, and the places of its values.
    pub(super) fn tiles(&self, len: usize) -> Verdict<Vec<([usize; 3], Vec<usize>)>> {
        let mut grid = self.grid();
        let row = grid[1..].iter().map(|axis| axis.0).product::<usize>() * self.value_len();
        require(len.is_multiple_of(row) && len / row <= grid[0].0, "V8")?;
        grid[0].0 = len / row;
        let mut tiles = vec![([1; 3], vec![0])];
        for (len, extent) in grid {
            let cut = |(size, places): &([usize; 3], Vec<usize>), start: usize| {
                let along = start..len.min(start + extent);
                let size = if extent > 1 { [along.len(), size[0], size[1]] } else { *size };
                (
                    size,
                    places
                        .iter()
                        .flat_map(|place| along.clone().map(move |i| place * len + i))
                        .collect(),
                )
            };
            tiles = tiles
                .iter()
                .flat_map(|tile| (0..len).step_by(extent).map(|start| cut(tile, start)))
                .collect();
        }
        Ok(tiles)
    }
}

fn order_after(frequency: Option<&usize>) -> usize {
    frequency.map_or(2, |&it| it.max(2)).ilog2() as usize - 1
}

fn read_filter(bits: &mut Reader<'_, '_>, class: usize) -> Verdict<Filter> {
    let (count, mut taps) = (bits.take(3)? + 1, Vec::new());
    for _ in 0..count + 3 {
        let offset = [bits.signed(3)?, bits.signed(3)?, bits.signed(3)?];
        require((0..3).all(|axis| offset[axis].abs() <= 2 + (class >> axis & 1) as i64), "V5")?;
        taps.push((offset, bits.take(1)? == 1));
    }
    let others =
        taps[1..count].iter().map(|&tap| Ok((tap, bits.signed(12)?))).collect::<Verdict<_>>()?;
    Ok(Filter { first: taps[0], others, context: [taps[count], taps[count + 1], taps[count + 2]] })
}

fn read_choice(bits: &mut Reader<'_, '_>, tables: usize) -> Verdict<Choice> {
    let (first, count) = (bits.take(4)?, bits.take(4)?);
    require(first + count < tables, "V6")?;
    let distances: Vec<usize> = (0..count).map(|_| bits.golomb(1, "V6")).collect::<Verdict<_>>()?;
    require(distances.iter().sum::<usize>() < 256, "V6").map(|()| (first, distances))
}
