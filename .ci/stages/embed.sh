# apexz where there is no operating system: on a Cortex-M4, and in JavaScript engines.

stage_firmware() {
  need_debian qemu-system-arm
  need_rust_src
  cd bindings/firmware
  local arm=(--locked --release -Zbuild-std=core)

  cargo fmt --check
  cross_cargo clippy "${arm[@]}" --bins --examples -- -D warnings
  cross_cargo build "${arm[@]}" --bins --examples
  ./sizes
  cross_cargo run "${arm[@]}"
}

stage_wasm() {
  need_debian binaryen clang chromium
  command -v npm >/dev/null || need_debian npm
  # The tests make their archives with the command. With the whole workspace's features, Cargo
  # reuses what the tests built.
  cargo build --locked --workspace --bin apexz
  need_rust_src
  RUSTFLAGS=-Ctarget-feature=+simd128 cross_cargo clippy --locked -p apexz-core --features simd \
    -Zbuild-std=core --target wasm32-unknown-unknown --target-dir target/cross -- -D warnings
  cd bindings/wasm
  npm ci --silent
  ./build

  cargo fmt --check
  cross_cargo clippy --locked --release -- -D warnings
  npm run --silent lint
  npm test
  npx --no-install prettier --print-width 100 --check ../../conformance/adapters/node.mjs
  ../../conformance/run wasm=dist -- --skip large
}
