//! The `planes` kind, with checksums, beside byte planes and zstd without.

use std::time::Duration;

use anyhow::{Result, ensure};
use apexz::ReadOptions;
use apexz::dense::{Tensor, Writer};
use apexz::lossless::{self, Archive, Options, Profile};
use apexz::low_level::dense::tensors::Layout;
use apexz::low_level::{Isa, WithIsa};
use apexz_bench::{report, report_time};

use crate::shuffle::{Shuffle, size_as_one_frame};
use crate::timed;

const ROUNDS: usize = 7;

/// Our size is that of the whole `file`, header included. Times are those of its tensors, between
/// buffers that are already touched.
pub fn measure(file: &[u8]) -> Result<()> {
    let whole = lossless::compress(file, &Options::new().profile(Profile::Dense))?;
    let (layout, mut tensors, mut arrays) = (Layout::of(&file)?, Vec::new(), Vec::new());
    for (tensor, start) in layout.places() {
        let bytes = &file[start as usize..][..tensor.size() as usize];
        let width = tensor.size() / tensor.shape().iter().product::<u64>().max(1);
        tensors.push((tensor.clone(), bytes));
        arrays.push((width.clamp(1, 8) as usize, bytes));
    }
    ensure!(!tensors.is_empty(), "the file has no tensors");
    let values = &file[layout.header.len()..];

    // The unit that most CPUs have is timed too, even if it is also the best.
    let avx2 = Isa::available().find(|isa| isa.name() == "avx2").map(|isa| ("avx2", isa));
    let cases = [("apz", Isa::best())].into_iter().chain(avx2);
    let mut ours = Vec::from_iter(cases.map(|case| (case, [Duration::MAX; 2])));
    let (mut peer, mut peer_times) = (Shuffle::new(values.len(), arrays.len()), [Duration::MAX; 2]);
    let (mut archive, mut peer_size, mut out) = (Vec::new(), 0, vec![0; values.len()]);
    let mut check = |best: &mut Duration, decompress: &mut dyn FnMut(&mut [u8]) -> Result<()>| {
        // The complement shows any byte that is left unwritten, and evens out the caches.
        out.iter_mut().zip(values).for_each(|(out, byte)| *out = !byte);
        timed(best, || decompress(&mut out))?;
        ensure!(out == values, "other bytes were decoded");
        Ok(())
    };
    for _ in 0..ROUNDS {
        for ((_, isa), [compress, decompress]) in &mut ours {
            timed(compress, || write(&tensors, *isa, &mut archive))?;
            let options = ReadOptions::new().threads(1).with_isa(*isa);
            check(decompress, &mut |out| {
                Ok(Archive::with_options(&archive[..], &options)?.decompress_into(out)?)
            })?;
        }
        peer_size = timed(&mut peer_times[0], || peer.compress(&arrays))?;
        check(&mut peer_times[1], &mut |out| peer.decompress(&arrays, out))?;
    }

    let ours = ours.into_iter().map(|((case, _), times)| (case, [file.len(), whole.len()], times));
    for (case, sizes, times) in ours.chain([("zstd:1", [values.len(), peer_size], peer_times)]) {
        report(case, "original", sizes[0]);
        report(case, "stored", sizes[1]);
        report_time(case, "compress", times[0]);
        report_time(case, "decompress", times[1]);
    }
    Ok(())
}

/// The size of a raw field with these `dims`.
pub fn measure_field(values: &[u8], is_f64: bool, dims: &[u64]) -> Result<()> {
    let ((element_type, width), mut archive) =
        (if is_f64 { ("F64", 8) } else { ("F32", 4) }, Vec::new());
    write(&[(Tensor::new("field", element_type, dims)?, values)], Isa::best(), &mut archive)?;
    ensure!(lossless::decompress(&archive)? == values, "other bytes were decoded");
    for (case, size) in [("apz", archive.len()), ("zstd:3", size_as_one_frame(width, values)?)] {
        report(case, "original", values.len());
        report(case, "stored", size);
    }
    Ok(())
}

/// Replaces `archive` by one of `tensors`, on one thread.
fn write(tensors: &[(Tensor, &[u8])], isa: Isa, archive: &mut Vec<u8>) -> Result<()> {
    archive.clear();
    let mut writer = Writer::new(archive, &Options::new().threads(1).with_isa(isa))?;
    writer.add_tensors(tensors)?;
    Ok(writer.finish()?)
}
