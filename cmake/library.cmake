# flow::flow, flow::flowc and flow::attach.
set(generated "${PROJECT_BINARY_DIR}/generated")
set(exported "")

# Makes TARGET known as flow::NAME, here and once it is installed.
macro(flow_publish target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  list(APPEND exported ${target})
  if("${name}" STREQUAL "flowc")
    add_executable(flow::${name} ALIAS ${target})
  else()
    add_library(flow::${name} ALIAS ${target})
  endif()
endmacro()

flow_embed(lines "${generated}/carried_headers.inc" ${flow_CARRIED_HEADERS})
flow_embed(lines "${generated}/scene_headers.inc" ${flow_SCENE_HEADERS})

# flowc and the modules hold these objects themselves, even where libflow is a shared library.
add_library(flow_objects OBJECT ${flow_LIBRARY_FILES} "${generated}/carried_headers.inc"
  "${generated}/scene_headers.inc")
target_include_directories(flow_objects PUBLIC flow/include PRIVATE flow "${generated}")
if(BUILD_SHARED_LIBS)
  target_compile_definitions(flow_objects PRIVATE FLOW_EXPORT)
endif()

set(system_libraries "")
if(UNIX)
  set(system_libraries m ${CMAKE_DL_LIBS})
endif()
if(NOT FLOW_THREADS)
  target_compile_definitions(flow_objects PRIVATE FLOW_NO_THREADS)
elseif(UNIX)
  find_package(Threads REQUIRED)
  list(APPEND system_libraries ${CMAKE_THREAD_LIBS_INIT})
endif()
target_link_libraries(flow_objects PUBLIC ${system_libraries})

# Xcode builds no library that has only objects.
file(CONFIGURE OUTPUT "${generated}/library.c" CONTENT "#include <flow.h>\n")
add_library(flow "${generated}/library.c" $<TARGET_OBJECTS:flow_objects>)
target_include_directories(flow PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/flow/include>")
target_link_libraries(flow PUBLIC ${system_libraries})
set_target_properties(flow PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${flow_ABI_VERSION})
if(WIN32)
  # flow.dll is the Lua module.
  set_target_properties(flow PROPERTIES PREFIX "" IMPORT_PREFIX "" ARCHIVE_OUTPUT_NAME libflow
    RUNTIME_OUTPUT_NAME libflow-${flow_ABI_VERSION})
endif()
flow_publish(flow flow)

add_executable(flowc ${flow_FLOWC_FILES})
target_include_directories(flowc PRIVATE flow)
target_link_libraries(flowc PRIVATE flow_objects $<$<PLATFORM_ID:Windows>:shell32>)
set_target_properties(flowc PROPERTIES MACOSX_BUNDLE OFF WIN32_EXECUTABLE OFF)
flow_publish(flowc flowc)

set(socket_libraries $<$<PLATFORM_ID:Windows>:ws2_32>)
add_library(flow_attach STATIC editor/attach/attach.c ${flow_CONNECT_FILES})
target_include_directories(flow_attach PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/editor/attach>")
target_link_libraries(flow_attach PUBLIC flow ${socket_libraries})
flow_publish(flow_attach attach)
