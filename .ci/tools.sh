# Installs what .ci/run needs, each tool at most once, into .tools or through apt.

tools=${APEXZ_TOOLS:-$PWD/.tools}

# alone NAME: waits until no other stage installs NAME. It holds until the calling subshell ends.
alone() {
  mkdir -p "$tools"
  exec 9>"$tools/$1.lock"
  flock 9
}

need_debian() (
  alone debian
  dpkg -s "$@" >/dev/null 2>&1 && return
  local sudo=()
  if ((EUID != 0)); then sudo=(sudo); fi
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
)

need_python_linters() {
  (
    alone python
    [[ -x $tools/python/bin/mypy ]] && exit
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet ruff mypy
  )
  PATH=$PATH:$tools/python/bin
}

# need_conda FOLDER PACKAGE...
need_conda() (
  alone conda
  local prefix=$tools/$1
  shift
  [[ -e $prefix/.installed ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $* from conda-forge" >&2
    return 1
  fi
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" &&
    touch "$prefix/.installed"
)

need_nvcc() {
  need_conda cuda cuda-version=12.9 cuda-nvcc-tools cuda-nvcc-dev_linux-64 cuda-cudart-dev_linux-64
  export NVCC=$tools/cuda/bin/nvcc
}

# Where the source of Rust's standard library is: in rustup's component, or else in conda-forge's copy.
rust_src() {
  local library=lib/rustlib/src/rust/library root
  root=$(rustc --print sysroot)
  [[ -d $root/$library ]] || root=$tools/rust-src
  echo "$root/$library"
}

need_rust_src() {
  [[ $(rust_src) == "$tools"/rust-src/* ]] || return 0
  need_conda rust-src --no-deps "rust-src=$(rustc --version | cut -d ' ' -f 2)"
}

# Cargo for other targets. Building their standard library from source needs no rustup.
# Keep it out of target/debug: build scripts watch RUSTC_BOOTSTRAP, so all there would be rebuilt.
cross_cargo() {
  RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$(rust_src) \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
    cargo "$@"
}

# For stages that ask only whether something builds and works. They share their dependencies.
build_unoptimised() {
  export CARGO_TARGET_DIR=$PWD/target/unoptimised CARGO_PROFILE_DEV_OPT_LEVEL=0 \
    CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
}

# Enters a virtual environment with the Python package's development tools.
need_python_package_tools() {
  export VIRTUAL_ENV=$tools/python-package PATH=$tools/python-package/bin:$PATH
  # Without bytecode, each of Dask's processes would compile all that it imports.
  export PYTHONDONTWRITEBYTECODE='' PYTHONPYCACHEPREFIX=$PWD/target/bytecode
  (
    alone python-package
    if [[ ! -x $VIRTUAL_ENV/bin/uv ]]; then
      python3 -m venv "$VIRTUAL_ENV"
      pip install --quiet uv
    fi
    cd bindings/python
    uv pip install --quiet --group dev
  )
}
