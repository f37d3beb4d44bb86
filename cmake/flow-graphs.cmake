# flow_add_graphs(), which docs/installing.md describes. This file is installed.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

set(FLOW_FLOWC "" CACHE FILEPATH "A flowc that runs on this machine, for compiling graphs when cross-compiling")

# The options with which C gives the same bits as the interpreters. They undo a project's fast arithmetic.
function(flow_exact_options result)
  set(options "")
  if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
    set(options /fp:precise)
  elseif(CMAKE_C_COMPILER_FRONTEND_VARIANT STREQUAL "MSVC")
    set(options /fp:precise /clang:-ffp-contract=off)
  elseif(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    set(options -fno-fast-math -fno-unsafe-math-optimizations -fno-finite-math-only -fno-math-errno
      -fno-trapping-math -ffp-contract=off)
  endif()
  set(${result} ${options} PARENT_SCOPE)
endfunction()

# A rule that writes files as C, in one of flow-embed.cmake's forms.
function(flow_embed form output)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/flow-embed.cmake")
  add_custom_command(OUTPUT "${output}" DEPENDS "${script}" ${ARGN} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -P "${script}" ${form} "${output}" ${ARGN})
endfunction()

function(flow_add_graphs target)
  cmake_parse_arguments(PARSE_ARGV 1 given "STRIP;NATIVE;EMBED" "DESTINATION" "GRAPHS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_GRAPHS OR NOT TARGET ${target})
    message(FATAL_ERROR "Usage: flow_add_graphs(TARGET GRAPHS FILE... [STRIP] [NATIVE] [EMBED] [DESTINATION FOLDER]), "
      "once TARGET exists.")
  endif()
  if((given_NATIVE OR given_EMBED) AND NOT CMAKE_C_COMPILER_ID)
    message(FATAL_ERROR "flow_add_graphs: NATIVE and EMBED write C, so add C to the project's LANGUAGES.")
  endif()
  if(FLOW_FLOWC)
    set(flowc "${FLOW_FLOWC}")
  elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(FATAL_ERROR "flow_add_graphs: to cross-compile, set FLOW_FLOWC to a flowc that runs on this machine.")
  else()
    set(flowc flow::flowc)
  endif()

  set(work "${CMAKE_CURRENT_BINARY_DIR}/${target}_graphs")
  set(folder "${work}")
  if(given_DESTINATION)
    cmake_path(ABSOLUTE_PATH given_DESTINATION BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE
      OUTPUT_VARIABLE folder)
  endif()
  set(strip "")
  if(given_STRIP)
    set(strip --strip)
  endif()
  flow_exact_options(options)

  foreach(graph IN LISTS given_GRAPHS)
    cmake_path(ABSOLUTE_PATH graph NORMALIZE)
    cmake_path(GET graph STEM LAST_ONLY name)
    get_property(names TARGET ${target} PROPERTY FLOW_GRAPH_NAMES)
    if(name IN_LIST names)
      message(FATAL_ERROR "flow_add_graphs: ${target} has two graphs that would both be ${name}.flowb.")
    endif()
    set_property(TARGET ${target} APPEND PROPERTY FLOW_GRAPH_NAMES "${name}")

    cmake_path(APPEND folder "${name}.flowb" OUTPUT_VARIABLE blob)
    add_custom_command(OUTPUT "${blob}" DEPENDS "${graph}" "${flowc}" DEPFILE "${work}/${name}.d" VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${work}" "${folder}"
      COMMAND "${flowc}" build "${graph}" ${strip} -o "${blob}" --depfile "${work}/${name}.d")
    target_sources(${target} PRIVATE "${blob}")
    if(given_NATIVE)
      set(code "${work}/${name}_native.c")
      add_custom_command(OUTPUT "${code}" DEPENDS "${blob}" VERBATIM COMMAND "${flowc}" emit-c "${blob}" -o "${code}")
      set_source_files_properties("${code}" PROPERTIES COMPILE_OPTIONS "${options}" SKIP_UNITY_BUILD_INCLUSION ON
        SKIP_PRECOMPILE_HEADERS ON)
      target_sources(${target} PRIVATE "${code}")
    endif()
    if(given_EMBED)
      flow_embed(blob "${work}/${name}_blob.c" "${blob}")
      target_sources(${target} PRIVATE "${work}/${name}_blob.c")
    endif()
  endforeach()
  if(given_NATIVE)
    target_compile_features(${target} PRIVATE c_std_11)
  endif()
endfunction()

cmake_policy(POP)
