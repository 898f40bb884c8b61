//! The `apz_round_trip` target.

#![cfg_attr(fuzzing, no_main)]

apexz_fuzz::main!(apexz_fuzz::APZ_ROUND_TRIP);
