add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE tenon::tenon)
target_compile_definitions(demo PRIVATE
  DEMO_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  DEMO_OUTPUT="${CMAKE_CURRENT_BINARY_DIR}/gradient.npy")

add_executable(spin_chain spin_chain.cpp)
target_link_libraries(spin_chain PRIVATE tenon::tenon)

add_executable(classifier classifier.cpp)
target_link_libraries(classifier PRIVATE tenon::tenon)

# Defines example_NAME if the library is installed. Nothing but an example may need one.
function(tenon_find_for_example name header)
  find_library(TENON_EXAMPLE_${name}_LIBRARY ${name})
  find_path(TENON_EXAMPLE_${name}_INCLUDE_DIR ${header})
  if(TENON_EXAMPLE_${name}_LIBRARY AND TENON_EXAMPLE_${name}_INCLUDE_DIR)
    add_library(example_${name} UNKNOWN IMPORTED)
    set_target_properties(example_${name} PROPERTIES
      IMPORTED_LOCATION ${TENON_EXAMPLE_${name}_LIBRARY}
      INTERFACE_INCLUDE_DIRECTORIES ${TENON_EXAMPLE_${name}_INCLUDE_DIR})
  endif()
endfunction()

# Stands in for an example that cannot be built, and says why if it is asked for.
function(tenon_missing_example name libraries)
  message(STATUS "Skipping the ${name} example, which needs ${libraries}")
  add_custom_target(${name}
    COMMAND ${CMAKE_COMMAND} -E echo "The ${name} example needs ${libraries}"
    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
endfunction()

tenon_find_for_example(pcre2-8 pcre2.h)
if(TARGET example_pcre2-8)
  add_library(example_tokenizer OBJECT gpt2/tokenizer.cpp)
  target_link_libraries(example_tokenizer PUBLIC tenon::tenon tenon_header_dependencies example_pcre2-8)
  add_executable(gpt2 gpt2/main.cpp)
  target_link_libraries(gpt2 PRIVATE example_tokenizer)
else()
  tenon_missing_example(gpt2 "PCRE2 (Debian, Ubuntu: libpcre2-dev)")
endif()

tenon_find_for_example(turbojpeg turbojpeg.h)
tenon_find_for_example(png png.h)
if(TARGET example_turbojpeg AND TARGET example_png)
  add_library(example_image OBJECT resnet18/image.cpp)
  target_link_libraries(example_image PUBLIC tenon::tenon tenon_header_dependencies example_turbojpeg example_png)
  add_executable(resnet18 resnet18/main.cpp)
  target_link_libraries(resnet18 PRIVATE example_image)
else()
  tenon_missing_example(resnet18 "libjpeg-turbo and libpng (Debian, Ubuntu: libturbojpeg0-dev libpng-dev)")
endif()

if(TENON_BUILD_TESTS)
  add_subdirectory(tests)
endif()
