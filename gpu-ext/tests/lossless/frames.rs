//! The zstd decoder on frames that libzstd writes, far beyond those of our encoder.

use apexz_core::low_level::lossless::stream::{self, Coding, StreamLayout};
use apexz_core::low_level::lossless::table::Slices;
use apexz_core::low_level::lossless::{Body, Header};
use apexz_gpu::Stream;
use rand::Rng;
use zstd_safe::{CCtx, CParameter};

use crate::common::Test;
use crate::data::{genome, noise, rng, text};
use crate::harness::{Loaded, Outcome, assert_same};

pub(crate) const TESTS: &[Test] = &[
    ("frames_of_every_level_decode", frames_of_every_level_decode),
    ("a_frame_checksum_is_checked", a_frame_checksum_is_checked),
];

fn frame(data: &[u8], parameters: &[CParameter]) -> Vec<u8> {
    let (mut context, mut frame) = (CCtx::create(), vec![0; zstd_safe::compress_bound(data.len())]);
    for &parameter in parameters {
        context.set_parameter(parameter).unwrap();
    }
    let len = context.compress2(&mut frame[..], data).unwrap();
    frame[..len].to_vec()
}

/// An archive of one block that is all literals, which are `frame`.
fn archive_of(frame: &[u8], len: usize) -> Vec<u8> {
    let stored = |shape, len: usize, coding: Coding, body: &[u8]| {
        let (head, head_len) = stream::Stream::new(shape, len as u64, 1 << 20, 0, 0).head();
        [&head[..head_len], &coding.entry(body.len() as u64).to_le_bytes(), body].concat()
    };
    let commands: Vec<u8> = (0..len).step_by(128).map(|at| (len - at - 1).min(127) as u8).collect();
    let lit = stored(StreamLayout::Frames, len, Coding::Zstd, frame);
    let cmd = stored(StreamLayout::Tokens, commands.len(), Coding::Raw, &commands);
    let body = Body::Streams([lit.len() as u64, 0, 0, cmd.len() as u64]);
    let header = Header::new(len as u64, 1 << 20, 0, body).unwrap();
    let slices = Slices { start: [0; 4], len: [len as u64, 0, 0, commands.len() as u64] };
    [&header.to_bytes()[..], &slices.to_bytes(), &lit, &cmd].concat()
}

/// Rows whose fields repeat at a few distances, which calls for remembered offsets.
fn table(len: usize) -> Vec<u8> {
    let mut rng = rng(8);
    let row = |i: usize| format!("{i},{},north,{:05},ok\n", rng.random_range(0..12), i / 7);
    (0..).map(row).flat_map(String::into_bytes).take(len).collect()
}

fn frames_of_every_level_decode(stream: &Stream) -> Outcome {
    let few_symbols = |len| noise(len).iter().map(|byte| byte.trailing_zeros() as u8).collect();
    let mixed = |len| [text(len / 2), vec![7; len / 4], noise(len - len / 2 - len / 4)].concat();
    let kinds: [&dyn Fn(usize) -> Vec<u8>; 7] =
        [&text, &genome, &table, &noise, &few_symbols, &mixed, &|len| vec![9; len]];
    let mut levels = [-5, 1, 3, 7, 13, 19].into_iter().cycle();
    for (i, kind) in kinds.iter().enumerate() {
        for len in [1, 31, 70, 300, 1500, 20_001, 280_000] {
            let (data, level) = (kind(len), levels.next().unwrap());
            let parameters = [
                CParameter::CompressionLevel(level),
                CParameter::ChecksumFlag(true),
                // A small window makes small blocks, which repeat their tables.
                CParameter::WindowLog(if len == 20_001 { 10 } else { 20 }),
            ];
            let name = format!("kind {i}, {len} bytes, level {level}");
            let loaded =
                Loaded::new(stream, &archive_of(&frame(&data, &parameters), len), false, i)?;
            assert_same(
                &loaded.decompress().map_err(|error| format!("{name}: {error}"))?,
                &data,
                &name,
            );
        }
    }
    Ok(())
}

fn a_frame_checksum_is_checked(stream: &Stream) -> Outcome {
    let mut frame = frame(&text(999), &[CParameter::ChecksumFlag(true)]);
    *frame.last_mut().unwrap() ^= 1;
    let error = Loaded::new(stream, &archive_of(&frame, 999), false, 0)?.decompress().unwrap_err();
    assert!(error.to_string().contains("rule Z1"), "{error}");
    Ok(())
}
