# How Flow's own C is compiled, whatever the project around it has chosen for its own.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF)

flow_exact_options(options)
add_compile_options(${options})

if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
  if(MSVC_VERSION LESS 1935)
    message(FATAL_ERROR "Flow needs C11's atomics, which Visual Studio has from 2022 17.5 on.")
  endif()
  add_compile_options(/experimental:c11atomics /utf-8)
endif()
if(WIN32)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
endif()

if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  add_link_options(-static-libgcc)

  # See flow/base/avx2.h.
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-Wa,-muse-unaligned-vector-move FLOW_HAS_UNALIGNED_MOVES)
  if(FLOW_HAS_UNALIGNED_MOVES)
    add_compile_options(-Wa,-muse-unaligned-vector-move)
    add_compile_definitions(FLOW_UNALIGNED_MOVES)
  endif()
endif()

if(NOT WIN32 AND NOT APPLE AND CMAKE_C_COMPILER_ID MATCHES "^(GNU|Clang)$")
  add_compile_options(-fno-semantic-interposition -fno-plt)
endif()
