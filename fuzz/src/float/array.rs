//! Raw bytes as a float file.

use apexz_conformance::Task;

use super::read;
use crate::reading::check_file;
use crate::seal::{self, number};
use crate::{MAX_SEED_LEN, Target, clauses, files};

/// Every reader says of any bytes what the judge says.
pub const ARRAY: Target = Target { name: "array", check, seeds };

fn check(input: &[u8]) {
    if let Some(Err("S8" | "S9")) = check_file(input, read::judge, read::check)
        && let Some(file) = with_fitting_records(input)
    {
        read::check(&file, read::judge(&file).as_ref(), true);
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = files("spec/fixtures/fsz", "fsz");
    seeds.extend((0..80).map(apexz_conformance::float::generate));
    seeds.extend(clauses(Task::Float));
    seeds.retain(|seed| seed.len() < MAX_SEED_LEN);
    seeds
}

/// The tiles that the header claims.
pub(crate) fn tiles(file: &[u8]) -> Option<usize> {
    let mut extents = (16..40).chain(56..seal::float_header_len(file)?).step_by(8);
    Some(extents.try_fold(1usize, |len, at| len.checked_mul(number(file, at, 8)?))?.div_ceil(256))
}

/// The file with its records cut or repeated to the length that its table describes, so that a
/// changed entry reaches the kernels.
fn with_fitting_records(file: &[u8]) -> Option<Vec<u8>> {
    let (table_at, size) = (seal::float_header_len(file)?, 4 << (file[12] & 1));
    let table = file.get(table_at..)?.get(..8 * tiles(file)?)?;
    let record_len = |entry: &[u8; 8]| {
        let bits =
            |at: usize, count: usize| (u64::from_le_bytes(*entry) >> at) as usize % (1 << count);
        let (field_len, front) = if table_at == 56 {
            (8, size * bits(6, 1))
        } else {
            let exact = [0, 1, bits(56, 8) + 1, bits(56, 8) + 1][bits(43, 2)];
            (5, 4 * entry[6].count_ones() as usize + size * (exact + bits(40, 1)))
        };
        let widths = (0..8).map(|block| bits(field_len * block, 5));
        front + widths.filter(|&width| width > 0).map(|width| 4 * width + 4).sum::<usize>()
    };
    let payload_len = table.len() + table.as_chunks().0.iter().map(record_len).sum::<usize>();
    let mut fitting = file[..file.len().min(table_at + payload_len)].to_vec();
    let (len, missing) = (fitting.len(), table_at + payload_len - fitting.len());
    crate::draw::repeat(&mut fitting, len, missing);
    seal::put(&mut fitting, 48, (payload_len as u64).to_le_bytes());
    // It has no trailer any more.
    fitting[13] &= !1;
    Some(fitting)
}

#[test]
fn records_are_made_to_fit() {
    for seed in 0..20 {
        let file = apexz_conformance::float::generate(seed);
        assert_eq!(with_fitting_records(&[&file[..], b"more"].concat()), Some(file));
    }
}
