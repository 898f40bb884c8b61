//! Holds `spec/`, its fixtures and the errors' rule names to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use apexz_conformance::{
    CHECKSUM, Case, Feature, Group, Task, needs, own_fixtures, rules, sha256, trailer,
};

fn cases() -> Vec<Case> {
    Group::Fixtures("spec".into(), own_fixtures()).cases()
}

/// The hash of each fixture under `folder`, by its path from `spec/fixtures`.
fn hashes(folder: &Path, prefix: &str, all: &mut BTreeMap<String, String>) {
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().into_string().unwrap());
        if path.is_dir() {
            hashes(&path, &format!("{prefix}{name}/"), all);
        } else if !name.starts_with('.')
            && !["README.md", "manifest.tsv", "SHA256SUMS"].contains(&&*name)
        {
            all.insert(format!("{prefix}{name}"), sha256(&fs::read(path).unwrap()));
        }
    }
}

#[test]
fn fixtures_are_frozen() {
    let mut found = BTreeMap::new();
    hashes(&own_fixtures(), "", &mut found);
    let listed: BTreeSet<String> = cases().into_iter().map(|case| case.name).collect();
    for name in
        found.keys().filter(|name| [".aet", ".apz", ".fsz"].iter().any(|it| name.ends_with(it)))
    {
        assert!(listed.contains(&format!("spec/{name}")), "no manifest lists {name}");
    }
    for line in fs::read_to_string(own_fixtures().join("SHA256SUMS")).unwrap().lines() {
        let (hash, name) = line.split_once("  ").unwrap();
        assert_eq!(found.remove(name).as_deref(), Some(hash), "{name} has changed or is gone");
    }
    assert!(found.is_empty(), "add these to SHA256SUMS: {found:?}");
}

#[test]
fn the_manifests_say_what_each_fixture_needs() {
    let cases = cases();
    for (folder, ending) in [("acepx2", ""), ("apz", ""), ("fsz", ".fsz")] {
        let manifest =
            fs::read_to_string(own_fixtures().join(folder).join("manifest.tsv")).unwrap();
        for row in manifest.lines().skip(1) {
            let name = format!("spec/{folder}/{}{ending}", row.split('\t').next().unwrap());
            let case = cases.iter().find(|case| case.name == name).unwrap();
            assert_eq!(row.rsplit('\t').next().unwrap(), needs(case), "{name}");
        }
    }
}

#[test]
fn each_rule_has_a_clause_case_and_each_case_a_name_of_its_own() {
    assert_eq!(rules().collect::<BTreeSet<_>>().len(), rules().count(), "two rules share a name");
    let cases = Group::Clauses.cases();
    let broken: BTreeSet<&str> =
        cases.iter().flat_map(|case| case.expect.rules()).map(|rule| &**rule).collect();
    assert_eq!(broken, rules().collect());
    let mut names = BTreeSet::new();
    cases.iter().for_each(|case| assert!(names.insert(&case.name), "{} is taken", case.name));
}

/// The valid side of rule L2's count has an original of 4 GiB, which is too large for the table.
#[test]
fn a_region_is_read_from_the_most_literal_chunks() {
    let (file, mut out) = (apexz_conformance::with_literal_chunks(65535), [0; 4]);
    apexz::lossless::Archive::new(&file[..]).unwrap().read_at(&mut out, (4 << 30) - 4).unwrap();
    assert_eq!(&out, b"AAAA");
    assert!(apexz_minimal::Archive::open(&file, None).is_ok());
}

#[test]
fn the_specification_states_exactly_the_rules_that_errors_cite() {
    let entries = own_fixtures().join("..").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = entries.filter(|path| path.is_file());
    let text: String = pages.map(|page| fs::read_to_string(page).unwrap()).collect();
    // A rule is stated in bold, at the start of a list item or of a table row.
    let bold =
        text.lines().filter_map(|line| line.strip_prefix("- **").or(line.strip_prefix("| **")));
    let mut stated: Vec<&str> = bold.map(|rest| rest.split("**").next().unwrap()).collect();
    let mut cited: Vec<&str> = rules().collect();
    stated.sort();
    cited.sort();
    assert_eq!(stated, cited);
}

#[test]
fn the_worked_examples_of_apz_are_those_of_the_fixtures() {
    let read = |path: String| fs::read(own_fixtures().join(path)).unwrap();
    for (page, name) in [
        ("apz", "container"),
        ("apz-bytes", "bytes"),
        ("apz-reads", "reads"),
        ("apz-bases", "copies"),
        ("apz-field", "field"),
    ] {
        let text = String::from_utf8(read(format!("../{page}.md"))).unwrap();
        let section = text.split("\n## ").find(|it| it.lines().next().unwrap().contains("xample"));
        let lines = section.unwrap().split("```").skip(1).step_by(2).flat_map(str::lines);
        // A line's bytes may follow a column of offsets.
        let listed = Vec::from_iter(lines.filter_map(|line| line.rsplit("  ").find_map(hex)));
        assert!(listed.len() > 2, "{page} lists no bytes");
        let mut rest = &read(format!("apz/example_{name}.apz"))[..];
        for bytes in listed {
            let at = rest.windows(bytes.len()).position(|it| it == bytes);
            rest = &rest[at.unwrap_or_else(|| panic!("{page}: {bytes:02X?}")) + bytes.len()..];
        }
    }
}

/// The bytes of a text such as `0A FF`.
fn hex(text: &str) -> Option<Vec<u8>> {
    let byte = |word: &str| u8::from_str_radix(word, 16).ok().filter(|_| word.len() == 2);
    text.trim().split(' ').map(byte).collect()
}

#[test]
fn each_rule_has_a_fixture_in_each_codec_that_it_binds() {
    let cases = cases();
    for rule in rules() {
        let is_dense = apexz_core::dense::Rule::ALL.iter().any(|dense| dense.name() == rule);
        let tasks: &[Task] = match rule.as_bytes()[0] {
            _ if is_dense => &[Task::Dense],
            b'S' => &[Task::Float],
            b'Q' => &[Task::Sequences],
            b'A' if rule != "A5" => &[Task::Lossless, Task::Float],
            _ if rule == CHECKSUM => &[Task::Lossless, Task::Float],
            _ => &[Task::Lossless],
        };
        for &task in tasks {
            let breaks_it = |case: &Case| case.task == task && case.expect.rule() == Some(rule);
            assert!(cases.iter().any(breaks_it), "no {} fixture breaks {rule}", task.name());
        }
    }
}

#[test]
fn each_format_version_has_a_valid_fixture_with_and_without_a_trailer() {
    use Feature::{Default, Fast, Fsz1, Fsz2, Open, Sequences};
    let valid: Vec<Case> =
        cases().into_iter().filter(|case| case.expect.rule().is_none()).collect();
    for feature in [Default, Open, Fast, Fsz1, Fsz2, Sequences] {
        let fixtures = valid.iter().filter(|case| feature.is_needed_for(case));
        let has_trailer: BTreeSet<_> =
            fixtures.map(|case| case.bytes.ends_with(b"APEXZTRL")).collect();
        assert!(has_trailer.contains(&true), "{feature:?}");
        assert!(has_trailer.contains(&false) || feature == Sequences, "{feature:?}");
    }
}

#[test]
fn the_checksum_gives_the_specification_s_examples() {
    assert_eq!([trailer::sum(0, b""), trailer::sum(1, b"apexz")], [0, 0xBE77_25B9_B965_3724]);
}
