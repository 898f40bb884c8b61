//! The drop-in `aceapex` command. Its `faidx` is tested with the sequences.

use apexz::low_level::lossless::ArchiveExt;

use crate::lossless::{data, folder};

#[test]
fn aceapex_keeps_its_habits() {
    let folder = folder();
    folder.ok("echo old > a && aceapex c --out a --unknown --in data && aceapex d --in a --out b && cmp b data");
    assert!(folder.ok("aceapex c --in - --out - < data | aceapex d --in - -c").out == data());
    folder.ok("aceapex r --in a --out - --region 10 20 && aceapex t --in data --fast");
    assert_eq!(folder.read("-"), data()[10..30]);
    assert!(folder.ok("aceapex --version").out.starts_with(b"aceapex "));

    folder.fails("aceapex c --in data", 1, "--out");
    folder.fails("aceapex c --in data --out x --profile open", 1, "unknown profile");
    folder.fails(": | aceapex c --in - --out x", 1, "empty");
    folder.fails("aceapex d --in data --out b", 1, "not an ACEPX2 archive");
    folder.fails("aceapex r --in a --out x --region 0 0", 1, "LENGTH");
    folder.fails("aceapex r --in a --out x --region 9999999 1", 1, "passes the end");
    assert_eq!(folder.sh("aceapex").status, 1);
}

#[test]
fn aceapex_variables_shape_the_archive() {
    let folder = folder();
    let layout = |settings: &str| {
        folder.ok(&format!("{settings} --in data --out a && aceapex d --in a -c | cmp - data"));
        apexz::lossless::Archive::new(folder.read("a")).unwrap().layout().unwrap().clone()
    };
    assert_eq!(layout("ACEAPEX_BS=8192 aceapex c").header().block_size(), 8192);
    assert_eq!(layout("ACEAPEX_BS=12 aceapex c").header(), layout("aceapex c").header());
    assert_eq!(layout("FSE_CHUNK=10000 aceapex c").streams()[3].chunk_len(), 8192);
    assert_eq!(layout("LIT_CHUNK=131072 aceapex c").streams()[0].chunk_len(), 131072);
    assert_eq!(layout("LIT_CHUNK=0 aceapex c").streams()[0].chunks(), 4);
    for fast in
        ["AX_PROFILE=fast aceapex c", "aceapex c --profile fast --level 4", "aceapex c --level 12"]
    {
        assert_eq!(layout(fast).header().version(), 3);
    }
    assert_eq!(layout("AX_PROFILE=open aceapex c --level 4").streams()[3].chunk_len(), 16384);
    assert_eq!(folder.json("apexz info --json a")["profile"], "open");
    layout(
        "AX_ENC=l1 AX_HLOG=9 AX_SKIP=2 AX_NOFLAT=1 AX_MAXDIST=500 AX_HASH12=1 LIT_LEVEL=-3 aceapex c",
    );
}

#[test]
fn aceapex_neither_reads_nor_writes_apz() {
    let folder = folder();
    folder.ok("apexz data && aceapex c --in data --out named.apz");
    assert!(folder.read("named.apz").starts_with(b"ACEPX2"));
    folder.fails("aceapex c --in data --out x --profile dense", 1, "unknown profile");
    for script in [
        "aceapex d --in data.apz --out x",
        "cat data.apz | aceapex d --in - --out x",
        "aceapex r --in data.apz --out x --region 0 1",
        "aceapex faidx data.apz",
    ] {
        folder.fails(script, 1, "not an ACEPX2 archive");
    }
}
