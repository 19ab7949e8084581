add_layer(web rota_cli rota_tls PkgConfig::libevent_extra)
add_program(rota-web libexec web/main.c rota_web)

# The assembler embeds the pages in the program.
file(GLOB assets CONFIGURE_DEPENDS web/pages/* web/api/openapi.json)
set(rows "")
foreach(path ${assets})
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER ${name} symbol)
  string(APPEND rows "ASSET(${symbol}, \"${name}\", \"${path}\")\n")
endforeach()
file(CONFIGURE OUTPUT web/assets.def CONTENT "${rows}")
set_source_files_properties(web/http/assets.c PROPERTIES OBJECT_DEPENDS "${assets}")
