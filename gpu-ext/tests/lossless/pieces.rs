//! Archives on the host, through the card in pieces.

use std::io::Write;

use apexz::lossless::{Archive, Profile};
use apexz_gpu::lossless::Pipeline;
use apexz_gpu::{Error, PinnedBuffer, Stream};

use crate::common::Test;
use crate::data::{noise, text};
use crate::harness::{Outcome, Sample, assert_same, dirty, open, samples, small_blocks};

pub(crate) const TESTS: &[Test] = &[
    ("pieces_come_from_files_and_pinned_memory", pieces_come_from_files_and_pinned_memory),
    ("only_verified_pieces_are_written", only_verified_pieces_are_written),
    ("the_hash_checks_archives_without_a_trailer", the_hash_checks_archives_without_a_trailer),
    ("a_failed_write_leaves_the_pipeline_usable", a_failed_write_leaves_the_pipeline_usable),
];

fn pieces_come_from_files_and_pinned_memory(stream: &Stream) -> Outcome {
    let device = stream.device();
    for Sample { name, original, bytes } in samples(300_000, small_blocks) {
        let mut file = tempfile::tempfile()?;
        file.write_all(&bytes)?;
        let (archive, mut written) = (Archive::new(file)?, Vec::new());
        let mut pipeline = Pipeline::new(device, &archive)?.memory_limit(1 << 20);
        pipeline.decompress_to(&mut written)?;
        pipeline.read_to(&mut written, 12_345, 20_000)?;
        assert_same(&written, &[&original, &original[12_345..][..20_000]].concat(), &name);

        let mut pinned = PinnedBuffer::new(device, bytes.len())?;
        pinned.copy_from_slice(&bytes);
        let (archive, mut out) = (Archive::new(&pinned[..])?, dirty(stream, 200_000)?);
        stream.synchronize()?;
        Pipeline::new(device, &archive)?
            .memory_limit(700_000)
            .read_to_device(out.as_mut_slice(), 777)?;
        assert_same(&stream.to_host(out.as_slice())?, &original[777..][..200_000], &name);
    }
    Ok(())
}

fn only_verified_pieces_are_written(stream: &Stream) -> Outcome {
    let Sample { original, mut bytes, .. } =
        Sample::new("", noise(100_000), &small_blocks(Profile::Fast));
    bytes[60_000] ^= 1;
    let (archive, mut written) = (open(&bytes, true)?, Vec::new());
    let error =
        Pipeline::new(stream.device(), &archive)?.memory_limit(0).decompress_to(&mut written);
    assert!(error.unwrap_err().is_damage());
    assert_same(&written, &original[..7 * 8192], "the blocks before the damage");
    Ok(())
}

fn the_hash_checks_archives_without_a_trailer(stream: &Stream) -> Outcome {
    for len in [0, 30_000] {
        let mut bytes =
            Sample::new("", text(len), &small_blocks(Profile::Open).trailer(false)).bytes;
        let decode = |bytes: &[u8], verify| {
            Pipeline::new(stream.device(), &open(bytes, verify)?)?.decompress_to(std::io::sink())
        };
        decode(&bytes, true)?;
        bytes[28] ^= 1;
        decode(&bytes, false)?;
        assert!(decode(&bytes, true).unwrap_err().to_string().contains("rule X1"));
    }
    Ok(())
}

fn a_failed_write_leaves_the_pipeline_usable(stream: &Stream) -> Outcome {
    let sample = Sample::new("text", text(80_000), &small_blocks(Profile::Fast));
    let (archive, mut written) = (open(&sample.bytes, true)?, Vec::new());
    let mut pipeline = Pipeline::new(stream.device(), &archive)?.memory_limit(0);
    let full = pipeline.decompress_to(&mut [0; 10_000][..]);
    assert!(matches!(full, Err(Error::Codec(apexz::Error::Write(_)))), "{full:?}");
    pipeline.decompress_to(&mut written)?;
    assert_same(&written, &sample.original, &sample.name);
    Ok(())
}
