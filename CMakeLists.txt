cmake_minimum_required(VERSION 3.21)
project(rota VERSION 0.1.0 LANGUAGES C)

option(ROTA_WERROR "Treat warnings as errors" OFF)
option(ROTA_DEBUG_INFO "Keep debugging information in a release build" ON)
option(ROTA_SANITIZE "Build with ASan and UBSan" OFF)
option(ROTA_TESTS "Build the unit tests, which need cmocka" OFF)
option(ROTA_COVERAGE "Count which lines run, for scripts/coverage, which needs gcc" OFF)
option(ROTA_FUZZ "Build the fuzzer, which needs clang" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELEASE -O2) # Assertions stay on.
if(ROTA_DEBUG_INFO)
  string(APPEND CMAKE_C_FLAGS_RELEASE " -g")
endif()
add_compile_definitions(_GNU_SOURCE ROTA_VERSION="${PROJECT_VERSION}")
# With these options, each program loads only the libraries that it calls. Loading libraries takes most of a
# command's start-up time.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(-Wl,--as-needed,--gc-sections)
# Libraries from a module or a home folder are still found once the programs are installed.
if(NOT CMAKE_INSTALL_RPATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
include(packaging/hardening.cmake)

set(ROTA_WARNINGS -Wall -Wextra -Wno-missing-field-initializers -Wconversion -Wno-sign-conversion -Wshadow -Wformat=2 -Wstrict-prototypes
    -Wmissing-prototypes -Wwrite-strings -Wundef -Wvla -Wimplicit-fallthrough $<$<BOOL:${ROTA_WERROR}>:-Werror>)
if(ROTA_SANITIZE)
  add_compile_options(-O0 -g1) # This builds in half the time of -O1, and the tests mostly wait.
endif()
if(ROTA_SANITIZE OR ROTA_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(ROTA_FUZZ)
  # Unlike gcc, clang objects to NULL + 0, which is the end of an empty table, and to a variable that is used only
  # by its cleanup.
  add_compile_options(-gline-tables-only -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
  list(APPEND ROTA_WARNINGS -Wno-unused-variable)
endif()

if(ROTA_COVERAGE)
  add_library(counting_exit STATIC tests/coverage/counting_exit.c)
  link_libraries(counting_exit)
  add_compile_options(--coverage -fprofile-update=atomic)
  add_link_options(--coverage -Wl,--wrap=_exit)
endif()

check_c_source_compiles("#include <features.h>
  int main(void) { _Static_assert(__GLIBC_PREREQ(2, 28) && __STDC_VERSION__ >= 201710, \"\"); }" HAS_TOOLCHAIN)
if(NOT HAS_TOOLCHAIN)
  message(FATAL_ERROR "rota needs glibc 2.28, and a C17 compiler such as gcc 8")
endif()
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(least libprotobuf-c>=1.3 libevent_core>=2.1.8 libevent_extra>=2.1.8 libevent_openssl>=2.1.8 libcrypto>=1.1.1
        libssl>=1.1.1 sqlite3>=3.26 hwloc>=2.1 jansson>=2.13 ncursesw>=6.1 zlib>=1.2.11)
  string(REGEX REPLACE ">=.*" "" package ${least})
  pkg_check_modules(${package} REQUIRED IMPORTED_TARGET ${least})
endforeach()
# This package also names the whole of libevent, which each relay of a step would load beside libevent_core.
list(FILTER libevent_openssl_LINK_LIBRARIES INCLUDE REGEX event_openssl)
set_target_properties(PkgConfig::libevent_openssl PROPERTIES
                      INTERFACE_LINK_LIBRARIES "${libevent_openssl_LINK_LIBRARIES}")

add_subdirectory(src)
add_subdirectory(bench/load)
include(packaging/install.cmake)
if(ROTA_TESTS)
  enable_testing()
  add_test(NAME records COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-records)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/faults)
  add_subdirectory(tests/formats)
endif()
if(ROTA_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
