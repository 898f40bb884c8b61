//! What `bytes` reads, and blocks of tensors.

#![no_std]
#![no_main]

mod probe;

probe::program!(|flash, ram| {
    let mut decoder = apexz_core::lossless::Decoder::open(flash)?.with_scratch(ram);
    Ok(decoder.read_at(probe::black_box(&mut []), probe::black_box(0))?)
});
