# The C, C++ and Fortran libraries: installed, and then used from outside the checkout.

stage_c() {
  (cd bindings/c/decode && cargo clippy --locked --release -- -D warnings)
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  install_c "$work"
  local size
  size=$(stat --dereference --format %s "$work/.local/lib/libaceapex_decode.so")
  echo "libaceapex_decode.so: $size bytes"
  ((size <= 176 << 10))
  conformance/run c="$work/.local" -- --skip large
  build_c_tests "$PWD" "$work"
  ctest --test-dir "$work/build" --output-on-failure --parallel 2
  run_c_programs "$PWD" "$work"

  example "$PWD" c c 3 >"$work/members.c"
  cc -Wall -Werror "$work/members.c" -o "$work/members" -I"$work/.local/include" \
    -L"$work/.local/lib" -Wl,-rpath,"$work/.local/lib" -lapexz
  "$work/members" bindings/firmware/flash/bundle.apz | grep '^genome.fa: 198282 bytes'
  example "$PWD" fortran f90 1 >"$work/bounded.f90"
  gfortran "$work/bounded.f90" -o "$work/bounded" -I"$work/.local/include" \
    -L"$work/.local/lib" -lapexz_fortran -lapexz
  LD_LIBRARY_PATH=$work/.local/lib "$work/bounded"

  need_debian hdf5-tools netcdf-bin
  example "$PWD" hdf5 sh 2 | HOME=$work bindings/hdf5/tests/tools
}

# example CHECKOUT PAGE LANGUAGE NUMBER: prints that block of code from the manual.
example() {
  awk -v fence="\`\`\`$3" -v number="$4" '
    /^```$/ { is_inside = 0 }
    is_inside
    $0 == fence && ++count == number { is_inside = 1 }
    END { exit count < number }' "$1/docs/$2.md"
}

# install_c HOME: installs the libraries in HOME/.local, as the manual does.
install_c() {
  need_debian cmake make pkg-config g++ gfortran
  need_nvcc
  # With the whole workspace's features, Cargo reuses what the tests built.
  bindings/c/install --prefix "$1/.local" --profile dev -- --workspace
}

# build_c_tests CHECKOUT HOME: builds that checkout's tests in HOME/build.
build_c_tests() {
  cp -R "$1"/bindings/{c,fortran} "$2"
  cmake --log-level WARNING -S "$2/c/tests" -B "$2/build" -DCMAKE_PREFIX_PATH="$2/.local" \
    -DSOURCE_ROOT="$1"
  cmake --build "$2/build" --parallel 2 -- --silent
}

# run_c_programs CHECKOUT HOME: runs the examples and the GPU tests that build_c_tests copied, and
# the programs of that checkout's manual.
run_c_programs() (
  local root=$1 work=$2 prefix=$2/.local
  cd "$work"

  example "$root" c c 1 >region.c
  example "$root" c c 2 >plane.c
  example "$root" c cmake 1 >CMakeLists.txt
  example "$root" fortran fortran 1 >field.f90
  { example "$root" c sh 2 && example "$root" fortran sh 1; } | HOME=$work bash -e
  cmake --log-level WARNING -B manual -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build manual -- --silent
  [[ $(manual/plane) == 42.0 ]]

  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
  # build COMPILER SOURCE PROGRAM PACKAGES [ARGUMENT...]
  build() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs "$4")"
    "$1" "$2" -o "$3" "${flags[@]}" "${@:5}"
  }
  build cc c/examples/pack.c pack aceapex
  build c++ c/examples/field.cpp field fsz
  ./pack <"$root/samples/genome.fa" >genome.fa.aet
  diff <(./region) <(sed -n 2p "$root/samples/genome.fa" | cut -c 1-50)
  ./field

  local cuda program status
  cuda=$(echo "${NVCC%/bin/nvcc}"/targets/*/lib)
  build "$NVCC" c/tests/device.cu device "apexz aceapex_gpu fsz" -L"$cuda" -arch=sm_75
  build gfortran fortran/tests/device.f90 fortran_device fsz_fortran -L"$cuda" -lcudart_static
  cd "$root"
  for program in device fortran_device; do
    status=0
    "$work/$program" || status=$?
    case $status in
      0) ;;
      77) echo "$program: skipped, since there is no GPU" ;;
      *) return "$status" ;;
    esac
  done
)
