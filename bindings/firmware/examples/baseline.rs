//! What the other programs have besides a decoder.

#![no_std]
#![no_main]

mod probe;

probe::program!(|_flash, _ram| Ok(()));
