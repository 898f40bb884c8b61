//! Hands each command to the code for its container.

use std::path::Path;

use apexz::low_level::Container;

use crate::args::network::Network;
use crate::args::{Command, Decompress, Verify};
use crate::input::{Compressed, Stored};
use crate::{Result, dense, float, lossless, manual, report};

pub(crate) fn run(command: Command) -> Result<()> {
    match command {
        Command::Compress(args) => match args.container()? {
            Container::Lossless => lossless::compress(&args),
            Container::Float => float::compress(&args),
            Container::Dense => dense::compress(&args),
        },
        Command::Bench(args) if args.codec.float.is_selected() => {
            match args.codec.float_container(false, false)? {
                Container::Dense => float::field::bench(&args),
                Container::Float | Container::Lossless => float::bench(&args),
            }
        }
        Command::Bench(args) => lossless::bench(&args),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::man_pages(&folder),
        Command::Decompress(args) => decompress(&args),
        Command::Verify(args) => report::print(&(verify(&args)? + "\n")),
        Command::Get(args) => {
            by_codec(&stored(&args.archive, &args.network)?, &args, lossless::get, float::get)
        }
        Command::Info(args) => {
            by_codec(&stored(&args.archive, &args.network)?, &args, lossless::info, float::info)
        }
    }
}

pub(crate) fn decompress(args: &Decompress) -> Result<()> {
    match Compressed::open(&args.input, &args.network)? {
        Compressed::Piped(piped) => dense::decompress_piped(piped, args),
        Compressed::Stored(stored) => match stored.container()? {
            Container::Lossless => lossless::decompress(&stored, args),
            Container::Float => float::decompress(&stored, args),
            Container::Dense => dense::decompress(&stored, args),
        },
    }
}

/// Returns the line that says that the file is sound.
pub(crate) fn verify(args: &Verify) -> Result<String> {
    if let Some(original) = &args.original {
        return dense::verify_against(&stored(&args.archive, &args.network)?, original, args);
    }
    let (verdict, origin) = match Compressed::open(&args.archive, &args.network)? {
        Compressed::Piped(mut piped) => {
            dense::verify_piped(&mut piped, args)?;
            ("ok".into(), piped.origin)
        }
        Compressed::Stored(stored) => {
            let verdict = match stored.container()? {
                Container::Lossless => lossless::verify(&stored, args)?,
                Container::Float => float::verify(&stored, args)?.into(),
                Container::Dense => dense::verify(&stored, args).map(|()| "ok")?.into(),
            };
            (verdict, stored.origin)
        }
    };
    Ok(format!("{}: {verdict}", origin.name))
}

fn stored(place: &Path, network: &Network) -> Result<Stored> {
    Compressed::open(place, network)?.stored()
}

/// Hands a compressed file to the command of its codec.
fn by_codec<A>(
    stored: &Stored,
    args: &A,
    lossless: fn(&Stored, &A) -> Result<()>,
    float: fn(&Stored, &A) -> Result<()>,
) -> Result<()> {
    match stored.container()? {
        Container::Float => float(stored, args),
        Container::Lossless | Container::Dense => lossless(stored, args),
    }
}
