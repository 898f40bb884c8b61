# The promise that released programs keep working: the released commit's own tests and examples,
# against today's code. docs/contributing.md says what to do when one fails.

released_commit=fcba8c4
released_suites=(commands samtools rust c python)

stage_released() {
  need_debian samtools
  # Its path stays the same and its files have the commit's time, so Cargo can reuse a build.
  local old=$PWD/target/released suite failed=()
  rm -rf "$old" && mkdir -p "$old"
  git archive "$released_commit" | tar -x -C "$old"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT

  # With the whole workspace's features, Cargo reuses what the tests built.
  cargo build --locked --workspace --lib --bin apexz --bin aceapex --bin fsz \
    --message-format json-render-diagnostics >"$work/built"
  cp -p .ci/released/Cargo.toml "$old/cli"
  cp -p .ci/released/decoder.rs "$old/cli/tests"
  rustfmt --check --edition 2024 <.ci/released/decoder.rs | diff /dev/null -
  released_cargo_test --no-run
  gather_released_examples
  install_c "$work"
  build_c_tests "$old" "$work"
  need_python_package_tools
  install_wheel --target "$work/python"

  run_c_programs "$old" "$work"
  released_cargo_test --test decoder
  check_list_of_changes
  for suite in "${released_suites[@]}"; do judge_released "$suite" || failed+=("$suite"); done
  if ((${#failed[@]} > 0)); then
    echo "these suites of $released_commit failed: ${failed[*]}"
    return 1
  fi
}

# In bindings/wasm, once that is built: the released tests of the package's calls, on today's package.
test_released_javascript() (
  local old=$PWD/target/released
  rm -rf "$old" && mkdir -p "$old"
  git -C ../.. archive "$released_commit" | tar -x -C "$old"
  cp -r dist "$old/bindings/wasm"
  APEXZ=${APEXZ:-$PWD/../../target/debug/apexz} node --test "$old"/bindings/wasm/test/{read,http}.test.js
)

changed_tests() { sed -E '/^(#|$)/d' .ci/released/changed.txt; }

check_list_of_changes() {
  local suite test reason
  while read -r suite test reason; do
    [[ " ${released_suites[*]} " == *" $suite "* && $reason ]] && continue
    echo "changed.txt: '$suite $test' needs a known suite, a test and a reason"
    return 1
  done < <(changed_tests)
}

# judge_released SUITE: the tests that changed.txt lists must fail, and all others must pass.
judge_released() {
  local changed test status=0
  mapfile -t changed < <(changed_tests | awk -v suite="$1" '$1 == suite { print $2 }')
  "released_$1" except "${changed[@]}" || status=1
  for test in "${changed[@]}"; do
    if "released_$1" fails "$test" >/dev/null 2>&1; then
      echo "changed, as listed: $1 $test"
    else
      echo "changed.txt: '$1 $test' does not fail, or is no test"
      status=1
    fi
  done
  return "$status"
}

# Each suite has a function with two forms:
#   released_SUITE except TEST...   succeeds if there are other tests, and they all pass
#   released_SUITE fails TEST       succeeds if that test runs and fails

released_commands() { libtest "released_cargo_test --test commands -- --exact" "$@"; }

released_samtools() { libtest "released_cargo_test --test samtools -- --exact" "$@"; }

released_rust() { libtest released_doctests "$@"; }

released_c() {
  local ctest=(ctest --test-dir "$work/build" --output-on-failure --parallel 2) IFS='|'
  case $1 in
    except) "${ctest[@]}" --no-tests=error --exclude-regex "^(${*:2})\$" ;;
    fails) ! "${ctest[@]}" --no-tests=ignore --tests-regex "^$2\$" ;;
  esac
}

released_python() (
  cd "$old/bindings/python"
  export PYTHONPATH=$work/python
  local tests=("${@:2}")
  case $1 in
    except) pytest --quiet "${tests[@]/#/--deselect=}" ;;
    fails) if pytest "$2"; then false; else (($? == 1)); fi ;;
  esac
)

# libtest COMMAND FORM TEST...: both forms, for a command that takes the arguments of Rust's tests.
libtest() {
  local tests=("${@:3}")
  case $2 in
    except) $1 "${tests[@]/#/--skip=}" | some_passed ;;
    fails) grep -q '^test result: FAILED' <<<"$($1 "$3")" ;;
  esac
}

released_cargo_test() (
  export CARGO_BIN_EXE_apexz=$PWD/target/debug/apexz
  build_unoptimised
  cargo test --quiet --manifest-path "$old/cli/Cargo.toml" "$@"
)

# Makes a crate of nothing but the released docs. Each file's comments stay beside it, on their own
# lines, so that the paths in the examples and the line numbers in failures hold.
gather_released_examples() (
  cd "$old"
  echo '#[path = "cli/src/pages.rs"] mod manual;' >examples.rs
  grep -rlE '^ *//[/!] ```' {core-nostd,std-ext,gpu-ext}/src | while read -r file; do
    sed -E 's|^ *//[/!]|//!|; t; s|.*|//!|' "$file" >"$file.doc"
    echo "#[path = \"$file.doc\"] mod ${file//[-\/.]/_};" >>examples.rs
  done
)

released_doctests() {
  local crate options=(--edition=2024 -Ldependency="$PWD/target/debug/deps")
  for crate in apexz apexz_core apexz_gpu; do
    options+=(--extern="$crate=$(grep -oE "[^\"]*/lib$crate(-[0-9a-f]+)?\.rlib" "$work/built")")
  done
  (cd "$old" && rustdoc --test examples.rs "${options[@]}" "${@/#/--test-args=}")
}
