// Written by kernels/build from src/dense/bytes/abi.rs, which explains it.
const _: () = assert!(size_of::<DecodeSegments>() == 112 && std::mem::offset_of!(DecodeSegments, blocks) == 0 && std::mem::offset_of!(DecodeSegments, status) == 104, "run kernels/build");
