//! Raw bytes as an archive, for `apexz-minimal` beside the main decoder.

use apexz::lossless::{Archive, ReadOptions};
use apexz_conformance::lossless::libzstd;
use apexz_minimal::{Archive as Minimal, ruzstd};
use rand::Rng;

use super::read::MAX_JUDGED;
use crate::reading::Storage::Memory;
use crate::reading::{MEMORY_LIMIT, Reading, assert_same};
use crate::{Target, draw};

/// Both give the same verdict on the whole, and the same bytes for any batch of regions.
pub const MINIMAL: Target = Target { name: "minimal", check, seeds: super::archive::seeds };

fn check(file: &[u8]) {
    let options = ReadOptions::new().verify(false).memory_limit(MEMORY_LIMIT).threads(1);
    let main = |offset: u64, len: usize| {
        Reading::new("the main decoder", || {
            let mut out = vec![0; len];
            Archive::with_options(Memory(file), &options)?.read_at(&mut out, offset).map(|()| out)
        })
    };
    let Ok(archive) = Minimal::open(file, Some(libzstd)) else { return main(0, 0).expect(None) };
    if archive.scratch_len() > MEMORY_LIMIT {
        return;
    }
    let dice = &mut draw::dice(file);
    let scratch = &mut vec![dice.random(); archive.scratch_len() as usize];

    let mut is_sound = false;
    if archive.size() <= MAX_JUDGED as u64 {
        let mut whole = vec![dice.random(); archive.size() as usize];
        is_sound = archive.read_at(&mut whole, 0, scratch).is_ok();
        main(0, whole.len()).expect(is_sound.then_some(&whole));
        // On damaged frames ruzstd only has to survive: it notices other damage than libzstd.
        let _ =
            Minimal::open(file, Some(ruzstd)).expect("it opened").decompress(&mut whole, scratch);
    }

    // The regions come in any order, and may overlap or be empty.
    let regions = [(); 4].map(|()| draw::range(dice, archive.size(), 1 << 12));
    let mut outs = regions.clone().map(|region| vec![dice.random(); region.count()]);
    let mut batch: Vec<_> =
        regions.iter().zip(&mut outs).map(|(region, out)| (region.start, &mut out[..])).collect();
    if let Err(rule) = archive.read_ranges(&mut batch, scratch) {
        return assert!(!is_sound, "a region of a sound archive breaks {rule}");
    }
    for (offset, out) in batch {
        // The main decoder also checks the entries beside a region, so it may refuse more.
        if let Ok(expected) = main(offset, out.len()).result {
            assert_same("a region", out, &expected);
        }
    }
}
