//! Every CPU route through the float decoder.

use apexz::float::{Array, Element, Selection};
use apexz::low_level::Isa;
use apexz::low_level::float::with_element;
use apexz_core::low_level::WithIsa;
use apexz_core::{Source, float as core};

use super::judge;
use crate::decoder::Answer;
use crate::lossless::Flash;
use crate::{Decoder, Failure, Feature, Task, vector_units};

pub(crate) fn decoders() -> Vec<Decoder> {
    let mut all = vec![
        Decoder::new(Task::Float, "judge", |bytes| {
            judge(bytes).map_err(|rule| Failure::Refused(Some(rule.into())))
        })
        .without(Feature::Trailer),
        Decoder::new(Task::Float, "core, reader, ranges", |bytes| {
            core_ranges((&Flash(bytes)).into(), Isa::best(), 13)
        }),
        Decoder::new(Task::Float, "std, threads", |bytes| {
            let array = Array::new(bytes)?.threads(3);
            with_element!(array.header().element, F => Ok(little_endian(array.to_vec::<F>()?)))
        }),
        Decoder::new(Task::Float, "std, stream", |bytes| {
            let mut out = Vec::new();
            Array::new(bytes)?.threads(2).write_raw(&mut out)?;
            Ok(out)
        }),
        Decoder::new(Task::Float, "std, verify", |bytes| {
            Array::new(bytes)?.verify()?;
            core_ranges(bytes.into(), Isa::best(), 1)
        })
        .verifying(),
        Decoder::new(Task::Float, "std, selection", |bytes| {
            let (array, mut out) = (Array::new(bytes)?, Vec::new());
            let all = Selection::new(&array.header().shape, &[]).expect("no index can be wrong");
            array.write_selection(&all, &mut out)?;
            Ok(out)
        })
        // A selection comes in C order.
        .only(|case| case.bytes.get(13).is_none_or(|flags| flags & 2 == 0)),
    ];
    for (unit, isa) in vector_units() {
        all.push(Decoder::with(Task::Float, format!("core, {unit}"), &isa, |&isa, bytes| {
            core_ranges(bytes.into(), isa, 1)
        }));
    }
    all
}

fn little_endian<F: Element>(mut values: Vec<F>) -> Vec<u8> {
    values.iter_mut().for_each(|value| *value = value.to_le());
    bytemuck::cast_slice(&values).to_vec()
}

/// Reads the array in `count` uneven ranges, last first, into dirty buffers.
fn core_ranges(source: Source<'_>, isa: Isa, count: usize) -> Answer {
    let array = core::Array::open(source)?.with_isa(isa);
    let (len, mut scratch) = (array.header().shape.len() as usize, vec![0xA5; array.scratch_len()]);
    with_element!(array.header().element, F => {
        let (mut values, each): (Vec<F>, _) = (vec![-7.5; len], len / count + 1);
        for (i, range) in values.chunks_mut(each).enumerate().rev() {
            array.read((i * each) as u64, range, &mut scratch)?;
        }
        Ok(little_endian(values))
    })
}
