if(NOT TARGET apexz::apexz)
  include("${CMAKE_CURRENT_LIST_DIR}/import.cmake")
  _apexz_import(apexz apexz)
endif()
