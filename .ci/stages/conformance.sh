# The decoders that the workspace's tests cannot link. The C, Python and WebAssembly stages judge
# their own.

stage_conformance() {
  need_debian qemu-user gcc-powerpc-linux-gnu libc6-dev-powerpc-cross \
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  local adapter=(--manifest-path conformance/adapters/core/Cargo.toml)
  cargo fmt "${adapter[@]}" --check
  cargo clippy "${adapter[@]}" --locked --release --target-dir target/adapter -- -D warnings
  conformance/run core
  conformance/run powerpc neon -- --skip large
  # These start a process for each case, and add only files and messages to the library.
  conformance/run commands -- --skip mutated,large
}
