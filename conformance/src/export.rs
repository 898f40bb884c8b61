//! Writes cases to a folder, for decoders that cannot be run from here.

use std::path::Path;
use std::{fs, io};

use clap::ValueEnum;

use crate::{Case, Expect, Feature};

/// Writes each case under its name in `folder`, and a `manifest.tsv` that lists them.
pub fn export(cases: &[Case], folder: &Path) -> io::Result<()> {
    let mut manifest = String::from("file\ttask\tneeds\tverdict\tsha256_or_rule\n");
    fs::create_dir_all(folder)?;
    for case in cases {
        let path = folder.join(&case.name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, &case.bytes)?;

        let needs = Feature::value_variants().iter().filter(|feature| feature.is_needed_for(case));
        let needs: Vec<_> = needs.map(|feature| format!("{feature:?}").to_lowercase()).collect();
        let needs = if needs.is_empty() { "-".into() } else { needs.join(",") };
        let (verdict, detail) = match &case.expect {
            Expect::Decodes(hash) => ("valid", hash),
            Expect::Refused(rule) => ("refused", rule),
            Expect::Damaged(rule) => ("damaged", rule),
        };
        manifest += &[&case.name, case.task.name(), &needs, verdict, detail].join("\t");
        manifest += "\n";
    }
    fs::write(folder.join("manifest.tsv"), manifest)
}
