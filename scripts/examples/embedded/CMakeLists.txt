# Copy this folder anywhere, and build it with Flow installed. Or have Flow fetched and built with it:
#   cmake -B build -D FLOW_REPOSITORY=URL -D FLOW_TAG=TAG
cmake_minimum_required(VERSION 3.21)
project(turret C)

if(FLOW_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(flow GIT_REPOSITORY "${FLOW_REPOSITORY}" GIT_TAG "${FLOW_TAG}")
  FetchContent_MakeAvailable(flow)
elseif(NOT TARGET flow::flow)
  find_package(flow 0.1 REQUIRED)
endif()

add_executable(game main.c)
target_link_libraries(game PRIVATE flow::flow)
flow_add_graphs(game GRAPHS turret.flow STRIP NATIVE EMBED)
