/* seams.h: where the product's own code is cut off from the machine. Every file here, and the product's files
 * that CMakeLists.txt names, are compiled with these names changed, so their calls reach the simulation. */
#pragma once

/* time.c */
#define clock_steady_ms sim_steady_ms
#define clock_wall_ms sim_wall_ms
#define event_new sim_event_new
#define event_add sim_event_add
#define event_active sim_event_active
#define event_del sim_event_del
#define event_free sim_event_free
#define evutil_secure_rng_get_bytes sim_random_bytes
#define log_info sim_log_info
#define log_warning sim_log_warning

/* network.c */
#define tcp_resolve sim_tcp_resolve
#define tcp_dial sim_tcp_dial
#define tcp_dial_cancel sim_tcp_dial_cancel
#define tcp_own_end sim_tcp_own_end
#define tls_link_new sim_tls_link_new
#define link_send sim_link_send
#define link_set_timeout sim_link_set_timeout
#define link_hang_up sim_link_hang_up

/* shepherds.c */
#define shepherds_open sim_shepherds_open
#define shepherds_configure sim_shepherds_configure
#define shepherds_renew sim_shepherds_renew
#define shepherds_assign sim_shepherds_assign
#define shepherds_read_launch sim_shepherds_read_launch
#define shepherds_send sim_shepherds_send
#define shepherds_admit sim_shepherds_admit
#define shepherds_release sim_shepherds_release
#define shepherds_close sim_shepherds_close

/* absent.c */
#define allocator_open sim_allocator_open
#define allocator_recall sim_allocator_recall
#define allocator_configure sim_allocator_configure
#define allocator_plan sim_allocator_plan
#define allocator_set_desired sim_allocator_set_desired
#define allocator_release sim_allocator_release
#define allocator_report_to sim_allocator_report_to
#define allocator_set_tenancy sim_allocator_set_tenancy
#define allocator_note_memory sim_allocator_note_memory
#define allocator_list_memory sim_allocator_list_memory
#define allocator_close sim_allocator_close
#define step_port_new sim_step_port_new
#define step_port_listen sim_step_port_listen
#define step_port_retry sim_step_port_retry
#define step_port_free sim_step_port_free
