# What find_package(flow) reads.
if(CMAKE_VERSION VERSION_LESS 3.21)
  set(flow_FOUND FALSE)
  set(flow_NOT_FOUND_MESSAGE "Flow needs CMake 3.21 or later.")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/flow-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/flow-graphs.cmake")
