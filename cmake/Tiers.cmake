# Compiles the kernels once per instruction set and adds them to a target.

# In every build type: an unoptimised vector library is slower than scalar code.
set(TENON_KERNEL_OPTIMIZATION -O3 CACHE STRING "The optimisation level of the kernels")
mark_as_advanced(TENON_KERNEL_OPTIMIZATION)

add_library(tenon_quiet_math INTERFACE)
target_compile_options(tenon_quiet_math INTERFACE -fno-trapping-math -fno-math-errno)

function(tenon_compile_tier name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    INTERPROCEDURAL_OPTIMIZATION OFF)
  # In this order, since -fno-fast-math would turn errno and traps back on.
  target_link_libraries(${name} PRIVATE tenon_private tenon_quiet_math)
  target_compile_options(${name} PRIVATE ${TENON_KERNEL_OPTIMIZATION} -fno-lto
    # Scheduling interleaves the long dependency chains of an unrolled loop.
    $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique -fno-unswitch-loops -fschedule-insns -fsched-pressure>
    # Otherwise each vectorised loop ends in up to 16 copies of its scalar body.
    $<$<CXX_COMPILER_ID:GNU>:--param=max-peel-branches=3>)
endfunction()

# An inline function that two tiers both emit is one symbol to the linker, which may then give the
# AVX-512 copy to baseline code. So a wide tier is linked into one object, in which every symbol but
# its entry points is made local.
function(tenon_add_sealed_tier target tier march)
  tenon_compile_tier(tenon_${tier} ${ARGN})
  target_compile_definitions(tenon_${tier} PRIVATE TENON_TIER=${tier})
  target_compile_options(tenon_${tier} PRIVATE -march=${march})
  set(sealed ${CMAKE_CURRENT_BINARY_DIR}/tenon_${tier}.o)
  add_custom_command(OUTPUT ${sealed}
    COMMAND ${TENON_GNU_LD} -r --force-group-allocation -o ${sealed} $<TARGET_OBJECTS:tenon_${tier}>
    # With its own copy of AddressSanitizer's flag, a tier would register every global again.
    COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=tenon_register_${tier}
      --keep-global-symbol=tenon_register_linalg_${tier} --keep-global-symbol=___asan_globals_registered ${sealed}
    DEPENDS tenon_${tier} $<TARGET_OBJECTS:tenon_${tier}>
    COMMENT "Sealing the ${tier} tier"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${sealed})
endfunction()

function(tenon_add_tiers target)
  # A product's tile fills the registers, so moving its loads earlier spills.
  set_source_files_properties(kernels/cpu/isa/gemm.cpp PROPERTIES
    COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  # Inside a sealed tier, only sections of their own let the linker drop these kernels.
  set_source_files_properties(kernels/cpu/isa/linalg.cpp PROPERTIES
    COMPILE_OPTIONS "-ffunction-sections;-fdata-sections")
  tenon_compile_tier(tenon_baseline ${ARGN})
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:tenon_baseline>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    find_program(TENON_GNU_LD NAMES ld.bfd ld REQUIRED)
    target_compile_definitions(tenon_baseline PRIVATE TENON_TIER=baseline)
    # For size: see kSavesSpace.
    target_compile_options(tenon_baseline PRIVATE
      $<$<CXX_COMPILER_ID:GNU>:--param=vect-epilogues-nomask=0 -fno-align-jumps -fno-align-loops -fno-schedule-insns>)
    target_compile_definitions(${target} PRIVATE TENON_X86_TIERS)
    tenon_add_sealed_tier(${target} avx2 x86-64-v3 ${ARGN})
    tenon_add_sealed_tier(${target} avx512 x86-64-v4 ${ARGN})
  endif()
endfunction()
