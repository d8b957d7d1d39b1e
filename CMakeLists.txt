cmake_minimum_required(VERSION 3.18)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX)

option(LOCKSTEP_TESTS "Build Lockstep's own tests" ON)

# SystemC links only at the standard that it was built with.
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE}")
endif()

include(scripts/dependencies.cmake)

file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS models/*.cpp)
file(GLOB bench_sources CONFIGURE_DEPENDS tb/kernel/*.cpp tb/blocks/*.cpp)
file(GLOB flow_sources CONFIGURE_DEPENDS tb/flow/*.cpp tb/cli/*.cpp)
list(FILTER flow_sources EXCLUDE REGEX "/main\\.cpp$")
# Nothing here is hot, and the libraries' templates take long to optimise.
set_source_files_properties(${flow_sources} PROPERTIES COMPILE_OPTIONS -O1)

# Shared, so that no linker drops the benches, tests and commands that register themselves.
add_library(lockstep_lib SHARED ${flow_sources} ${bench_sources} ${model_sources})
set_target_properties(lockstep_lib PROPERTIES OUTPUT_NAME lockstep)
target_include_directories(lockstep_lib PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(lockstep_lib PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_compile_options(lockstep_lib PRIVATE -Wall -Wextra -fno-semantic-interposition
                                            -fvisibility-inlines-hidden)
target_link_options(lockstep_lib PRIVATE LINKER:-Bsymbolic-functions)
target_link_libraries(lockstep_lib PRIVATE lockstep_dependencies)

add_executable(lockstep tb/cli/main.cpp)
target_link_libraries(lockstep PRIVATE lockstep_lib)

# The program finds these beside itself. As links, they follow every edit with no rebuild.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/lockstep")
foreach(folder configs rtl tb/kernel/plugin)
  get_filename_component(name ${folder} NAME)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${PROJECT_BINARY_DIR}/share/lockstep/${name}"
       SYMBOLIC)
endforeach()

if(LOCKSTEP_TESTS)
  add_subdirectory(tests EXCLUDE_FROM_ALL)
  add_executable(lockstep_bench EXCLUDE_FROM_ALL scripts/bench/tmat_rate.cpp)
  target_link_libraries(lockstep_bench PRIVATE lockstep_lib lockstep_dependencies)
endif()
