//! The command that judges decoders and exports the cases (`docs/conformance.md`).

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use apexz_conformance::{Case, Decoder, Group, Outside, Report, Task};
use apexz_conformance::{dense, export, linked, own_fixtures, rules};
use clap::{Parser, Subcommand};

/// Holds decoders of .aet, .apz and .fsz files to the specification.
///
/// Exit status: 0 if none failed, 1 if one did, 2 for a usage or file error.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// Groups to leave out: spec, clauses, generated, mutated, large, or extra1, extra2, ... for APEXZ_FIXTURES
    #[arg(long, global = true, value_name = "LIST", value_delimiter = ',')]
    skip: Vec<String>,
    /// The cases to run at a time [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Action {
    /// Judge a decoder that is given as a command line
    Judge(Outside),
    /// Judge every CPU route through the Rust crates
    Linked,
    /// Write the cases and their manifest.tsv to a new or empty folder
    Export { folder: PathBuf },
    /// Add the .apz fixtures that spec/fixtures lacks
    Freeze,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(has_passed) => ExitCode::from(u8::from(!has_passed)),
        Err(why) => {
            eprintln!("apexz-conformance: {why}");
            ExitCode::from(2)
        }
    }
}

fn run(Arguments { action, skip, jobs }: Arguments) -> Result<bool, String> {
    let decoders = match action {
        Action::Judge(outside) => vec![checked(outside)?],
        Action::Linked => linked(),
        Action::Freeze => {
            let frozen = dense::freeze(&own_fixtures());
            return frozen.map(|()| true).map_err(|error| error.to_string());
        }
        Action::Export { folder } => {
            if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
                return Err(format!("{} is not empty", folder.display()));
            }
            let written = export(&cases(&skip)?, &folder);
            return written
                .map(|()| true)
                .map_err(|error| format!("{}: {error}", folder.display()));
        }
    };
    let jobs = jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let (cases, mut has_failed) = (cases(&skip)?, false);
    for decoder in decoders {
        let report = Report::new(&decoder, &cases, jobs);
        has_failed |= report.has_failed();
        writeln!(io::stdout(), "{report}").map_err(|error| error.to_string())?;
    }
    Ok(!has_failed)
}

/// The decoder, unless its claims make no sense.
fn checked(outside: Outside) -> Result<Decoder, String> {
    let claims = &outside.claims;
    if claims.has_task(Task::Sequences)
        && [Task::Lossless, Task::Dense, Task::Float].iter().any(|&task| claims.has_task(task))
    {
        return Err("a command either lists sequences or decodes: judge the two apart".into());
    }
    match claims.except.iter().find(|rule| !rules().any(|name| name == *rule)) {
        Some(rule) => Err(format!("the specification has no rule '{rule}'")),
        None => Ok(outside.decoder()),
    }
}

/// The cases of all groups but those with these `names`.
fn cases(names: &[String]) -> Result<Vec<Case>, String> {
    let mut groups = Group::all();
    if let Some(name) = names.iter().find(|name| groups.iter().all(|group| group.name() != *name)) {
        let known: Vec<&str> = groups.iter().map(Group::name).collect();
        return Err(format!("there is no group '{name}', only {}", known.join(", ")));
    }
    groups.retain(|group| names.iter().all(|name| name != group.name()));
    Ok(groups.iter().flat_map(Group::cases).collect())
}
