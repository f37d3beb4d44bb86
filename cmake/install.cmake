# What `cmake --install` puts where, and the package for find_package(flow).
set(FLOW_LUA54_MODULE_DIR "${CMAKE_INSTALL_LIBDIR}/lua/5.4" CACHE STRING "Where Lua 5.4's modules are installed")
set(FLOW_LUAJIT_MODULE_DIR "${CMAKE_INSTALL_LIBDIR}/lua/5.1" CACHE STRING "Where LuaJIT's modules are installed")
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/flow")

foreach(vm IN LISTS vms)
  string(TOUPPER "FLOW_${vm}" prefix)
  install(TARGETS flow_${vm}_module flow_${vm}_attach_module EXPORT flow
    LIBRARY DESTINATION "${${prefix}_MODULE_DIR}")
endforeach()
list(REMOVE_ITEM exported ${modules})
install(TARGETS ${exported} EXPORT flow INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY flow/include/ TYPE INCLUDE)
install(FILES editor/attach/flow_attach.h lua_bindings/include/flow_lua.h TYPE INCLUDE)
install(DIRECTORY lua_bindings/definitions DESTINATION "${CMAKE_INSTALL_DATADIR}/flow")

include(CMakePackageConfigHelpers)
write_basic_package_version_file("${generated}/flow-config-version.cmake" COMPATIBILITY AnyNewerVersion)
install(EXPORT flow NAMESPACE flow:: FILE flow-targets.cmake DESTINATION "${package}")
install(FILES cmake/flow-config.cmake cmake/flow-graphs.cmake cmake/flow-embed.cmake
  "${generated}/flow-config-version.cmake" DESTINATION "${package}")
