/* seams.h: where the product's own code is cut off from the machine. Every file here, and the product's files
 * that CMakeLists.txt names, are compiled with these names changed, so their calls reach the simulation. */
#pragma once

/* time.c */
#define clock_steady_ms sim_steady_ms
#define clock_wall_ms sim_wall_ms
#define event_new sim_event_new
#define event_add sim_event_add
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
#define link_set_patience sim_link_set_patience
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
#define steward_open sim_steward_open
#define steward_recall sim_steward_recall
#define steward_configure sim_steward_configure
#define steward_plan sim_steward_plan
#define steward_set_desired sim_steward_set_desired
#define steward_release sim_steward_release
#define steward_report_to sim_steward_report_to
#define steward_set_tenancy sim_steward_set_tenancy
#define steward_note_memory sim_steward_note_memory
#define steward_list_memory sim_steward_list_memory
#define steward_close sim_steward_close
#define step_port_new sim_step_port_new
#define step_port_listen sim_step_port_listen
#define step_port_retry sim_step_port_retry
#define step_port_free sim_step_port_free
