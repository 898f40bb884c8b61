// Written by kernels/build from src/dense/planes/abi.rs, which explains it.
const _: () = assert!(size_of::<DecodePlanes>() == 120 && std::mem::offset_of!(DecodePlanes, blocks) == 0 && std::mem::offset_of!(DecodePlanes, checks) == 104 && std::mem::offset_of!(DecodePlanes, status) == 112, "run kernels/build");
