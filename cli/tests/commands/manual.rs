//! The shell examples of the README and the manual. `src/pages.rs` has their Rust examples.

use std::fs;
use std::path::Path;

use crate::common::Folder;
use crate::server::Server;

/// The lines of the `sh` blocks that run one of our commands.
fn examples(page: &str) -> impl Iterator<Item = &str> {
    let blocks = page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let is_ours =
        |command: &str| ["apexz ", "aceapex ", "fsz "].iter().any(|p| command.starts_with(p));
    blocks.flat_map(str::lines).filter(move |line| line.split("| ").any(is_ours))
}

/// Makes the files that stand for a reader's own: the mates of a run, genomes and a checkpoint.
const OWN_FILES: &str = "gzip <samples/reads.fq >run_R1.fq.gz
    sed 's/ 1:N:/ 2:N:/' samples/reads.fq | gzip >run_R2.fq.gz
    cp samples/genome.fa a.fa && cp a.fa b.fa && gzip <a.fa >c.fa.gz
    mkdir checkpoint && cp samples/model.safetensors checkpoint && echo {} >checkpoint/config.json";

#[test]
fn the_examples_of_each_page_run_in_order() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.filter(|path| path.is_file()).chain([root.join("README.md")]) {
        let folder = Folder::new();
        std::os::unix::fs::symlink(root.join("samples"), folder.path("samples")).unwrap();
        folder.ok(OWN_FILES);
        let server = Server::new(folder.path(""));
        let text = fs::read_to_string(&page).unwrap().replace("https://example.org", &server.url);
        for line in examples(&text) {
            let ran = folder.sh(line);
            let lacks_gpu = line.contains("--device gpu") && ran.err.contains("no usable GPU");
            assert!(ran.status == 0 || lacks_gpu, "{}: {line}: {}", page.display(), ran.err);
            count += 1;
        }
    }
    assert!(count > 20, "only {count} examples were found");
}
