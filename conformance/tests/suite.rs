//! Runs the table.

fn main() {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), apexz_conformance::trials()).exit()
}
