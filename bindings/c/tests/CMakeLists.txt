# Tests installed libraries. Give CMAKE_PREFIX_PATH, and the checkout as SOURCE_ROOT, for its data.
cmake_minimum_required(VERSION 3.18)
project(apexz_tests C CXX Fortran)
enable_testing()

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
# So that warnings in our own headers count.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Werror -pedantic)

find_package(apexz 0.1 REQUIRED)
find_package(aceapex 2.6 REQUIRED)
find_package(fsz 1.0 REQUIRED)

# check(NAME SOURCE LIBRARY...)
function(check name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN} m)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${SOURCE_ROOT}")
endfunction()

check(apexz apexz.c apexz::apexz)
check(aceapex aceapex.c aceapex::aceapex)
check(decode decode.c aceapex::aceapex)
check(decode_only decode.c aceapex::aceapex_decode)
target_compile_definitions(decode PRIVATE IS_DECODE_ONLY=0)
target_compile_definitions(decode_only PRIVATE IS_DECODE_ONLY=1)
check(fsz fsz.c fsz::fsz)
check(all_static headers.cpp
  apexz::apexz_static aceapex::aceapex_static aceapex::aceapex_gpu_static fsz::fsz_static)
check(fortran ../../fortran/tests/host.f90 fsz::fsz_fortran)
check(fortran_field ../../fortran/tests/field.f90 apexz::apexz_fortran)
