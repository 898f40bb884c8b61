//! A block of the fast profile, without checksums.

#![no_std]
#![no_main]

mod probe;

probe::program!(|flash, ram| {
    let archive = apexz_core::lossless::FastArchive::open_unverified(flash)?;
    archive.read_block(probe::black_box(0), ram).map(drop)
});
