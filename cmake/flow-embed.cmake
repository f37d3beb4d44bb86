# cmake -P flow-embed.cmake FORM OUTPUT FILE... writes the files as C. This file is installed.
#   lines  a string for each line, without the project's own #includes, as mk/generated_c.mk does
#   parts  the name and bytes of each Lua file, as mk/lua.mk does
#   blob   the array NAME_blob, and NAME_blob_size
cmake_policy(VERSION 3.21)
set(form "${CMAKE_ARGV3}")
set(code "")

math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  set(file "${CMAKE_ARGV${index}}")
  if(form STREQUAL "lines")
    file(READ "${file}" text)
    string(REGEX REPLACE "\n#include \"[^\n]*" "" text "${text}")
    string(REGEX REPLACE "[\\\"?]" "\\\\\\0" text "${text}")
    string(REGEX REPLACE "([^\n]*)\n" "\"\\1\\\\n\",\n" text "${text}")
    string(APPEND code "${text}")
    continue()
  endif()

  file(READ "${file}" bytes HEX)
  string(REPEAT "." 40 row)
  string(REGEX REPLACE "${row}" "\\0\n" bytes "${bytes}")
  string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${bytes}")
  cmake_path(GET file STEM LAST_ONLY name)
  if(form STREQUAL "parts")
    if(file MATCHES "/ffi/[^/]*$")
      set(name "ffi_${name}")
    endif()
    string(APPEND code "{\"${name}\", (const unsigned char[]){\n${bytes}0}},\n")
  else()
    string(MAKE_C_IDENTIFIER "${name}" name)
    string(APPEND code "#include <stddef.h>\nconst unsigned char ${name}_blob[] = {\n${bytes}};\n"
      "const size_t ${name}_blob_size = sizeof ${name}_blob;\n")
  endif()
endforeach()
file(WRITE "${CMAKE_ARGV4}" "${code}")
