//! Turns the words of this process into the arguments of `apexz`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use apexz::low_level::url::redact;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use crate::args::{Cli, Command};
use crate::failure::warn;
use crate::{Failure, Result};

/// Help and the version are printed here, and end the process.
pub(crate) fn arguments() -> Result<Cli> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let first = words.get(1).map(|word| word.to_string_lossy());
    match first.as_deref() {
        Some("get") => words = respell_bedtools(words),
        Some(word) if is_command(word) => {}
        Some(_) => words = spell_out_levels(words),
        // Whoever types the bare name wants to know what it does.
        None if io::stdin().is_terminal() => {
            Cli::command().arg_required_else_help(true).try_get_matches().map_err(refusal)?;
        }
        None => {}
    }
    let cli = Cli::try_parse_from(words).map_err(refusal)?;
    let first_file = cli.short.files.first().and_then(|file| file.to_str());
    first_file.map_or(Ok(()), refuse_stray_command).map(|()| cli)
}

fn is_command(word: &str) -> bool {
    word == "help" || Command::has_subcommand(word)
}

/// Writes each `-N` as `--level=N`, also among other flags. As flags, the digits of `-19` would be
/// two levels.
fn spell_out_levels(mut words: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let with_value = cli.get_arguments().filter(|arg| arg.get_action().takes_values());
    let with_value: Vec<char> = with_value.filter_map(clap::Arg::get_short).collect();
    let files = words.split_off(words.iter().position(|it| it == "--").unwrap_or(words.len()));
    let is_digit = |letter: char| letter.is_ascii_digit();
    let mut spelled = Vec::new();
    for word in words {
        let flags = word.to_str().and_then(|word| word.strip_prefix('-'));
        let Some(mut flags) = flags.filter(|it| !it.is_empty() && !it.starts_with('-')) else {
            spelled.push(word);
            continue;
        };
        while !flags.is_empty() {
            let (prefix, end) = match flags.find(is_digit) {
                Some(0) => ("--level=", flags.find(|letter| !is_digit(letter))),
                // The digits of `-kT4` are a value.
                digit => ("-", digit.filter(|&at| !flags[..at].contains(&with_value[..]))),
            };
            let part;
            (part, flags) = flags.split_at(end.unwrap_or(flags.len()));
            spelled.push(format!("{prefix}{part}").into());
        }
    }
    [spelled, files].concat()
}

/// Writes the flags of `bedtools getfasta` as ours, if there is a BED file. With their single dash,
/// they would pass for runs of short flags.
fn respell_bedtools(words: Vec<OsString>) -> Vec<OsString> {
    let has = |flag| words.iter().take_while(|word| *word != "--").any(|word| word == flag);
    let (is_theirs, is_ours) = (has("-bed"), has("--bed"));
    if is_ours && !is_theirs && has("-fi") {
        warn("-fi", ["beside --bed it means --force --reverse-complement; bedtools has -bed"]);
    }
    let respelled = |word: OsString| {
        let ours: &[&str] = match word.to_str().filter(|_| is_theirs || is_ours) {
            Some("-bed") => &["--getfasta", "--bed"],
            Some("-fi") if is_theirs => &[],
            Some("-name" | "-name+") => &["--name"],
            Some("-nameOnly") => &["--name-only"],
            Some("-split") => &["--split"],
            Some("-tab") => &["--tab"],
            Some("-bedOut") => &["--bed-out"],
            Some("-rna") => &["--rna"],
            _ => return vec![word],
        };
        ours.iter().map(OsString::from).collect()
    };
    words.into_iter().flat_map(respelled).collect()
}

/// Stops `apexz decompres x.apz` and `apexz -T2 info x.apz`, which would otherwise miss one file and
/// compress the other.
fn refuse_stray_command(word: &str) -> Result<()> {
    if !word.chars().all(char::is_alphabetic) || Path::new(word).symlink_metadata().is_ok() {
        return Ok(());
    }
    if is_command(word) {
        return Err(Failure::usage(format!("the command '{word}' must come before its options")));
    }
    let commands = Command::augment_subcommands(clap::Command::new("apexz"));
    let error = commands.try_get_matches_from(["apexz", word]).err();
    let similar = match error.as_ref().and_then(|it| it.get(ContextKind::SuggestedSubcommand)) {
        // The likeliest comes last.
        Some(ContextValue::Strings(commands)) => commands.last(),
        _ => None,
    };
    // clap is generous, and a file that is merely missing must not stop the others.
    match similar.filter(|it| word.starts_with(&it[..1]) && word.len() <= it.len() + 1) {
        Some(similar) => Err(Failure::usage(format!(
            "there is no file and no command '{word}': did you mean '{similar}'?"
        ))),
        None => Ok(()),
    }
}

fn refusal(error: clap::Error) -> Failure {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    if let Some(failure) = misplaced_flag(&error) {
        return failure;
    }
    // The cause, and any tip, on one line like every other error; the usage is left to --help.
    let hide = |text: String, word: OsString| match word.to_str() {
        Some(word) if word.contains("://") => text.replace(word, &redact(word)),
        _ => text,
    };
    let text = std::env::args_os().fold(error.to_string(), hide);
    let lines = text
        .lines()
        .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let words = Vec::from_iter(lines.flat_map(str::split_whitespace).skip(1).map(redact));
    Failure::usage(format!("{} (see --help)", words.join(" ").replace(" tip: ", "; ")))
}

/// The failure for a flag that the short form lacks and a command has, where clap's tips mislead.
fn misplaced_flag(error: &clap::Error) -> Option<Failure> {
    let is_short = !std::env::args_os().nth(1)?.to_str().is_some_and(is_command);
    let flag = match error.get(ContextKind::InvalidArg)? {
        ContextValue::String(flag) if is_short && error.kind() == ErrorKind::UnknownArgument => {
            flag
        }
        _ => return None,
    };
    let (long, cli) = (flag.strip_prefix("--")?, Cli::command());
    let has_it = |it: &&clap::Command| it.get_arguments().any(|arg| arg.get_long() == Some(long));
    let owners = cli.get_subcommands().filter(has_it).map(|it| format!("apexz {}", it.get_name()));
    let owners = owners.reduce(|all, next| format!("{all}, {next}"))?;
    Some(Failure::usage(format!(
        "unexpected argument '{flag}': it needs a command, one of {owners}"
    )))
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_are_a_level_unless_they_are_a_value() {
        for (typed, meant) in [
            ("-19 - a1", "--level=19 - a1"),
            ("-k9f -kT4 -3T16", "-k --level=9 -f -kT4 --level=3 -T16"),
            ("-fo1.apz --threads=2 -- -5", "-fo1.apz --threads=2 -- -5"),
        ] {
            let words = super::spell_out_levels(typed.split(' ').map(Into::into).collect());
            assert_eq!(words, Vec::from_iter(meant.split(' ')));
        }
    }
}
