//! Files with trailers, changed anywhere and then sealed again: what a faulty writer or a forger makes.

use apexz::Codec;

use crate::{MAX_SEED_LEN, Target, float, lossless, seal};

/// Right checksums over wrong content do no harm, and never get past `verify`.
pub const TRAILER: Target = Target { name: "trailer", check, seeds };

fn check(input: &[u8]) {
    let mut file = input.to_vec();
    if Codec::detect(input) == Some(Codec::Float) {
        float::array::tiles(input).and_then(|tiles| seal::groups(&mut file, tiles));
        seal::envelope(&mut file);
        return float::read::check(&file, float::read::judge(&file).as_ref(), true);
    }
    let original = lossless::read::judge(input).and_then(Result::ok);
    if let Some(original) = &original {
        seal::hash(&mut file, original);
    }
    seal::pages(&mut file, original.as_deref());
    seal::envelope(&mut file);
    // Judged again, since a forged directory can point the seals at the archive itself.
    lossless::read::check(&file, lossless::read::judge(&file).as_ref(), true);
}

fn seeds() -> Vec<Vec<u8>> {
    let mut files = [lossless::archive::seeds(), float::array::seeds()].concat();
    files.retain(|file| file.ends_with(b"APEXZTRL"));
    for (seed, (archive, original)) in (0..).zip(lossless::archive::generated()) {
        files.push(apexz_conformance::lossless::seal(&archive, &original, seed));
        files.push(apexz_conformance::float::generate_sealed(seed));
    }
    files.retain(|file| file.len() < MAX_SEED_LEN);
    files
}

#[test]
fn sealing_restores_every_checksum() {
    for sound in crate::files("spec/fixtures/acepx2", "aet") {
        let (Some(pages), Some(Ok(original))) =
            (seal::section(&sound, b"PAGE"), lossless::read::judge(&sound))
        else {
            continue;
        };
        let (mut file, footer_sum) = (sound.clone(), sound.len() - 16);
        for at in [28, pages.start, pages.start + 8, pages.end - 8, footer_sum - 32, footer_sum] {
            file[at] ^= 1;
        }
        seal::hash(&mut file, &original);
        seal::pages(&mut file, Some(&original));
        seal::envelope(&mut file);
        assert!(file == sound);
    }
    let values: Vec<f32> = (0..20_000).map(|i| (i % 700) as f32).collect();
    let options = apexz::float::Options::new(apexz::float::Bound::Absolute(0.1));
    let sound = apexz::float::compress(&values, &options).unwrap();
    let (mut file, index) = (sound.clone(), seal::section(&sound, b"FIDX").unwrap());
    [index.start + 8, index.end - 8, sound.len() - 16].into_iter().for_each(|at| file[at] ^= 1);
    seal::groups(&mut file, values.len().div_ceil(256));
    seal::envelope(&mut file);
    assert!(file == sound);
}
