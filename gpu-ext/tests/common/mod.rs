//! Runs tests that need a GPU, and reports them as ignored where there is none.

pub(crate) mod graph;

use apexz_gpu::{Device, Stream};
use libtest_mimic::{Arguments, Failed, Trial};

/// A test and its name. It gets a stream of its own.
pub(crate) type Test = (&'static str, fn(&Stream) -> Result<(), Failed>);

/// Runs `tests` on the first card and exits. With `--include-ignored`, a missing card fails them.
pub(crate) fn run(tests: &[Test]) -> ! {
    let device = Device::open(0).map_err(|error| error.to_string());
    if let Err(why) = &device {
        eprintln!("skipping the GPU tests: {why}");
    }
    let trial = |&(name, test): &Test| {
        let opened = device.clone();
        Trial::test(name, move || test(&Stream::new(&opened?)?)).with_ignored_flag(device.is_err())
    };
    libtest_mimic::run(&Arguments::from_args(), tests.iter().map(trial).collect()).exit()
}
