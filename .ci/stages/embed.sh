# apexz where there is no operating system: on a Cortex-M4, and in JavaScript engines.

stage_firmware() {
  need_debian qemu-system-arm qemu-user gcc-powerpc-linux-gnu libc6-dev-powerpc-cross
  need_rust_src
  need_python_linters
  mypy --strict --cache-dir target/mypy bindings/firmware/fixtures/check.py
  cd bindings/firmware
  local arm=(--locked --release -Zbuild-std=core)
  # PowerPC is both 32-bit and big-endian.
  local powerpc=(--locked --release "-Zbuild-std=core,alloc" -p apexz-fixtures
    --target powerpc-unknown-linux-gnu)

  cargo fmt --check -p apexz-firmware -p apexz-fixtures
  cross_cargo clippy "${arm[@]}" --bins --examples -- -D warnings
  cross_cargo clippy "${powerpc[@]}" -- -D warnings

  cross_cargo build "${arm[@]}" --bins --examples
  ./sizes
  cross_cargo run "${arm[@]}"
  cross_cargo build "${powerpc[@]}"
  python3 fixtures/check.py qemu-ppc -L /usr/powerpc-linux-gnu \
    target/powerpc-unknown-linux-gnu/release/apexz-fixtures
}

stage_wasm() {
  need_debian binaryen clang chromium
  command -v npm >/dev/null || need_debian npm
  # The tests make their archives with the command.
  cargo build --locked --bin apexz
  need_rust_src
  RUSTFLAGS=-Ctarget-feature=+simd128 cross_cargo clippy --locked -p apexz-core --features simd \
    -Zbuild-std=core --target wasm32-unknown-unknown -- -D warnings
  cd bindings/wasm
  npm ci --silent
  ./build

  cargo fmt --check
  cross_cargo clippy --locked --release -- -D warnings
  npm run --silent lint
  npm test
}
