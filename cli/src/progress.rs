//! The progress bar, shown only on a terminal.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::args::Destination;
use crate::output::Output;

/// A bar over `total` bytes, or a counter if that is unknown. Wrap a reader or a writer in it; it
/// clears itself when dropped.
pub(crate) fn bar(total: Option<u64>, to: &Destination, output: &Output) -> ProgressBar {
    bar_unless(to.quiet || output.is_terminal(), total)
}

/// Like [`bar`], for work that has no one output.
pub(crate) fn bar_unless(is_hidden: bool, total: Option<u64>) -> ProgressBar {
    if is_hidden || !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match total {
        Some(total) => {
            (ProgressBar::new(total), "{wide_bar} {percent:>3}% {bytes_per_sec:>13} {eta:>4}")
        }
        None => (ProgressBar::no_length(), "{bytes:>11} {bytes_per_sec:>13}"),
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
