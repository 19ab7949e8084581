# The fault simulator. See world.h.
set(src ${PROJECT_SOURCE_DIR}/src)
add_library(faults_settings INTERFACE)
target_compile_options(faults_settings INTERFACE -include ${CMAKE_CURRENT_SOURCE_DIR}/seams.h ${ROTA_WARNINGS})
target_include_directories(faults_settings INTERFACE ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(faults_settings INTERFACE rota_controller rota_node)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(faults_world OBJECT ${sources})
# These are the product's own, compiled again against the seams.
add_library(faults_agent STATIC ${src}/node/agent/runs.c ${src}/uplink/uplink.c ${src}/wire/timer.c)
target_link_libraries(faults_world PUBLIC faults_agent faults_settings)
target_link_libraries(faults_agent PUBLIC faults_settings)

add_executable(rota-faults)
target_link_libraries(rota-faults PRIVATE faults_world)
add_test(NAME faults COMMAND rota-faults 1 $<IF:$<BOOL:${ROTA_SANITIZE}>,20,300>)
add_test(NAME faults-replay-exactly COMMAND sh -c "[ \"$($0 7 | cksum)\" = \"$($0 7 | cksum)\" ]" $<TARGET_FILE:rota-faults>)

# A simulator that cannot fail proves nothing. Each of these is built with one bug planted in the product.
function(plant_bug name file right wrong complaint)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${src}/${file})
  file(READ ${src}/${file} text)
  string(REPLACE "${right}" "${wrong}" text "${text}")
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.new "${text}")
  configure_file(${CMAKE_CURRENT_BINARY_DIR}/${name}.new ${name}.c COPYONLY)
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  target_link_libraries(${name} PRIVATE faults_world)
  add_test(NAME faults-catch-${name} COMMAND ${name} 1 300)
  set_tests_properties(faults-catch-${name} PROPERTIES PASS_REGULAR_EXPRESSION "${complaint}")
endfunction()

plant_bug(repeated-launch node/agent/runs.c " || find_run(runs, launch->desired.run))" ")" "started twice")
plant_bug(short-lease core/leases.c "length_ms + length_ms / 10 + 500" "length_ms / 2" "in two places")
plant_bug(stale-exit core/lifecycle/runs.c " || job->record.attempt != report->run.attempt" "" "broke a rule")
plant_bug(clone-takes-name controller/nodes/node_claims.c "CLAIM_GRANTED : CLAIM_TOO_EARLY" "CLAIM_GRANTED : CLAIM_GRANTED" "broke a rule")
plant_bug(restore-reruns controller/copies/restore.c "marked.hold = HOLD_USER;" "" "started twice|in two places")
plant_bug(restore-reuses-ids controller/copies/restore.c "batch->next_id = point.first_new_id" "batch->next_id = point.first_lost_id" "broke a rule")
