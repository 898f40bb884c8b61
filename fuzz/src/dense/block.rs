//! Raw bytes as one block and its shared record, in an `.apz` archive that is made to fit.
//!
//! An input is the kind's id, the span in three bytes, the length of the shared record in two, that
//! record's payload, and the block's.

use std::collections::BTreeSet;

use apexz::low_level::dense::Kind;
use apexz_conformance::dense::{archives, one_block, seal_tiles};

use super::{container, read};
use crate::Target;
use crate::lossless::read::MAX_JUDGED;

/// Every reader says of any payload what the judge says.
pub const APZ_BLOCK: Target = Target { name: "apz_block", check, seeds };

fn check(input: &[u8]) {
    let Some((&[kind, a, b, c, d, e], rest)) = input.split_first_chunk() else { return };
    let span = u32::from_le_bytes([a, b, c, 0]) as usize % MAX_JUDGED;
    let (shared, payload) = rest.split_at(rest.len().min(u16::from_le_bytes([d, e]).into()));
    // The tiles of a field have checksums of their own, which no mutation would get past.
    let mut numbered = [&[0], payload].concat();
    if kind % 32 == Kind::Field as u8 {
        seal_tiles(shared, &mut numbered, span);
    }
    read::check(&one_block(
        kind % 32,
        (!shared.is_empty()).then_some(shared),
        &numbered[1..],
        span,
    ));
}

/// The coded blocks of the container's seeds.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = BTreeSet::new();
    for file in container::seeds() {
        let (mut shared, first) = (None, archives(&file).into_iter().next());
        for record in first.into_iter().flat_map(|archive| archive.1) {
            let payload = &file[record.payload];
            if (0x41..0x60).contains(&record.id) {
                shared = Some((record.id - 0x40, payload));
            } else if record.span > payload.len() {
                // `one_block` supplies the shared record's number.
                let own = shared.filter(|shared| shared.0 == record.id).map_or(&[][..], |it| it.1);
                let payload = payload.get(usize::from(!own.is_empty())..).unwrap_or_default();
                let (span, len) = (record.span.to_le_bytes(), own.len().to_le_bytes());
                seeds.insert([&[record.id], &span[..3], &len[..2], own, payload].concat());
            }
        }
    }
    seeds.into_iter().collect()
}
