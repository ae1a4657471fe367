# The second extension, pairlens._cuda.
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)  # look again next time
  message(FATAL_ERROR "PAIRLENS_CUDA is on, but no working nvcc was found. Put the CUDA toolkit "
                      "(11.8 or later) on PATH or set CUDACXX, or leave the option off.")
endif()

# Machine code for Ampere, Ada and Hopper, and PTX for what came later.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real 90-virtual)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 11.8 REQUIRED)

pybind11_add_module(_cuda NO_EXTRAS
  bindings.cpp block.cpp card.cpp count.cpp outputs.cpp slots.cpp
  filter.cu pack.cu recheck.cu
  # All that it needs of the core: the frame and the limits.
  ../core/filter/frame.cpp ../core/exact/points.cpp ../core/runtime/team.cpp
  ../kernels/portable.cpp)
set_target_properties(_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static
                                       CUDA_VISIBILITY_PRESET hidden)
target_include_directories(_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(_cuda PRIVATE ..)
target_link_libraries(_cuda PRIVATE Threads::Threads)
set_source_files_properties(bindings.cpp PROPERTIES COMPILE_OPTIONS -O1)  # no hot code
# Keep our copy of the CUDA runtime apart from torch's or CuPy's.
target_link_options(_cuda PRIVATE LINKER:--exclude-libs,ALL)

# The band assumes IEEE 754 arithmetic, as written.
set(nvcc_flags --fmad=false --ftz=false --prec-div=true --prec-sqrt=true
               -Xptxas=--warn-on-spills,--warn-on-local-memory-usage -Xcompiler=-Wall,-Wextra)
if(PAIRLENS_WERROR)
  list(APPEND nvcc_flags --Werror=all-warnings -Xcompiler=-Werror)
endif()
target_compile_options(_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")

install(TARGETS _cuda DESTINATION pairlens)
