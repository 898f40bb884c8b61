# The C, C++ and Fortran libraries: installed, and then used from outside the checkout.

stage_c() {
  need_debian cmake make pkg-config g++ gfortran
  need_nvcc
  local root=$PWD
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  # With the whole workspace's features, Cargo reuses what the tests built.
  bindings/c/install --prefix "$work/prefix" --profile dev -- --workspace
  cp -R bindings/c bindings/fortran "$work"
  cd "$work"

  cmake --log-level WARNING -S c/tests -B build -DCMAKE_PREFIX_PATH="$work/prefix" \
    -DSOURCE_ROOT="$root"
  cmake --build build --parallel 2 -- --silent
  ctest --test-dir build --output-on-failure --parallel 2

  export PKG_CONFIG_PATH=$work/prefix/lib/pkgconfig LD_LIBRARY_PATH=$work/prefix/lib
  # build COMPILER SOURCE PROGRAM PACKAGES [ARGUMENT...]
  build() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs "$4")"
    "$1" "$2" -o "$3" "${flags[@]}" "${@:5}"
  }
  build cc c/examples/pack.c pack aceapex
  build cc c/examples/region.c region apexz
  build c++ c/examples/field.cpp field fsz
  build gfortran fortran/examples/field.f90 fortran_field fsz_fortran
  ./pack <"$root/samples/genome.fa" >genome.fa.aet
  diff <(./region genome.fa.aet chr1:1-50) <(sed -n 2p "$root/samples/genome.fa" | cut -c 1-50)
  ./field
  ./fortran_field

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
}
