//! The commands on FASTA and FASTQ records.

mod faidx;
mod feature;
mod finder;
mod get;
mod lists;
mod request;
mod session;
mod table;

use std::io::{BufWriter, Write};

pub(crate) use faidx::faidx;
pub(crate) use get::get;
use session::shown;

use crate::failure::About;
use crate::input::Archive;
use crate::output::Output;
use crate::{Failure, Result, report};

/// `info --sequences`.
pub(crate) fn list(archive: &Archive, name: &str, json: bool) -> Result<()> {
    if archive.size() == 0 {
        return report::print(if json { "[]\n" } else { "" });
    }
    let records = archive.sequences().about(name)?.records(..);
    let mut output = BufWriter::with_capacity(1 << 16, Output::stdout()?);
    let is_terminal = output.get_ref().is_terminal();
    for record in records {
        let record = record.about(name)?;
        let len = record.len();
        let written = if json {
            let before = if record.number() == 0 { "[" } else { "," };
            let text = serde_json::Value::from(String::from_utf8_lossy(record.name()));
            let entry =
                shown(format!("{{\"name\": {text}, \"length\": {len}}}").into(), is_terminal);
            write!(output, "{before}\n  ").and_then(|()| output.write_all(&entry))
        } else {
            let text = shown(record.name().to_vec(), is_terminal);
            output.write_all(&text).and_then(|()| writeln!(output, "\t{len}"))
        };
        written.map_err(Failure::write)?;
    }
    let end: &[u8] = if json { b"\n]\n" } else { b"" };
    output.write_all(end).and_then(|()| output.flush()).map_err(Failure::write)
}
