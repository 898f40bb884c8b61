# Defines PACKAGE::NAME and PACKAGE::NAME_static, for a library in the prefix that holds this file.
function(_apexz_import package name)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(prefix "${prefix}/../../.." ABSOLUTE)
  add_library(${package}::${name} SHARED IMPORTED)
  set_target_properties(${package}::${name} PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/lib${name}.so.1"
    IMPORTED_SONAME "lib${name}.so.1"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include")
  add_library(${package}::${name}_static STATIC IMPORTED)
  set_target_properties(${package}::${name}_static PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/lib${name}.a"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
    INTERFACE_LINK_LIBRARIES "pthread;dl;m")
endfunction()

# Makes both forms of PACKAGE::NAME bring the CUDA runtime, if there is one. The libraries do not
# need it, but programs that were written for the originals may count on getting it.
function(_apexz_bring_cuda package name)
  if(CMAKE_C_COMPILER_LOADED OR CMAKE_CXX_COMPILER_LOADED)
    find_package(CUDAToolkit QUIET)
  endif()
  if(TARGET CUDA::cudart)
    set_property(TARGET ${package}::${name} ${package}::${name}_static
      APPEND PROPERTY INTERFACE_LINK_LIBRARIES CUDA::cudart)
  endif()
endfunction()
