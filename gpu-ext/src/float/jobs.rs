//! What the kernels are told and what they answer. Each struct has a twin of the same name in
//! `kernels/float/`, which describes its fields.

use apexz::float::engine;
use apexz_core::float::{ENTRY_LEN, Element, ElementType, Header, SLOT_TILES, TILE, Version};
use bytemuck::{Pod, Zeroable};

use crate::{DeviceSlice, DeviceSliceMut, Error, Result};

/// The values that one CUDA block codes at a time.
pub(super) const UNIT_VALUES: u64 = (SLOT_TILES * TILE) as u64;

/// Version 1's three rungs, then version 2.
pub(super) const ATTEMPTS: usize = 4;
pub(super) const V2_ATTEMPT: usize = 3;

/// What `seal` reports for a length while no attempt has succeeded, plus a bit for each that failed.
pub(super) const UNFINISHED: u64 = 1 << 63;

/// `value` as the kernels take a number of the array's type.
pub(super) fn constant(element: ElementType, value: f64) -> u64 {
    match element {
        ElementType::F32 => (value as f32).to_bits().into(),
        ElementType::F64 => value.to_bits(),
    }
}

/// The bytes of the entries for `count` values.
pub(super) fn table_len(count: usize) -> usize {
    count.div_ceil(TILE) * ENTRY_LEN
}

/// The units in each group of a file.
pub(super) fn slots(header: &Header) -> u32 {
    (header.tiles_per_group() / SLOT_TILES) as u32
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Array {
    pub(super) values: u64,
    pub(super) count: u64,
    pub(super) first_unit: u32,
    pub(super) units: u32,
}

/// Numbers the units of a launch's arrays.
#[derive(Default)]
pub(super) struct Units(u32);

impl Units {
    /// Tickets and grids count in 31 bits, with room to spare for blocks that draw one too many.
    const LIMIT: u64 = 1 << 30;

    /// The next array, in whole groups of `slots` units of `unit_values` each.
    pub(super) fn add<F: Element>(
        &mut self,
        values: DeviceSlice<'_, F>,
        unit_values: u64,
        slots: u32,
    ) -> Result<Array> {
        let count = values.len() as u64;
        let units = count.div_ceil(unit_values).next_multiple_of(slots.into()).max(1);
        if u64::from(self.0) + units > Self::LIMIT {
            return Err(Error::invalid("too many values for one call on the GPU"));
        }
        let array =
            Array { values: values.address(), count, first_unit: self.0, units: units as u32 };
        self.0 += array.units;
        Ok(array)
    }

    pub(super) fn total(&self) -> u32 {
        self.0
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RangeJob {
    pub(super) array: Array,
    pub(super) fill: u64,
    pub(super) reach: u64,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Range {
    pub(super) highest: u64,
    pub(super) lowest: u64,
    pub(super) skips_any: u32,
    pub(super) skips_first: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Attempt {
    pub(super) step: u64,
    pub(super) inv: u64,
    pub(super) header_bytes: u64,
    pub(super) header: [u8; Header::MAX_LEN],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EncodeJob {
    pub(super) array: Array,
    pub(super) file: u64,
    pub(super) capacity: u64,
    pub(super) slots: u32,
    pub(super) skipped: u32,
    pub(super) limit: u64,
    pub(super) fill: u64,
    pub(super) v1_words_limit: u64,
    pub(super) has_trailer: u64,
    pub(super) first_group: u64,
    pub(super) info: [u8; 16],
    pub(super) attempts: [Attempt; ATTEMPTS],
}

impl EncodeJob {
    /// A job that is yet to be given its attempts and its buffers.
    pub(super) fn new(slots: u32) -> Self {
        Self { slots, skipped: (1 << ATTEMPTS) - 1, v1_words_limit: u64::MAX, ..Self::zeroed() }
    }

    /// The same, with the attempts of a whole file.
    pub(super) fn planned(plan: &engine::Plan) -> Self {
        let first = &plan.attempts[0];
        let mut job = Self::new(slots(&first.header));
        for attempt in &plan.attempts {
            job.push(attempt, plan.header_len(&attempt.header));
        }
        let room = first.max_payload_len().checked_sub(first.header.table_len());
        job.v1_words_limit = room.map_or(0, |bytes| bytes / 4 + 1);
        job.info = plan.promise.map(|promise| promise.to_bytes()).unwrap_or_default();
        job
    }

    /// Gives the job its buffers.
    pub(super) fn on<F: Element>(
        self,
        values: DeviceSlice<'_, F>,
        out: &DeviceSliceMut<'_>,
        units: &mut Units,
    ) -> Result<Self> {
        let array = units.add(values, UNIT_VALUES, self.slots)?;
        Ok(Self { array, file: out.address(), capacity: out.len() as u64, ..self })
    }

    /// FSZ's encoder has no limit on the error.
    pub(super) fn is_strict(&self) -> bool {
        self.limit != 0
    }

    /// Adds an attempt behind those that the job has. `header_bytes` is 0 for a payload alone.
    pub(super) fn push(&mut self, planned: &engine::Attempt, header_bytes: u64) {
        let Header { element, stored_bound, version, marked, .. } = planned.header;
        let number = match version {
            Version::One => self.skipped.trailing_zeros() as usize,
            Version::Two => V2_ATTEMPT,
        };
        self.skipped &= !(1 << number);
        self.limit = constant(element, planned.limit.unwrap_or(0.0));
        self.fill = constant(element, planned.fill);
        self.has_trailer = marked.into();
        let attempt = &mut self.attempts[number];
        // Rounding an `f64` quotient to `f32` gives what an `f32` division does.
        attempt.step = constant(element, 2.0 * stored_bound);
        attempt.inv = constant(element, 0.5 / stored_bound);
        attempt.header_bytes = header_bytes;
        planned.header.write(&mut attempt.header);
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct EncodeWork {
    pub(super) jobs: u64,
    pub(super) progress: u64,
    pub(super) links: u64,
    pub(super) tickets: u64,
    pub(super) messages: u64,
    pub(super) job_count: u32,
    pub(super) units: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Round {
    pub(super) attempt: u32,
    pub(super) spare_bytes: u32,
    pub(super) ahead: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DecodeJob {
    pub(super) array: Array,
    pub(super) table: u64,
    pub(super) records: u64,
    pub(super) record_bytes: u64,
    pub(super) index: u64,
    pub(super) first_group: u64,
    pub(super) first_offset: u64,
    pub(super) eb: u64,
    pub(super) has_slack: u64,
    pub(super) slots: u32,
    pub(super) is_v2: u32,
}

impl DecodeJob {
    /// A job for the first values of a file, as many as `out` holds, whose table is at `table` with
    /// `record_bytes` behind it.
    pub(super) fn new<F: Element>(
        header: &Header,
        table: u64,
        record_bytes: u64,
        out: &DeviceSliceMut<'_, F>,
        units: &mut Units,
    ) -> Result<Self> {
        Ok(Self {
            array: units.add(out.as_slice(), UNIT_VALUES, slots(header))?,
            table,
            records: table + table_len(out.len()) as u64,
            record_bytes,
            eb: constant(F::TYPE, header.stored_bound),
            slots: slots(header),
            is_v2: (header.version == Version::Two).into(),
            ..Self::zeroed()
        })
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct DecodeWork {
    pub(super) jobs: u64,
    pub(super) faults: u64,
    pub(super) links: u64,
    pub(super) ticket: u64,
    pub(super) starts: u64,
    pub(super) job_count: u32,
    pub(super) units: u32,
}
