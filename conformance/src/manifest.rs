//! The tab-separated tables that describe a folder of fixtures.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

/// One line, by the names in the first line.
pub(crate) type Row = HashMap<String, String>;

/// The rows of the table at `path`, or none if there is no such file.
pub(crate) fn rows(path: &Path) -> Vec<Row> {
    let text = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Vec::new(),
        text => text.unwrap_or_else(|error| panic!("{}: {error}", path.display())),
    };
    let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let Some(names) = lines.next() else { return Vec::new() };
    lines.map(|fields| names.clone().zip(fields).collect()).collect()
}

/// The content of a file that a table names.
pub(crate) fn file(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
