include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
set(bundle_dir ${CMAKE_INSTALL_LIBDIR}/tenon)

install(TARGETS tenon EXPORT tenon-targets)
install(EXPORT tenon-targets NAMESPACE tenon:: DESTINATION ${package_dir})
install(DIRECTORY include/tenon TYPE INCLUDE)
# The sources are the header-only style.
install(DIRECTORY src kernels DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon/implementation)
install(FILES LICENSE TYPE DOC)

# The installed package finds each library in its own bundle, or wherever the consumer has it.
# OpenBLAS is found when a program loads it, through the run path.
set(bundled_libraries "")
set(package_imports "")
set(link_flags "")
foreach(name IN LISTS runtime_libraries)
  get_target_property(library tenon::${name} IMPORTED_LOCATION)
  cmake_path(GET library FILENAME file)
  string(REGEX REPLACE "^lib|\\..*" "" stem ${file})
  if(name STREQUAL "libzip")
    string(APPEND package_imports "tenon_import_library(${name} ${stem})\n")
    string(APPEND link_flags " -l${stem}")
  endif()
  cmake_path(IS_PREFIX TENON_BUNDLE_FROM ${library} NORMALIZE is_bundled)
  if(TENON_BUNDLE_FROM AND is_bundled)
    list(APPEND bundled_libraries ${library})
  else()
    cmake_path(GET library PARENT_PATH folder)
    string(PREPEND link_flags " -L${folder}")
  endif()
endforeach()
if(bundled_libraries)
  set_target_properties(tenon PROPERTIES INSTALL_RPATH "$ORIGIN/tenon")
  target_link_directories(tenon INTERFACE $<INSTALL_INTERFACE:${bundle_dir}>)
  set(link_flags " -L\${libdir}/tenon -Wl,-rpath,\${libdir}/tenon${link_flags}")
  configure_file(cmake/BundleRuntime.cmake.in BundleRuntime.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/BundleRuntime.cmake)
endif()

if(BUILD_SHARED_LIBS)
  set(link_flags " -Wl,-rpath,\${libdir}")
endif()
file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

configure_package_config_file(cmake/tenon-config.cmake.in tenon-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS bundle_dir)
write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tenon-config.cmake ${PROJECT_BINARY_DIR}/tenon-config-version.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  include(CPack)
endif()
