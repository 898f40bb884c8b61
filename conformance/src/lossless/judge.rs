//! The judge of lossless archives is `apexz-minimal`, which shares no code with the other decoders.
//!
//! It decides what they must say about archives that nobody wrote by hand.

use apexz_minimal::{Archive, Error};

/// The original of `file`, or the rule that it breaks. It ignores the trailer and the hash, and
/// allocates the size that the header claims.
pub fn judge(file: &[u8]) -> Result<Vec<u8>, Error> {
    let archive = Archive::open(file, Some(libzstd))?;
    let mut out = vec![0; archive.size() as usize];
    archive.read_at(&mut out, 0, &mut vec![0; archive.scratch_len() as usize]).map(|()| out)
}

/// The C library as the zstd decoder of `apexz-minimal`.
pub fn libzstd(input: &[u8], out: &mut [u8]) -> Option<(usize, usize)> {
    let len = zstd_safe::find_frame_compressed_size(input).ok()?;
    Some((len, zstd_safe::decompress(out, &input[..len]).ok()?))
}
