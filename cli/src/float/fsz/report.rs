//! What `fsz` prints, in FSZ's layout.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::time::Duration;

use apexz::float::{Bound, ElementType, Header};
use apexz::low_level::float::Quality;

use super::c_numbers::{fixed, general, scientific};
use super::flags::Flags;

/// One run.
pub(super) struct Run<'a> {
    pub(super) flags: &'a Flags,
    pub(super) header: Header,
    pub(super) input_len: u64,
    /// The bytes of the output, if one was written.
    pub(super) output_len: Option<u64>,
    pub(super) decompress_time: Duration,
    /// `None` when only decompressing.
    pub(super) round_trip: Option<RoundTrip>,
}

pub(super) struct RoundTrip {
    pub(super) bound: Bound,
    pub(super) compress_time: Duration,
    pub(super) quality: Quality,
    pub(super) ssim: Option<f64>,
    /// Why it fails, if it does.
    pub(super) fault: Option<String>,
}

impl Run<'_> {
    pub(super) fn text(&self) -> String {
        let Self { flags, header, input_len, .. } = self;
        let (input, eb) = (flags.input.display(), scientific(header.stored_bound));
        let mut text = "FSZ 1.0.0\n".to_owned();
        let mut line =
            |key: &str, value: String| writeln!(text, "  {key:<10} = {value}").expect("a string");

        let is_from_header = self.round_trip.is_none() && !flags.bare;
        let origin = if is_from_header { "  (from the file header)" } else { "" };
        let dtype = if header.element == ElementType::F32 { "float32" } else { "float64" };
        line(
            "input",
            match self.round_trip {
                Some(_) => format!("{input} ({:.2} MB)", *input_len as f64 / f64::from(1 << 20)),
                None => format!("{input} ({input_len} bytes)"),
            },
        );
        line("dtype", format!("{dtype}{origin}"));
        line("elements", format!("{}  (dims {})", header.shape.len(), header.shape));
        line(
            "eb",
            match self.round_trip {
                Some(_) => format!("{}  ->  abs {eb}", self.bound().join(" ")),
                None => format!("abs {eb}{origin}"),
            },
        );
        line("compressed", format!("{} bytes", header.payload_len));
        line("CR", self.ratio());
        if let Some((path, len)) = flags.output.as_ref().zip(self.output_len) {
            let kind = match self.round_trip {
                Some(_) if flags.bare => ", bare bitstream",
                Some(_) => " total, 56 byte header",
                None => "",
            };
            line("output", format!("{} ({len} bytes{kind})", path.display()));
        }
        let timing = |time| {
            let [ms, speed] = self.timing(time, 2);
            format!("{ms} ms ({speed} GB/s)")
        };
        if let Some(trip) = &self.round_trip {
            line("compress", timing(trip.compress_time));
        }
        line("decompress", timing(self.decompress_time));
        if let Some(RoundTrip { quality, ssim, fault, .. }) = &self.round_trip {
            line("PSNR", format!("{} dB", fixed(quality.psnr(), 2)));
            line("NRMSE", scientific(quality.nrmse()));
            if let Some(ssim) = ssim {
                line("SSIM", fixed(*ssim, 6));
            }
            line("max_err", format!("{}  (bound {eb})", scientific(quality.max_error)));
            text += &match fault {
                None => format!("  {}\n", coloured("PASS", GREEN)),
                Some(fault) => format!("  {}: {fault}\n", coloured("FAIL", RED)),
            };
        }
        if flags.csv { text + &self.csv() } else { text }
    }

    fn csv(&self) -> String {
        let (header, trip) = (&self.header, self.round_trip.as_ref());
        let verdict = |trip: &RoundTrip| {
            [
                scientific(trip.quality.max_error),
                if trip.fault.is_none() { "pass" } else { "fail" }.into(),
            ]
        };
        let pairs = [
            [header.shape.len().to_string(), header.shape.to_string()],
            self.bound(),
            [scientific(header.stored_bound), format!("{},{}", header.payload_len, self.ratio())],
            trip.map(|trip| self.timing(trip.compress_time, 4)).unwrap_or_default(),
            self.timing(self.decompress_time, 4),
            trip.map(verdict).unwrap_or_default(),
        ];
        format!("csv,{},{}\n", self.flags.input.display(), pairs.as_flattened().join(","))
    }

    /// The mode and the number that the user gave, or the stored bound.
    fn bound(&self) -> [String; 2] {
        let (mode, value) = match self.round_trip.as_ref().map(|trip| trip.bound) {
            Some(Bound::Relative(value)) => ("rel", value),
            Some(Bound::Absolute(value)) => ("abs", value),
            _ => ("abs", self.header.stored_bound),
        };
        [mode.into(), general(value)]
    }

    fn raw_len(&self) -> f64 {
        self.header.shape.len() as f64 * self.header.element.size() as f64
    }

    fn ratio(&self) -> String {
        fixed(self.raw_len() / self.header.payload_len as f64, 4)
    }

    /// Milliseconds, with that many decimals, and GB/s.
    fn timing(&self, time: Duration, decimals: usize) -> [String; 2] {
        let seconds = time.as_secs_f64();
        [fixed(seconds * 1e3, decimals), fixed(self.raw_len() / seconds / 1e9, 2)]
    }
}

const RED: u8 = 31;
const GREEN: u8 = 32;

fn coloured(word: &str, colour: u8) -> String {
    if io::stdout().is_terminal() { format!("\x1b[{colour}m{word}\x1b[0m") } else { word.into() }
}
