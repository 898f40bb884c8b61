//! Genomes and cohorts in `.apz`: every reader gives them back, and they take little room.

mod chip;
#[path = "common/cohort.rs"]
mod cohort;
mod common;

use std::ops::Range;

use apexz::dense::{Writer, decompress_stream};
use apexz::lossless::{Archive, Options, Profile, compress, compress_stream};
use apexz::{ReadAt, ReadOptions};
use apexz_core::low_level::dense::bases::flag;
use apexz_core::low_level::dense::{Head, Kind, Role};
use apexz_core::low_level::{Isa, WithIsa};
use apexz_core::{Source, SourceKind};
use chip::Chip;
use cohort::{archive, bases, cohort, mutate, original, record};
use common::{genome, noise, options, rng, text};
use rand::Rng;

fn dense() -> Options {
    options(Profile::Dense)
}

fn one_thread() -> ReadOptions {
    ReadOptions::new().threads(1)
}

/// The id and the payload's place of each block in a file of one archive.
fn blocks(file: &[u8]) -> Vec<(u8, Range<usize>)> {
    let (mut at, mut blocks) = (16, Vec::new());
    while let Ok(head) = Head::parse(&file[at..]) {
        let payload = at + head.head_len()..at + head.head_len() + head.stored() as usize;
        blocks.extend((head.role() == Role::Block).then_some((head.id(), payload)));
        at += head.record_len() as usize;
    }
    blocks
}

fn count(file: &[u8], kind: Kind) -> usize {
    blocks(file).iter().filter(|block| block.0 == kind as u8).count()
}

/// Reads `file` through a pipe, whole, and by region with and without an allocator.
fn check(file: &[u8], original: &[u8]) {
    let mut piped = Vec::new();
    decompress_stream(file, &mut piped, &ReadOptions::new().threads(2)).unwrap();
    assert!(piped == original);
    let mut rng = rng(7);
    let mut chip = Chip::new(file.to_vec());
    let scratch_len = apexz_core::dense::cohort_scratch_len(2 << 20, SourceKind::Reader);
    let mut scratch = vec![0; scratch_len];
    let core = apexz_core::lossless::Archive::open(Source::Slice(file)).unwrap();
    let decoder = apexz_core::lossless::Decoder::open(&mut chip).unwrap();
    let mut decoder = decoder.with_scratch(vec![0; scratch_len]);
    for isa in Isa::available() {
        let archive = Archive::with_options(file, &one_thread().with_isa(isa)).unwrap();
        assert!(archive.decompress().unwrap() == original);
        for _ in 0..40 {
            let start = rng.random_range(0..=original.len());
            let most = 1 << rng.random_range(0..15);
            let expected = &original[start..original.len().min(start + rng.random_range(0..most))];
            let mut outs = [0; 3].map(|_| vec![0; expected.len()]);
            archive.read_at(&mut outs[0], start as u64).unwrap();
            core.read_at(&mut outs[1], start as u64, &mut scratch).unwrap();
            decoder.read_at(&mut outs[2], start as u64).unwrap();
            assert!(outs.iter().all(|out| out == expected), "at {start}");
        }
    }
}

#[test]
fn a_genome_takes_two_bits_a_base_however_it_is_laid_out() {
    let letters = bases(&mut rng(1), 300_000);
    let widths = [1, 7, 50, 60, 61, 64, 70, 80, 100, 128, 129, 20_000, 1 << 20];
    for (width, end) in widths.into_iter().flat_map(|width| [(width, "\n"), (width, "\r\n")]) {
        let data = letters.chunks(100_000).flat_map(|it| record("a b", it, width, end));
        let data: Vec<u8> = data.collect();
        let file = compress(&data, &dense().sequence_index(false)).unwrap();
        assert!(file.len() < 75_500, "{width} {end:?}: {}", file.len());
        assert_eq!(count(&file, Kind::Bytes), 0);
        check(&file, &data);
    }
}

#[test]
fn runs_of_other_letters_take_no_bases_and_case_little() {
    let mut letters = bases(&mut rng(1), 400_000);
    letters[50_001..250_001].fill(b'N');
    letters.chunks_mut(700).step_by(2).for_each(<[u8]>::make_ascii_lowercase);
    letters[50_001..250_001].make_ascii_uppercase();
    let data = record("chr1", &letters, 60, "\n");
    let file = compress(&data, &dense().sequence_index(false)).unwrap();
    assert!(file.len() < 50_600, "{}", file.len());
    check(&file, &data);
}

#[test]
fn any_accident_to_fasta_comes_back_exactly() {
    let (rng, mut kept) = (&mut rng(2), 0);
    let scraps: [&[u8]; 12] = [
        b"\n",
        b"\r",
        b"\r\n",
        b"\n\n\n",
        b">",
        b"\n>x y\n",
        b"\n;note\n",
        b" ",
        b"\0\xFF",
        b"n",
        b"RYKM-*",
        b"NNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNNN",
    ];
    for trial in 0..1500 {
        let (width, end) = (rng.random_range(20..140), ["\n", "\r\n"][trial % 2]);
        let mut data = record("r", &bases(rng, 13_000), width, end);
        for _ in 0..rng.random_range(0..40) {
            // Many land where a block starts or ends.
            let near_cut = 4096 * rng.random_range(1..3) + rng.random_range(0..8) - 4;
            let at = [near_cut, rng.random_range(0..data.len() - 9)][rng.random_range(0..2)];
            let scrap = scraps[rng.random_range(0..scraps.len())];
            data.splice(at..at + rng.random_range(0..2), scrap.iter().copied());
        }
        data.truncate(data.len() - rng.random_range(0..3));
        let file = compress(&data, &dense().block_size(4096)).unwrap();
        assert!(Archive::new(&file).unwrap().decompress().unwrap() == data, "trial {trial}");
        kept += count(&file, Kind::Bases);
        if trial % 50 == 0 {
            check(&file, &data);
        }
    }
    assert!(kept > 4000, "{kept}");
}

#[test]
fn what_is_smaller_as_bytes_stays_bytes() {
    let rng = &mut rng(3);
    let protein: Vec<u8> =
        (0..99_000).map(|_| b"ACDEFGHIKLMNPQRSTVWY"[rng.random_range(0..20)]).collect();
    let repeat = record("satellite", &bases(rng, 171).repeat(1500), 57, "\n");
    for data in [record("protein", &protein, 60, "\n"), repeat] {
        let file = compress(&data, &dense()).unwrap();
        assert_eq!(count(&file, Kind::Bytes), blocks(&file).len());
    }
    let mixed = [genome(2 << 20), text(100_000), noise(100_000), genome(100_000)].concat();
    let file = compress(&mixed, &dense()).unwrap();
    assert!(count(&file, Kind::Bytes) >= 2 && count(&file, Kind::Bases) >= 32);
    check(&file, &mixed);
}

#[test]
fn a_cohort_shares_its_bases_on_both_strands_and_through_founders() {
    let members = cohort(12, 300_000);
    let file = archive(&members, &dense());
    let sizes = [1, 4, 12].map(|count| archive(&members[..count], &dense()).len());
    let [reference, founder, follower] =
        [sizes[0], (sizes[1] - sizes[0]) / 3, (sizes[2] - sizes[1]) / 8];
    assert!(founder < reference / 6 && follower < founder / 10, "{reference} {founder} {follower}");
    check(&file, &original(&members));

    let opened = Archive::new(&file).unwrap();
    for (name, data) in &members {
        assert!(opened.member(name).unwrap().decompress().unwrap() == *data);
    }
    // Addresses count within an archive, wherever that lies in the file.
    let other = cohort(6, 70_000);
    let joined = [archive(&other, &dense().block_size(5000)), file].concat();
    check(&joined, &[original(&other), original(&members)].concat());
    let last = Archive::new(&joined).unwrap().member("sample11.fa").unwrap();
    assert!(last.member("sample11.fa").unwrap().decompress().unwrap() == members[11].1);
}

#[test]
fn a_draft_of_many_short_contigs_joins_the_cohort() {
    let letters = bases(&mut rng(8), 200_000);
    let contig =
        |(i, it)| record(&format!("NODE_{i}_length_500_cov_{i}.25 made for a test"), it, 80, "\n");
    let draft = letters.chunks(500).enumerate().flat_map(contig).collect();
    let members = [("whole".into(), record("c", &letters, 60, "\n")), ("draft".into(), draft)];
    let file = archive(&members, &dense());
    assert_eq!(count(&file, Kind::Copies), 1);
    check(&file, &original(&members));
}

#[test]
fn cohorts_of_every_divergence_come_back() {
    let rng = &mut rng(4);
    for trial in 0..60 {
        let len = 1 << rng.random_range(4..16);
        let unit = bases(rng, 1 + trial % 9).repeat(len / 20);
        let mut strains = vec![[bases(rng, len), unit, bases(rng, 50)].concat()];
        for _ in 0..7 {
            let parent = strains[rng.random_range(0..strains.len())].clone();
            let step = 4 << rng.random_range(0..9);
            strains.push(mutate(rng, &parent, step));
        }
        let name = |(i, it): (usize, &Vec<u8>)| (i.to_string(), record("c", it, 70, "\n"));
        let members: Vec<_> = strains.iter().enumerate().map(name).collect();
        let options = dense().level([1, 3, 9][trial % 3]).block_size(4096 << (trial % 5));
        check(&archive(&members, &options), &original(&members));
    }
}

#[test]
fn a_block_that_would_ask_too_much_of_its_founders_copies_from_the_pool() {
    // The last strain takes 250 copies from the start of a founder, which has more changes behind that.
    let stored = |later_step: usize| {
        let rng = &mut rng(11);
        let ancestor = bases(rng, 250_000);
        let mut founder = ancestor.clone();
        let change = |base: &mut u8| *base = if *base == b'A' { b'C' } else { b'A' };
        founder[..20_000].iter_mut().filter(|_| rng.random_ratio(1, 15)).for_each(change);
        founder[20_000..].iter_mut().step_by(later_step).for_each(change);
        let last = founder[..20_000].chunks(80).flat_map(|it| &it[2..]).copied().collect();
        // A stranger ends the founder's round.
        let strains = [ancestor, founder, bases(rng, 250_000), last];

        let name = |(i, it): (usize, &Vec<u8>)| (i.to_string(), record("c", it, 70, "\n"));
        let members: Vec<_> = strains.iter().enumerate().map(name).collect();
        let file = archive(&members, &dense());
        assert!(Archive::new(&file).unwrap().decompress().unwrap() == original(&members));
        let (kind, payload) = blocks(&file).pop().unwrap();
        assert_eq!(kind, Kind::Copies as u8);
        payload.len()
    };
    let [mosaic, direct] = [1000, 7].map(stored);
    assert!(3 * mosaic < direct, "{mosaic} {direct}");
}

#[test]
fn related_genomes_in_one_file_gain_at_the_higher_levels() {
    let data = original(&cohort(10, 400_000));
    let [plain, dense] = [6, 7].map(|level| compress(&data, &dense().level(level)).unwrap());
    assert!(dense.len() < plain.len() / 5, "{} {}", dense.len(), plain.len());
    check(&dense, &data);
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_vector_unit() {
    let members = cohort(7, 700_000);
    let data = original(&members);
    let expected = (archive(&members, &dense()), compress(&data, &dense().level(8)).unwrap());
    for (isa, threads) in Isa::available().zip([3, 2, 5]) {
        let (options, mut streamed) = (dense().threads(threads).with_isa(isa), Vec::new());
        compress_stream(&data[..], &mut streamed, &options.clone().level(8)).unwrap();
        assert!((archive(&members, &options), streamed) == expected);
    }
}

#[test]
fn members_that_are_added_at_once_have_the_bytes_of_those_added_in_turn() {
    // Rounds are long behind so much, and a new species ends one early.
    let mut members =
        vec![("large".to_owned(), record("c", &bases(&mut rng(9), 9 << 20), 60, "\n"))];
    members.extend(cohort(40, 40_000));
    let stranger = record("c", &bases(&mut rng(10), 600_000), 60, "\n");
    let odd = [stranger.clone(), stranger, text(3 << 20), vec![], text(900), b"ACGT".to_vec()];
    members.splice(25..25, odd.into_iter().enumerate().map(|(i, it)| (format!("odd{i}"), it)));
    members[35].0.clear();
    for level in [3, 8] {
        let expected = archive(&members, &dense().level(level));
        for threads in [1, 5] {
            let (mut file, mut summaries) = (Vec::new(), Vec::new());
            let mut writer =
                Writer::new(&mut file, &dense().level(level).threads(threads)).unwrap();
            let inputs = members.iter().map(|(name, data)| (name, &data[..]));
            writer.add_all(inputs, |summary| summaries.push(summary)).unwrap();
            writer.finish().unwrap();
            assert!(file == expected, "{level} {threads}");
            let sizes = summaries.iter().map(|summary| summary.original_size as usize);
            assert!(sizes.eq(members.iter().map(|member| member.1.len())));
            assert!(summaries[26].archive_size < 1000, "the second of its species");
        }
        assert!(Archive::new(&expected).unwrap().decompress().unwrap() == original(&members));
    }
}

#[test]
fn of_members_that_are_added_at_once_the_first_that_fails_is_blamed() {
    let members = cohort(20, 5000);
    struct Broken;
    impl std::io::Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::ErrorKind::TimedOut.into())
        }
    }
    for (taken, unreadable) in [(7, 12), (12, 7)] {
        let input = |number: usize| -> (&str, Box<dyn std::io::Read + Send>) {
            let (name, data) = &members[number];
            let name = if number == taken { &members[0].0 } else { name };
            if number == unreadable {
                (name, Box::new(Broken))
            } else {
                (name, Box::new(&data[..]))
            }
        };
        let (mut writer, mut added) = (Writer::new(vec![], &dense().threads(4)).unwrap(), 0);
        let error = writer.add_all((0..20).map(input), |_| added += 1).unwrap_err();
        assert_eq!((added, matches!(error, apexz::Error::Read(_))), (7, unreadable == 7));
    }
}

#[test]
fn an_append_copies_from_what_is_there_as_one_run_would() {
    let members = cohort(9, 150_000);
    let payloads =
        |file: &[u8]| Vec::from_iter(blocks(file).into_iter().map(|it| file[it.1].to_vec()));
    let append = |start: Vec<u8>, groups: &[&[(String, Vec<u8>)]]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, start).unwrap();
        for group in groups {
            let mut writer = Writer::append(&file, &dense()).unwrap();
            group.iter().for_each(|(name, data)| drop(writer.add(name, &data[..]).unwrap()));
            writer.finish().unwrap();
        }
        std::fs::read(&file).unwrap()
    };
    let whole = archive(&members, &dense());
    let grown = append(archive(&members[..2], &dense()), &[&members[2..6], &members[6..]]);
    assert!(payloads(&grown) == payloads(&whole));
    check(&grown, &original(&members));

    // A single genome was not meant for a pool, and still serves as one.
    let notes = [("notes".to_owned(), text(3 << 20)), members[1].clone()];
    let grown = append(compress(&members[0].1, &dense()).unwrap(), &[&notes]);
    assert_eq!(count(&grown, Kind::Copies), 1);
    check(&grown, &[members[0].1.clone(), original(&notes)].concat());
}

#[test]
fn only_a_cohort_makes_a_reader_of_a_pipe_hold_a_pool() {
    let data = record("chr1", &bases(&mut rng(5), 12 << 20), 60, "\n");
    let limited = one_thread().memory_limit(2 << 20);
    let pipe = |file: Vec<u8>| decompress_stream(&file[..], std::io::sink(), &limited);
    assert!(pipe(compress(&data, &dense()).unwrap()).is_ok());
    let pooled = pipe(archive(&[("named".into(), data)], &dense()));
    assert!(matches!(pooled, Err(apexz::Error::Memory { .. })));
}

#[test]
fn a_region_of_a_cohort_fetches_only_its_own_sources() {
    struct Counted(Vec<u8>, std::sync::atomic::AtomicUsize);
    impl ReadAt for Counted {
        fn size(&self) -> std::io::Result<u64> {
            self.0.size()
        }

        fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> std::io::Result<()> {
            self.1.fetch_add(buf.len(), std::sync::atomic::Ordering::Relaxed);
            self.0.read_exact_at(buf, offset)
        }
    }
    let members = cohort(6, 3 << 20);
    let file = Counted(archive(&members, &dense()), 0.into());
    let (member, mut out) = (Archive::new(&file).unwrap().member("sample5.fa").unwrap(), [0; 1000]);
    for at in [9, 1 << 20, 5 << 19] {
        file.1.store(0, std::sync::atomic::Ordering::Relaxed);
        member.read_at(&mut out, at as u64).unwrap();
        assert_eq!(out, members[5].1[at..][..1000]);
        let fetched = file.1.load(std::sync::atomic::Ordering::Relaxed);
        assert!(fetched < 50_000, "{fetched}");
    }
}

#[test]
fn a_damaged_source_costs_the_blocks_that_copy_from_it_and_no_others() {
    let members = cohort(8, 120_000);
    let (sound, original) = (archive(&members, &dense().block_size(8192)), original(&members));
    let all = blocks(&sound);
    let is_founder = |it: &&(u8, Range<usize>)| sound[it.1.start] & flag::FOUNDER != 0;
    for (block, least) in [(&all[3], 8), (all.iter().find(is_founder).unwrap(), 2)] {
        let mut file = sound.clone();
        file[block.1.end - 9] ^= 4;
        let opened = Archive::new(&file).unwrap();
        let lost = opened.damaged_ranges().unwrap();
        let is_hit = |member: &&apexz::dense::Member| {
            lost.iter()
                .any(|lost| lost.start < member.range().end && member.range().start < lost.end)
        };
        assert!(opened.members().iter().filter(is_hit).count() >= least, "{lost:?}");
        assert!(lost.iter().map(|lost| lost.end - lost.start).sum::<u64>() <= 8 * 3 * 8192);
        assert!(opened.verify().is_err());

        // Without the directory, too, a salvage finds the sources.
        for file in [&file[..], &file[..all.last().unwrap().1.end + 4]] {
            let (mut out, mut expected) = (Vec::new(), original.clone());
            let opened = Archive::with_options(file, &one_thread().salvage(true)).unwrap();
            assert_eq!(opened.salvage_to(&mut out).unwrap().lost, lost);
            lost.iter().for_each(|lost| expected[lost.start as usize..lost.end as usize].fill(0));
            assert!(out == expected);
        }
    }
}

#[test]
fn false_payloads_give_an_error_or_bytes_and_every_reader_agrees() {
    let members = cohort(7, 9000);
    let (sound, rng) = (archive(&members, &dense().block_size(4096)), &mut rng(6));
    let (all, unverified) = (blocks(&sound), one_thread().verify(false));
    let mut refused = 0;
    for _ in 0..20_000 {
        let (mut file, place) = (sound.clone(), all[rng.random_range(0..all.len())].1.clone());
        let at = place.end - 1 - rng.random_range(0..place.len().min(150));
        let at = if rng.random_ratio(1, 8) { place.start + rng.random_range(0..3) } else { at };
        file[at] = [file[at] ^ 1 << rng.random_range(0..8), 0, 0xFF][rng.random_range(0..3)];
        let (archive, mut piped) = (Archive::with_options(&file, &unverified).unwrap(), Vec::new());
        let _ = archive.read_at(&mut [0; 500], rng.random_range(0..archive.size() - 500));
        match (archive.decompress(), decompress_stream(&file[..], &mut piped, &unverified)) {
            (Ok(whole), Ok(_)) => assert!(whole == piped),
            (whole, piped) => {
                assert!(
                    piped.unwrap_err().is_damage() && whole.err().is_none_or(|it| it.is_damage())
                );
                refused += 1;
            }
        }
    }
    assert!(refused > 5000, "{refused}");
}

#[test]
fn repeats_are_stored_as_bytes_only_if_that_halves_a_block() {
    for (repeated, as_bytes) in [(24_000, 0), (54_000, 1)] {
        let mut letters = bases(&mut rng(1), 60_000 - repeated);
        letters.extend(bases(&mut rng(2), 600).iter().cycle().take(repeated));
        let fasta = record("a", &letters, 60, "\n");
        let file = compress(&fasta, &dense()).unwrap();
        assert_eq!(count(&file, Kind::Bytes), as_bytes, "{repeated} bases repeat");
        check(&file, &fasta);
    }
}
