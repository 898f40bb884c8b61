//! A verified region of the open or the fast profile.

#![no_std]
#![no_main]

mod probe;

probe::program!(|flash, ram| {
    let archive = apexz_core::lossless::Archive::open(flash)?;
    archive.read_at(probe::black_box(&mut []), probe::black_box(0), ram)
});
