# apexz where there is no operating system: on a Cortex-M4, and in JavaScript engines.

stage_firmware() {
  need_debian qemu-system-arm
  need_rust_src
  cd bindings/firmware
  local arm=(--locked --release -Zbuild-std=core)
  cross_cargo clippy "${arm[@]}" --bins --examples --features reads,bases,field,planes -- -D warnings
  run_firmware
}

# In bindings/firmware: runs the programs, with no features and with each kind, and prints sizes.
run_firmware() {
  local arm=(--locked --release -Zbuild-std=core) kind
  cross_cargo build "${arm[@]}" --bins --examples
  cross_cargo run "${arm[@]}"
  for kind in bytes reads bases planes; do
    echo "with the feature $kind"
    cross_cargo build "${arm[@]}" --features "$kind" --bin dense --example "$kind"
    cross_cargo run "${arm[@]}" --features "$kind" --bin dense
  done
  cross_cargo build "${arm[@]}" --features field --bin field --example field
  cross_cargo run "${arm[@]}" --features field --bin field
  ./sizes
}

# The core's storage features, and the oldest Rust that it names.
stage_core() {
  export CARGO_TARGET_DIR=target/core
  local core=(--locked -p apexz-core) oldest
  for features in async embedded-io embedded-storage libzstd bytes bytes,async,sequence reads bases field planes; do
    cargo clippy "${core[@]}" --features "$features" -- -D warnings
  done
  cargo clippy "${core[@]}" --all-features --all-targets -- -D warnings
  cargo test "${core[@]}" --all-features --test storage
  RUSTDOCFLAGS="-D warnings" cargo doc "${core[@]}" --all-features --no-deps

  check_with() {
    need_conda "rust-$1" --no-deps "rust=$1" "rust-std-$(rustc --print host-tuple)=$1"
    PATH=$tools/rust-$1/bin:$PATH cargo check "${core[@]}" "${@:2}"
  }
  oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' core-nostd/Cargo.toml)
  check_with "$oldest"
  check_with "$oldest" --features bases,field,planes,reads,sequence,zstd,libzstd,embedded-io-async,embedded-storage-async
  check_with 1.89 --features bases,field,planes,reads,simd
}

stage_wasm() {
  need_debian binaryen clang chromium
  command -v npm >/dev/null || need_debian npm
  # The tests make their archives with the command. With the whole workspace's features, Cargo
  # reuses what the tests built.
  cargo build --locked --workspace --bin apexz
  need_rust_src
  RUSTFLAGS=-Ctarget-feature=+simd128 cross_cargo clippy --locked -p apexz-core --features bases,field,planes,reads,simd \
    -Zbuild-std=core --target wasm32-unknown-unknown --target-dir target/cross -- -D warnings
  cd bindings/wasm
  npm ci --silent
  ./build

  cross_cargo clippy --locked --release --config .cargo/std-from-source.toml -- -D warnings
  npm run --silent lint
  npm test
  test_released_javascript
  npx --no-install prettier --print-width 100 --check ../../conformance/adapters/node.mjs
  ../../conformance/run wasm=dist -- --skip large
}
