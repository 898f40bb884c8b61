//! The float codec on a real card, against the CPU's. `APEXZ_GPU_CASES` sets the number of seeds.

#[path = "../common/mod.rs"]
mod common;
mod data;
mod interface;
mod large;
mod streams;
mod twin;

use std::collections::BTreeSet;

use apexz::float::{Array, Element, Header, Mode};
use apexz::low_level::float::OptionsExt;
use apexz_core::low_level::float::HeaderExt;
use apexz_gpu::Stream;
use libtest_mimic::Failed;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use twin::Twin;

fn main() {
    common::run(&[
        ("random_arrays_f32", random_arrays::<f32>),
        ("random_arrays_f64", random_arrays::<f64>),
        ("damaged_files_f32", damaged_files::<f32>),
        ("damaged_files_f64", damaged_files::<f64>),
        ("batches_f32", interface::batches::<f32>),
        ("batches_f64", interface::batches::<f64>),
        ("queued_calls_run_in_a_graph", interface::queued_calls_run_in_a_graph),
        ("wrong_buffers_are_refused", interface::wrong_buffers_are_refused),
        ("ranges_leave_special_values_out", interface::ranges_leave_special_values_out),
        ("undeclared_fills_are_reported", interface::undeclared_fills_are_reported),
        ("a_workspace_moves_between_streams", streams::between_streams),
        ("a_workspace_moves_between_threads", streams::between_threads),
        ("a_workspace_outlives_its_stream", streams::after_a_destroyed_stream),
        ("slack_forgives_only_a_long_buffer", interface::slack_forgives_only_a_long_buffer),
        ("damage_is_located", interface::damage_is_located),
        ("host_arrays_pass_in_pieces", interface::host_arrays_pass_in_pieces),
        ("large_groups_f32", large::large_groups::<f32>),
        ("large_groups_f64", large::large_groups::<f64>),
        ("huge_payload_passes_4_gib", large::huge_payload_passes_4_gib),
    ])
}

/// Runs `test` with each seed, on buffers of all alignments.
fn for_each_seed(
    stream: &Stream,
    mut test: impl FnMut(&mut Twin<'_>, &mut SmallRng) -> Result<(), Failed>,
) -> Result<(), Failed> {
    let mut twin = Twin::new(stream)?;
    let seeds = std::env::var("APEXZ_GPU_CASES").map_or(Ok(1000), |count| count.parse())?;
    (0..seeds).try_for_each(|seed| {
        let mut rng = SmallRng::seed_from_u64(seed);
        twin.shifts = [(); 2].map(|()| *[0, 0, 0, 0, 1, 2, 4, 7, 8].choose(&mut rng).unwrap());
        twin.case = format!("seed {seed}");
        test(&mut twin, &mut rng)
    })
}

fn random_arrays<F: Element>(stream: &Stream) -> Result<(), Failed> {
    let mut seen = BTreeSet::new();
    for_each_seed(stream, |twin, rng| {
        let (len, options) = (data::length(rng), data::options(rng));
        let values = data::values::<F>(rng, len);
        let mode = options.mode_and_fill().0;
        twin.any_nan = mode != Mode::Strict;
        if let Some(file) = twin.compress(&values, &options)?.filter(|_| mode != Mode::Bare) {
            assert!(twin.decompress::<F>(&file, len)?, "{}", twin.case);
            seen.insert((Array::new(&file)?.header().format_version(), mode == Mode::Strict));
        }
        Ok(())
    })?;
    assert_eq!(seen.len(), 3, "the cases miss an encoder");
    Ok(())
}

fn damaged_files<F: Element>(stream: &Stream) -> Result<(), Failed> {
    let mut verdicts = BTreeSet::new();
    for_each_seed(stream, |twin, rng| {
        // Without checksums most damage reaches the decoding kernels.
        let (len, options) =
            (data::length(rng), data::options(rng).trailer(rng.random_ratio(1, 4)));
        let Ok(mut file) = apexz::float::compress(&data::values::<F>(rng, len), &options) else {
            return Ok(());
        };
        let table = Header::MAX_LEN.min(file.len())..(Header::MAX_LEN + len / 32).min(file.len());
        match rng.random_range(0..8) {
            0 => file.truncate(rng.random_range(0..file.len())),
            // Swapped entries still add up, so every record is read as something else.
            1..4 => {
                let entries = file[table].as_chunks_mut::<8>().0;
                entries.rotate_left(rng.random_range(0..=entries.len()));
            }
            kind => {
                let end = if kind < 6 { table.end } else { file.len() };
                for _ in 0..*[1, 1, 2, 30].choose(rng).unwrap() {
                    file[rng.random_range(0..end)] ^= 1 << rng.random_range(0..8);
                }
            }
        }
        twin.any_nan = true;
        verdicts.insert(twin.decompress::<F>(&file, len)?);
        Ok(())
    })?;
    assert_eq!(verdicts.len(), 2, "the damage is always noticed, or never");
    Ok(())
}
