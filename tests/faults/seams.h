/* seams.h: the functions at which the product's code is cut off from the machine.
 *
 * CMakeLists.txt gives each name here to the linker's --wrap option, so every call that the product's
 * libraries make to that function goes to the simulator's version instead. The macros let the simulator
 * define and call its versions under their plain names. */
#pragma once

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker chooses these names. */

/* time.c */
#define clock_steady_ms __wrap_clock_steady_ms
#define clock_steady_us __wrap_clock_steady_us
#define clock_wall_ms __wrap_clock_wall_ms
#define event_new __wrap_event_new
#define event_add __wrap_event_add
#define event_active __wrap_event_active
#define event_del __wrap_event_del
#define event_free __wrap_event_free
#define event_base_loopexit __wrap_event_base_loopexit
#define evutil_secure_rng_get_bytes __wrap_evutil_secure_rng_get_bytes
#define log_info __wrap_log_info
#define log_warning __wrap_log_warning
#define log_error __wrap_log_error

/* links.c */
#define link_send __wrap_link_send
#define link_send_frames __wrap_link_send_frames
#define link_pass_on __wrap_link_pass_on
#define link_refuse __wrap_link_refuse
#define link_set_timeout __wrap_link_set_timeout
#define link_hang_up __wrap_link_hang_up
#define link_free __wrap_link_free

/* network.c */
#define listener_new __wrap_listener_new
#define link_new __wrap_link_new
#define tls_link_new __wrap_tls_link_new
#define tls_link_peer __wrap_tls_link_peer
#define unix_socket_peer __wrap_unix_socket_peer
#define tcp_listen __wrap_tcp_listen
#define tcp_resolve __wrap_tcp_resolve
#define tcp_dial __wrap_tcp_dial
#define tcp_dial_cancel __wrap_tcp_dial_cancel
#define tcp_own_end __wrap_tcp_own_end

/* disk.c */
#define worker_new __wrap_worker_new
#define worker_new_shared __wrap_worker_new_shared
#define worker_submit __wrap_worker_submit
#define worker_backlog __wrap_worker_backlog
#define worker_free __wrap_worker_free
#define store_commit __wrap_store_commit
#define store_still_leads __wrap_store_still_leads
#define store_check_wait __wrap_store_check_wait

/* shepherds.c */
#define shepherds_open __wrap_shepherds_open
#define shepherds_configure __wrap_shepherds_configure
#define shepherds_renew __wrap_shepherds_renew
#define shepherds_assign __wrap_shepherds_assign
#define shepherds_read_launch __wrap_shepherds_read_launch
#define shepherds_send __wrap_shepherds_send
#define shepherds_admit __wrap_shepherds_admit
#define shepherds_release __wrap_shepherds_release
#define shepherds_close __wrap_shepherds_close

/* absent.c */
#define allocator_open __wrap_allocator_open
#define allocator_recall __wrap_allocator_recall
#define allocator_configure __wrap_allocator_configure
#define allocator_plan __wrap_allocator_plan
#define allocator_set_desired __wrap_allocator_set_desired
#define allocator_release __wrap_allocator_release
#define allocator_report_to __wrap_allocator_report_to
#define allocator_set_tenancy __wrap_allocator_set_tenancy
#define allocator_note_memory __wrap_allocator_note_memory
#define allocator_list_memory __wrap_allocator_list_memory
#define allocator_close __wrap_allocator_close
#define step_port_new __wrap_step_port_new
#define step_port_listen __wrap_step_port_listen
#define step_port_retry __wrap_step_port_retry
#define step_port_free __wrap_step_port_free
#define link_unsent_bytes __wrap_link_unsent_bytes
#define link_has_hung_up __wrap_link_has_hung_up
#define link_pause __wrap_link_pause
#define link_set_limit __wrap_link_set_limit
#define link_set_meter __wrap_link_set_meter
#define link_on_open __wrap_link_on_open
#define listener_pause __wrap_listener_pause
#define listener_free __wrap_listener_free
#define tls_for_controller __wrap_tls_for_controller
#define tcp_tune __wrap_tcp_tune
#define geteuid __wrap_geteuid

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
