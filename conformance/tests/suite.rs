//! Runs the table on the CPU, but for its large cases.

use apexz_conformance::{Group, decoder_trials, float, linked};

fn main() {
    let mut groups = Group::all();
    groups.retain(|group| !matches!(group, Group::Large));
    let mut trials = decoder_trials(linked(), &groups);
    trials.extend(groups.iter().flat_map(float::encoder_trials));
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit()
}
