//! A verified slice of a field of `f32`.

#![no_std]
#![no_main]

mod probe;

probe::program!(|flash, ram| {
    let array = apexz_core::dense::field::Array::open(flash)?;
    let slice = apexz_core::float::Selection::new(&array.header().shape, probe::black_box(&[]));
    let slice = slice.or(Err(apexz_core::Error::OtherShape))?;
    array.read_selection::<f32>(&slice, probe::black_box(&mut []), ram)
});
