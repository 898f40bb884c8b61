# The stages for the Rust crates.

published=(-p apexz-minimal -p apexz-core -p apexz -p apexz-gpu -p apexz-cli)

stage_lint() {
  cargo fmt --all --check
  cargo fmt --all --check --manifest-path bindings/Cargo.toml
  .ci/import_circles.py {core-nostd,std-ext,gpu-ext,cli,bindings/{hdf5,python,wasm}}/src
  cargo clippy --locked --workspace --all-targets -- -D warnings
  # In the workspace, other crates switch the core's features on.
  for features in "" sequence simd zstd; do
    cargo clippy --locked -p apexz-core --features "$features" -- -D warnings
  done
  RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p apexz-core -p apexz -p apexz-gpu
  cargo fmt --manifest-path bench/Cargo.toml --check
  cargo clippy --locked --manifest-path bench/Cargo.toml --config bench/lint.toml \
    --target-dir target/bench -- -D warnings

  need_python_linters
  ruff check .
  ruff format --check .
  local mypy=(mypy --strict --ignore-missing-imports --cache-dir target/mypy)
  git ls-files '*.py' ':!bindings' ':!bench' | xargs -n 1 "${mypy[@]}"
  "${mypy[@]}" bench
  licenses/update.py --check
  bench/claims --check
  python3 bench/test_claims.py
}

stage_tests() {
  need_debian bedtools samtools
  # The README's command would rewrite a stale lock file before any other stage could see it.
  cargo fetch --locked --quiet
  cargo test --workspace
  cargo test --workspace --test lossless_large --test float_large -- --ignored
  cargo run --quiet -- bench samples/genome.fa
}

# The NEON kernels under emulation, the encoders' too. The conformance stage has the decoders'.
stage_cross() {
  need_debian qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
  need_rust_src
  export CARGO_TARGET_DIR=target/cross
  # Cargo would add `test` only for some of these targets, and so build everything twice.
  local arm=(--locked "-Zbuild-std=std,test" --target aarch64-unknown-linux-gnu -p apexz-conformance -p apexz)
  cross_cargo test "${arm[@]}" --test suite -- neon | some_passed
  cross_cargo test "${arm[@]}" --test lossless_levels every_level_round | some_passed
  cross_cargo test "${arm[@]}" --test core_dense | some_passed
}

# Passes a test log on, and fails if a filter left no test to run.
some_passed() {
  awk '{ print } /^test result: ok. [1-9]/ { passed = 1 } END { exit !passed }'
}

# Each crate builds, and its doctests pass, from the packages alone.
stage_package() {
  build_unoptimised
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cargo package --locked --quiet --no-verify --allow-dirty --target-dir "$work" "${published[@]}"
  cp Cargo.lock "$work"
  cd "$work"
  printf '[workspace]\nresolver = "2"\nmembers = ["apexz*"]\n[patch.crates-io]\n' >Cargo.toml
  local archive folder
  for archive in package/*.crate; do
    # With the archive's own dates, Cargo would take what it built from older packages as fresh.
    tar --extract --touch --file "$archive"
    folder=$(basename "$archive" .crate)
    echo "${folder%-*}.path = \"$folder\"" >>Cargo.toml
  done
  cargo build --workspace --all-features
  cargo test --workspace --all-features --doc
}

# The crates are type-checked for macOS and Windows. Nothing is linked or run.
stage_systems() {
  need_rust_src
  local target flags=(--locked -Zbuild-std=std --target-dir target/systems)
  for target in aarch64-apple-darwin x86_64-pc-windows-msvc; do
    flags+=(--target "$target")
    # A table for a native library stands in for its build script, which would need that system's C headers.
    flags+=(--config="target.$target."{zstd,ring_core_0_17_14_}".rustc-link-lib=[]")
  done
  CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_INCREMENTAL=0 PYO3_NO_PYTHON=1 CARGO_BUILD_WARNINGS=deny \
    cross_cargo check -Zwarnings "${flags[@]}" "${published[@]}" -p apexz-c -p apexz-python
}

# The commands and the Python package install from a path and from the last commit's git URL,
# outside the checkout.
stage_install() {
  build_unoptimised
  export MATURIN_PEP517_ARGS="--profile dev"
  local root=$PWD commit
  commit=$(git rev-parse HEAD)
  local install=(cargo install --locked --debug
    --config=profile.dev.package.apexz-{cli,gpu}.opt-level=0)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  "${install[@]}" --root from-path --path "$root/cli"
  # Without --rev, Cargo would take what it once built from another commit as fresh.
  "${install[@]}" --root from-git --git "file://$root" --rev "$commit" apexz-cli
  for bin in from-path/bin from-git/bin; do
    "$bin/apexz" bench "$root/samples/genome.fa"
    "$bin/aceapex" t --in "$root/samples/genome.fa"
    "$bin/fsz" -i "$root/samples/temperature_8x48x96.f32" -eb rel 1e-3
  done

  python3 -m venv venv
  for source in "$root/bindings/python" "git+file://$root#subdirectory=bindings/python"; do
    venv/bin/pip install --quiet --force-reinstall "$source"
    venv/bin/python -c 'import apexz; assert apexz.decompress(apexz.compress(b"abc")) == b"abc"'
  done
}
