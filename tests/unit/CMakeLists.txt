pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# One program for each folder here, named for the layer that it tests and linked to that layer.
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(layer ${entries})
  if(TARGET rota_${layer})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.c)
    add_executable(test_${layer} unit.c ${sources})
    target_include_directories(test_${layer} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_options(test_${layer} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
    target_link_libraries(test_${layer} PRIVATE rota_${layer} PkgConfig::cmocka)
    add_test(NAME ${layer} COMMAND test_${layer})
  endif()
endforeach()
