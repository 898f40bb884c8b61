# The Python package: its lints, its wheel, and the tests and documented examples on that wheel.

stage_python() {
  need_debian openssl
  need_python_package_tools
  install_wheel
  cd bindings/python
  mypy --cache-dir ../../target/mypy-python python

  python -m mypy.stubtest --concise apexz._native
  pytest --quiet
  ../../conformance/run python="$VIRTUAL_ENV" -- --skip mutated,large
}

# install_wheel [UV_OPTION...]: builds the wheel, and installs it.
install_wheel() (
  alone wheel
  local wheels=$PWD/target/wheels
  rm -rf "$wheels"
  # It is the wheel that users get. The tests save more time than its optimised build takes.
  bindings/python/build-wheel --quiet
  uv pip install --quiet --reinstall --no-deps "$@" "$wheels"/*.whl
)
