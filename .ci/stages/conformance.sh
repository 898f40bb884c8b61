# The decoders that the workspace's tests cannot link. The C, Python and WebAssembly stages judge
# their own.

stage_conformance() {
  need_debian qemu-user gcc-powerpc-linux-gnu libc6-dev-powerpc-cross \
    gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  local adapter=(--manifest-path conformance/adapters/core/Cargo.toml)
  cargo clippy "${adapter[@]}" --locked --profile checked --target-dir target/adapter -- -D warnings
  conformance/run core
  conformance/run powerpc neon -- --skip large
  # These start a process for each case, and add only files and messages to the library.
  conformance/run commands -- --skip mutated,large
}

# The minimal decoder with each of its features alone, on the oldest Rust that it names.
stage_minimal() {
  local folder=core-nostd/minimal oldest
  for features in "" hash zstd; do
    cargo clippy --locked -p apexz-minimal --features "$features" -- -D warnings
  done
  RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p apexz-minimal --all-features

  # An old Cargo cannot read this workspace, so it gets the package as a dependent would:
  # without our lock file.
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cargo package --locked --quiet --no-verify --allow-dirty --target-dir "$work" -p apexz-minimal
  tar -xf "$work"/package/*.crate -C "$work" --strip-components 1 --exclude Cargo.lock
  oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' $folder/Cargo.toml)
  need_conda "rust-$oldest" "rust=$oldest"
  cd "$work"
  export PATH=$tools/rust-$oldest/bin:$PATH CARGO_TARGET_DIR=$work/target
  cargo test --quiet
  cargo test --quiet --features hash
}
