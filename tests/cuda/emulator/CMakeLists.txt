# cpp/cuda's own sources, built for the CPU. The package neither builds nor looks for this.
cmake_minimum_required(VERSION 3.24)
project(pairlens_cuda_emulator LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)

set(PAIRLENS_CPP ${CMAKE_CURRENT_SOURCE_DIR}/../../../cpp CACHE PATH "The sources to emulate")
file(GLOB driver CONFIGURE_DEPENDS ${PAIRLENS_CPP}/cuda/*.cpp)
set(core core/filter/frame.cpp core/exact/points.cpp core/runtime/team.cpp kernels/portable.cpp)
list(TRANSFORM core PREPEND ${PAIRLENS_CPP}/)

pybind11_add_module(_cuda NO_EXTRAS ${driver} ${core} kernels.cpp runtime.cpp threads.cpp)
target_include_directories(_cuda PRIVATE . ${PAIRLENS_CPP})
target_compile_options(_cuda PRIVATE -Wall -Wextra -Wno-unknown-pragmas -ffp-contract=off
                                     -fno-strict-aliasing)
# Only these are hot; the rest compile sooner without optimisation.
set_source_files_properties(kernels.cpp threads.cpp PROPERTIES COMPILE_OPTIONS -O2)
