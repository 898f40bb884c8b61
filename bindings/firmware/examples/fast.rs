//! A verified block of the fast profile.

#![no_std]
#![no_main]

mod probe;

probe::program!(|flash, ram| {
    let archive = apexz_core::lossless::FastArchive::open(flash)?;
    archive.read_block(probe::black_box(0), ram).map(drop)
});
