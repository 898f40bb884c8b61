//! A verified range of an `f32` array.

#![no_std]
#![no_main]

mod probe;

probe::program!(|flash, ram| {
    let array = apexz_core::float::Array::open(flash)?;
    array.read::<f32>(probe::black_box(0), probe::black_box(&mut []), ram)
});
