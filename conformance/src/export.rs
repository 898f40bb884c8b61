//! Writes cases to a folder, for decoders that cannot be run from here.

use std::path::Path;
use std::{fs, io};

use crate::{Case, Expect, needs};

/// Writes each case under its name in `folder`, and a `manifest.tsv` that lists them.
pub fn export(cases: &[Case], folder: &Path) -> io::Result<()> {
    let mut manifest = String::from("file\ttask\tneeds\tverdict\tsha256_or_rule\n");
    fs::create_dir_all(folder)?;
    for case in cases {
        let path = folder.join(&case.name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, &case.bytes)?;

        let rules = case.expect.rules().join(",");
        let (verdict, detail) = match &case.expect {
            Expect::Decodes(hash) => ("valid", hash),
            Expect::Refused(_) => ("refused", &rules),
            Expect::Damaged(_) => ("damaged", &rules),
            Expect::Latent { .. } => ("latent", &rules),
        };
        manifest += &[&case.name, case.task.name(), &needs(case), verdict, detail].join("\t");
        manifest += "\n";
    }
    fs::write(folder.join("manifest.tsv"), manifest)
}
