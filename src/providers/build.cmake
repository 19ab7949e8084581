# The providers are scripts, which the controller finds beside itself.
foreach(provider call command kubernetes pbs pilots power sge slurm ssh)
  configure_file(providers/${provider} ${CMAKE_BINARY_DIR}/libexec/providers/${provider} COPYONLY)
  install(PROGRAMS providers/${provider} DESTINATION lib/rota/libexec/providers)
endforeach()
