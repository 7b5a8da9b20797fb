# find_package(cufc) defines:
#   cufc::runtime   what a target needs if it holds CUDA Fortran but is linked by another compiler
#   cufc::cufc      the compiler, for custom commands
if(TARGET cufc::runtime)
  return()
endif()
get_filename_component(_cufc_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_cufc_prefix "${_cufc_prefix}/../../.." ABSOLUTE)

add_executable(cufc::cufc IMPORTED)
set_target_properties(cufc::cufc PROPERTIES IMPORTED_LOCATION "${_cufc_prefix}/bin/cufc")

add_library(cufc::runtime SHARED IMPORTED)
set_target_properties(cufc::runtime PROPERTIES
  IMPORTED_LOCATION "${_cufc_prefix}/lib/libcufc.so"
  IMPORTED_SONAME libcufc.so.0
  INTERFACE_LINK_DIRECTORIES "${_cufc_prefix}/lib" # an older ld does not look beside a linker script for what it names
  INTERFACE_LINK_LIBRARIES "gfortran;m")
unset(_cufc_prefix)
