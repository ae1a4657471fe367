cmake_minimum_required(VERSION 3.24)
project(pairlens LANGUAGES CXX)

option(PAIRLENS_OPENMP "Use OpenMP where the compiler has it" ON)
option(PAIRLENS_CUDA "Also build the extension for NVIDIA GPUs; needs nvcc" OFF)
option(PAIRLENS_WERROR "Treat warnings as errors" OFF)
option(PAIRLENS_SANITIZE "Build under AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PAIRLENS_EMULATE "Build the AVX-512 kernels on SIMDe, so that any CPU can test them" OFF)
option(PAIRLENS_PYTHON "Build the extension" ON)

if(MSVC)
  message(FATAL_ERROR "pairlens needs GCC or Clang; on Windows, use WSL")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation could move a wide instruction into code that every CPU runs.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

# The definition of a distance has no fused multiply-add, whatever CXXFLAGS says.
set(pairlens_flags -Wall -Wextra -fno-fast-math -ffp-contract=off -fno-math-errno
                   -fno-trapping-math)
if(PAIRLENS_WERROR)
  list(APPEND pairlens_flags -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${pairlens_flags}>")
if(PAIRLENS_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1 -Og)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB_RECURSE core CONFIGURE_DEPENDS cpp/core/*.cpp)
add_library(pairlens_core STATIC ${core} cpp/kernels/registry.cpp)
# The driver's files share their headers, and compile in under half the time together.
set_target_properties(pairlens_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
target_include_directories(pairlens_core PUBLIC cpp)

function(add_kernel name)
  target_sources(pairlens_core PRIVATE cpp/kernels/${name}.cpp)
  set_source_files_properties(cpp/kernels/${name}.cpp PROPERTIES COMPILE_OPTIONS "${ARGN}"
                                                                 SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
add_kernel(portable)

# Ask the compiler: CMAKE_SYSTEM_PROCESSOR names the host in some cross builds.
include(CheckCXXCompilerFlag)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" PAIRLENS_X86)
check_cxx_symbol_exists(__aarch64__ "" PAIRLENS_ARM)
if(PAIRLENS_X86)
  set(avx2 -mavx2 -mfma -mf16c -mbmi -mpopcnt)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  set(vnni ${avx512} -mavx512vnni)
  set(avx_vnni ${avx2} -mavxvnni)
  if(PAIRLENS_EMULATE)
    find_path(SIMDE_INCLUDE simde/x86/avx512.h REQUIRED)
    target_include_directories(pairlens_core SYSTEM PRIVATE ${SIMDE_INCLUDE})
    target_compile_definitions(pairlens_core PRIVATE PAIRLENS_EMULATE)
    set(quick "$<$<CONFIG:Release>:-O1>")  # SIMDe takes minutes to compile at -O3
    set(avx512 -Wno-psabi ${quick})
    set(vnni ${avx512})
    set(avx_vnni ${avx2} ${quick})
  endif()
  add_kernel(sse2)
  add_kernel(avx2 ${avx2})
  check_cxx_compiler_flag(-mavxvnni PAIRLENS_AVX_VNNI)  # from GCC 11 and Clang 12
  if(PAIRLENS_AVX_VNNI)
    target_compile_definitions(pairlens_core PRIVATE PAIRLENS_AVX_VNNI)
    add_kernel(avx_vnni ${avx_vnni})
  endif()
  add_kernel(avx512 ${avx512})
  add_kernel(avx512_vnni ${vnni})
elseif(PAIRLENS_ARM)
  add_kernel(neon)
  add_kernel(neon_dot -march=armv8.2-a+dotprod)
endif()

find_package(Threads REQUIRED)
target_link_libraries(pairlens_core PUBLIC Threads::Threads)
if(PAIRLENS_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(pairlens_core PRIVATE OpenMP::OpenMP_CXX)
  endif()
endif()

if(PAIRLENS_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core cpp/bindings.cpp)
  target_link_libraries(_core PRIVATE pairlens_core)
  target_compile_options(_core PRIVATE -O1)  # no hot code, and the slowest file to compile
  install(TARGETS _core DESTINATION pairlens)
  if(PAIRLENS_CUDA)
    add_subdirectory(cpp/cuda)
  endif()
endif()

# The core against the definition with no Python, for sanitizers and for emulated CPUs.
add_executable(self_check EXCLUDE_FROM_ALL tests/native/self_check.cpp)
target_link_libraries(self_check PRIVATE pairlens_core)
