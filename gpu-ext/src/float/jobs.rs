//! Makes the kernels' jobs from headers, plans and buffers.

use apexz::low_level::float as engine;
use apexz_core::float::{Element, ElementType, Header};
use apexz_core::low_level::float::{HeaderExt, PromiseExt, SLOT_TILES, TILE, Version};
use bytemuck::Zeroable;

use super::abi::{
    ATTEMPTS, Array, DecodeJob, ENTRY_BYTES, EncodeJob, Scalar, UNIT_VALUES, V2_ATTEMPT,
};
use crate::cuda::Ptr;
use crate::{DeviceSlice, DeviceSliceMut, Error, Result};

impl Scalar {
    pub(super) fn new(element: ElementType, value: f64) -> Self {
        match element {
            ElementType::F32 => Self { bits: (value as f32).to_bits().into() },
            ElementType::F64 => Self { bits: value.to_bits() },
        }
    }
}

/// The bytes of the entries for `count` values.
pub(super) fn table_len(count: usize) -> usize {
    count.div_ceil(TILE) * ENTRY_BYTES
}

/// The units in each group of a file.
fn slots(header: &Header) -> u32 {
    (header.tiles_per_group() / SLOT_TILES) as u32
}

/// Numbers the units of a launch's arrays.
#[derive(Default)]
pub(super) struct Units(pub(super) u32);

impl Units {
    /// Tickets and grids count in 31 bits, with room to spare for blocks that draw one too many.
    const LIMIT: u64 = 1 << 30;

    /// The next array, in whole groups of `slots` units of `unit_values` each.
    pub(super) fn add<F: Element>(
        &mut self,
        values: DeviceSlice<'_, F>,
        unit_values: u32,
        slots: u32,
    ) -> Result<Array> {
        let (count, first_unit) = (values.len() as u64, self.0);
        let units = count.div_ceil(unit_values.into()).next_multiple_of(slots.into()).max(1);
        if u64::from(first_unit) + units > Self::LIMIT {
            return Err(Error::invalid("too many values for one call on the GPU"));
        }
        self.0 += units as u32;
        Ok(Array { values: values.ptr().cast(), count, first_unit, units: units as u32 })
    }
}

impl EncodeJob {
    /// A job that is yet to be given its attempts and its buffers.
    pub(super) fn new(header: &Header) -> Self {
        let skipped = (1 << ATTEMPTS) - 1;
        Self { slots: slots(header), skipped, v1_words_limit: u64::MAX, ..Self::zeroed() }
    }

    /// The same, with the attempts of a whole file.
    pub(super) fn planned(plan: &engine::Plan) -> Self {
        let first = &plan.attempts()[0];
        let mut job = Self::new(first.header());
        for attempt in plan.attempts() {
            job.push(attempt, plan.header_len(attempt.header()));
        }
        let room = first.max_payload_len().checked_sub(first.header().table_len());
        job.v1_words_limit = room.map_or(0, |bytes| bytes / 4 + 1);
        job.info = bytemuck::cast(plan.promise().map(|it| it.to_bytes()).unwrap_or_default());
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
        Ok(Self { array, file: out.as_slice().ptr(), capacity: out.len() as u64, ..self })
    }

    /// Adds an attempt behind those that the job has. `header_bytes` is 0 for a payload alone.
    pub(super) fn push(&mut self, planned: &engine::Attempt, header_bytes: u64) {
        let Header { element, stored_bound, .. } = *planned.header();
        let (version, marked) = (planned.header().version(), planned.header().is_marked());
        let number = match version {
            Version::One => self.skipped.trailing_zeros() as usize,
            Version::Two => V2_ATTEMPT,
        };
        self.skipped &= !(1 << number);
        self.limit = Scalar::new(element, planned.limit().unwrap_or(0.0));
        self.fill = Scalar::new(element, planned.fill());
        self.has_trailer = marked.into();
        let attempt = &mut self.attempts[number];
        // Rounding an `f64` quotient to `f32` gives what an `f32` division does.
        attempt.step = Scalar::new(element, 2.0 * stored_bound);
        attempt.inv = Scalar::new(element, 0.5 / stored_bound);
        attempt.header_bytes = header_bytes;
        planned.header().write(bytemuck::cast_mut(&mut attempt.header));
    }
}

impl DecodeJob {
    /// A job for the first values of a file, as many as `out` holds, whose table is at `table` with
    /// `record_bytes` behind it.
    pub(super) fn new<F: Element>(
        header: &Header,
        table: Ptr<u8>,
        record_bytes: u64,
        out: &DeviceSliceMut<'_, F>,
        units: &mut Units,
    ) -> Result<Self> {
        Ok(Self {
            array: units.add(out.as_slice(), UNIT_VALUES, slots(header))?,
            table,
            records: table.byte_add(table_len(out.len()) as u64),
            record_bytes,
            eb: Scalar::new(F::TYPE, header.stored_bound),
            slots: slots(header),
            is_v2: match header.version() {
                Version::One => 0,
                Version::Two => 1,
            },
            ..Self::zeroed()
        })
    }
}
