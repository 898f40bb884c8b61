//! The command line of `fsz`.

use std::ffi::OsString;
use std::path::PathBuf;

use apexz::float::{Bound, ElementType};

use super::c_numbers;
use crate::args::float::{dims, element};

pub(super) const USAGE: &str = "\
usage: fsz -i FILE [-o FILE] [-z | -x] [options]

  -z               compress
  -x               decompress
  neither          decompress an FSZ file; report on a round trip of any other
  -eb abs|rel V    the error bound, absolute or as a share of max - min
  -t f32|f64       the type of raw data or of a bare stream (default f32)
  -d D1 [D2 [D3]]  the shape, slowest axis first; also D1xD2xD3
  -n N             the number of values in a bare stream
  --bare           write or read a stream without a header
  --csv            add a line of comma-separated values
  --ssim           add the structural similarity
  -h, --help       print this

Exit status: 0 on success, 1 if the bound is missed by over 1%, 2 for any error.
It runs on a GPU if there is one. For a guaranteed bound, use `apexz compress`.
";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Compress,
    Decompress,
}

#[derive(Default)]
pub(super) struct Flags {
    pub(super) help: bool,
    pub(super) input: PathBuf,
    pub(super) output: Option<PathBuf>,
    pub(super) action: Option<Action>,
    pub(super) bound: Option<Bound>,
    pub(super) element: Option<ElementType>,
    pub(super) dims: Option<Vec<u64>>,
    pub(super) count: Option<u64>,
    pub(super) bare: bool,
    pub(super) csv: bool,
    pub(super) ssim: bool,
}

impl Flags {
    pub(super) fn parse(args: &[OsString]) -> Result<Self, String> {
        let (mut flags, mut args) = (Self::default(), args.iter().peekable());
        while let Some(flag) = args.next().map(|flag| flag.to_string_lossy()) {
            let mut value = || args.next().ok_or_else(|| format!("{flag} needs a value"));
            match &*flag {
                "-h" | "--help" => return Ok(Self { help: true, ..flags }),
                "-i" => flags.input = value()?.into(),
                "-o" => flags.output = Some(value()?.into()),
                "-z" => flags.choose(Action::Compress)?,
                "-x" => flags.choose(Action::Decompress)?,
                "-eb" => flags.bound = Some(bound(value()?, value()?)?),
                "-t" => flags.element = Some(element(&value()?.to_string_lossy())?),
                "-n" => {
                    let count = value()?.to_string_lossy().parse().ok().filter(|&count| count > 0);
                    flags.count = Some(count.ok_or("-n needs a positive whole number")?);
                }
                "-d" => {
                    let mut text = value()?.to_string_lossy().into_owned();
                    let is_number = |arg: &&OsString| arg.to_string_lossy().parse::<u64>().is_ok();
                    while let Some(more) = args.next_if(is_number) {
                        text = format!("{text}x{}", more.display());
                    }
                    let dims =
                        dims(&text).ok().filter(|dims| dims.len() <= 3 && !dims.contains(&0));
                    flags.dims = Some(dims.ok_or("-d needs 1 to 3 positive whole numbers")?);
                }
                "--bare" => flags.bare = true,
                "--csv" => flags.csv = true,
                "--ssim" => flags.ssim = true,
                _ => return Err(format!("unknown argument '{flag}'")),
            }
        }
        match flags {
            _ if flags.input.as_os_str().is_empty() => Err("no input: use -i FILE".into()),
            Self { bare: true, action: None, .. } => Err("--bare needs -z or -x".into()),
            _ => Ok(flags),
        }
    }

    fn choose(&mut self, action: Action) -> Result<(), &'static str> {
        let is_new = self.action.replace(action).is_none_or(|earlier| earlier == action);
        if is_new { Ok(()) } else { Err("-z and -x exclude each other") }
    }
}

fn bound(mode: &OsString, value: &OsString) -> Result<Bound, String> {
    let number = value.to_str().and_then(c_numbers::parse).filter(|&number| number > 0.0);
    let number = number.ok_or_else(|| format!("the error bound must be positive, not {value:?}"));
    match mode.to_str() {
        Some("abs") => number.map(Bound::Absolute),
        Some("rel") => number.map(Bound::Relative),
        _ => Err(format!("-eb takes abs or rel, not {mode:?}")),
    }
}
