//! Writes a model as the payload of a shared record (`spec/apz-field.md`, section 1).

use apexz_core::dense::field::{Bound, Header, Promise};
use apexz_core::low_level::dense::field::{
    Choice, Coding, ESCAPE, Filter, Map, PerPass, PromiseExt, Scale, Table, WEIGHT_BITS, flag,
    stored_passes,
};

use super::tiling::Tiling;
use crate::entropy::{BitWriter, push_leb};

/// The stored model.
pub(super) fn model(
    header: &Header,
    promise: &Promise,
    scale: &Scale,
    tiling: &Tiling,
    coding: &Coding,
) -> Vec<u8> {
    let flags = [
        (flag::FORTRAN_ORDER, header.shape.is_fortran_order()),
        (flag::BIG_ENDIAN, header.big_endian),
        (flag::FILL, promise.fill.is_some()),
        (flag::SLOPED_GHOSTS, coding.layout.has_sloped_ghosts),
    ];
    let (map, floats, exact) = match scale.map {
        Map::Linear { unit } => (0, vec![unit], None),
        Map::Log { origin, unit } => (1, vec![origin, unit], None),
        Map::Exact { origin } => (2, Vec::new(), Some(origin)),
    };
    let mut out = vec![
        header.element as u8 | promise.code() << 2 | map << 4,
        flags
            .iter()
            .fold(tiling.dims.len() as u8, |all, &(flag, is_set)| all | (flag * u8::from(is_set))),
        coding.layout.lags.iter().rfold(0, |all, lag| all << 2 | lag),
    ];
    for (&len, &extent) in tiling.dims.iter().zip(&tiling.extents) {
        push_leb(&mut out, len);
        push_leb(&mut out, extent);
    }
    let derived = promise.max_error.filter(|_| !matches!(promise.bound, Bound::Absolute(_)));
    out.extend(
        [promise.bound.value()]
            .into_iter()
            .chain(derived)
            .chain(promise.fill)
            .flat_map(f64::to_le_bytes),
    );
    push_leb(&mut out, scale.top as u64);
    out.extend([scale.min, scale.max].into_iter().chain(floats).flat_map(f64::to_le_bytes));
    exact.into_iter().for_each(|origin| push_leb(&mut out, origin));
    out.extend(coding.steps);

    let axes = tiling.extents.iter().filter(|&&extent| extent > 1).count();
    let mut bits = BitWriter::new(&mut out);
    push_each(&mut bits, axes, &coding.filters, push_filter);
    bits.push(coding.table_count as u32 - 1, 4);
    coding.tables[..coding.table_count].iter().for_each(|table| push_table(&mut bits, table));
    push_each(&mut bits, axes, &coding.choices, push_choice);
    bits.finish();
    out
}

/// Appends an exponential Golomb code.
#[inline]
pub(super) fn push_golomb(bits: &mut BitWriter<'_>, number: u32, order: u32) {
    let number = number + (1 << order);
    let width = number.ilog2();
    bits.push(1 << (width - order), width - order + 1);
    bits.push(number - (1 << width), width);
}

fn push_each<T: Copy + Default + PartialEq>(
    bits: &mut BitWriter<'_>,
    axes: usize,
    all: &PerPass<T>,
    push: fn(&mut BitWriter<'_>, &T),
) {
    for (tier, class) in stored_passes(axes) {
        let is_new = all.0[tier][class] != all.coarser(tier, class);
        bits.push(is_new.into(), 1);
        if is_new {
            push(bits, &all.0[tier][class]);
        }
    }
}

fn push_filter(bits: &mut BitWriter<'_>, filter: &Filter) {
    bits.push(filter.len as u32 - 1, 3);
    for tap in filter.taps[..filter.len].iter().chain(&filter.context) {
        tap.offset.iter().for_each(|&offset| bits.push(offset as u32 % 8, 3));
        bits.push(tap.is_one_sided.into(), 1);
    }
    for &weight in &filter.weights[1..filter.len] {
        bits.push(weight as u32 % (1 << WEIGHT_BITS), WEIGHT_BITS);
    }
}

fn push_table(bits: &mut BitWriter<'_>, Table(slots): &Table) {
    let last = slots[..ESCAPE as usize].iter().rposition(|&count| count > 0).unwrap_or(0);
    bits.push(last as u32, 7);
    let mut previous = 1;
    for &count in [&slots[ESCAPE as usize]].into_iter().chain(slots[1..=last].iter().rev()) {
        push_golomb(bits, u32::from(count) - 1, Table::order_after(previous));
        previous = count;
    }
}

fn push_choice(bits: &mut BitWriter<'_>, choice: &Choice) {
    bits.push(u32::from(choice.first) - 1, 4);
    bits.push(choice.len as u32, 4);
    let mut previous = 0;
    for &threshold in &choice.thresholds[..choice.len] {
        push_golomb(bits, (threshold - previous).into(), Choice::ORDER);
        previous = threshold;
    }
}
