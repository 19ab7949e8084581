# The usual defences against memory errors. Not every distribution's compiler turns them on by itself.
include(CheckCCompilerFlag)
include(CheckCSourceCompiles)
include(CheckPIESupported)

check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fstack-protector-strong)
add_link_options(-Wl,-z,relro,-z,now,-z,noexecstack)

# Each of these exists for only some processors.
foreach(flag -fstack-clash-protection -fcf-protection -mbranch-protection=standard)
  string(MAKE_C_IDENTIFIER "HAS${flag}" supported)
  check_c_compiler_flag("-Werror ${flag}" ${supported})
  if(${supported})
    add_compile_options(${flag})
  endif()
endforeach()

# Level 3 also checks sizes that are known only at run time.
check_c_source_compiles("int main(void) { return !__builtin_dynamic_object_size(\"\", 0); }" HAS_DYNAMIC_SIZES)
add_compile_options("$<$<CONFIG:Release>:-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=$<IF:$<BOOL:${HAS_DYNAMIC_SIZES}>,3,2>>")
