//! The `tensor_file` target.

#![cfg_attr(fuzzing, no_main)]

apexz_fuzz::main!(apexz_fuzz::TENSOR_FILE);
