# The Python package: its lints, its wheel, and the tests and documented examples on that wheel.

stage_python() {
  local venv=$tools/python-package wheels=$PWD/target/wheels
  export CARGO_TARGET_DIR=$PWD/target VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
  # Without bytecode, each of Dask's processes would compile all that it imports.
  export PYTHONDONTWRITEBYTECODE='' PYTHONPYCACHEPREFIX=$PWD/target/bytecode
  cd bindings/python
  if [[ ! -x $venv/bin/uv ]]; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet uv
  fi
  uv pip install --quiet --group dev

  cargo fmt --check
  cargo clippy --locked -- -D warnings
  mypy --cache-dir "$CARGO_TARGET_DIR/mypy-python" python

  rm -rf "$wheels"
  maturin build --locked --quiet --profile dev --out "$wheels"
  uv pip install --quiet --reinstall --no-deps "$wheels"/*.whl
  python -m mypy.stubtest --concise apexz._native
  pytest --quiet
  ../../conformance/run python="$venv" -- --skip mutated,large
}
