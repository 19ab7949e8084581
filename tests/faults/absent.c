/* Stand-ins for what plays no part in the simulation: cores, cgroups, steps, encryption and flow control. */
#include "node/agent/allocator.h"
#include "node/agent/step_port.h"
#include "tls/tls_link.h"
#include "wire/listener.h"
#include "wire/tcp_socket.h"

#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
/* clang-format off */
struct allocator *allocator_open(struct event_base *base, const struct spool *spool, allocator_sender *send,
                             void *context) { return NULL; }
void allocator_recall(struct allocator *allocator, struct run_id run) {}
void allocator_configure(struct allocator *allocator, const struct hardware *declared) {}
void allocator_plan(struct allocator *allocator, const struct launch *launch, struct buffer *frames) {}
void allocator_set_desired(struct allocator *allocator, const struct desired_state *desired) {}
void allocator_release(struct allocator *allocator, struct run_id run) {}
void allocator_report_to(struct allocator *allocator, allocator_reporter *report, void *context) {}
void allocator_set_tenancy(struct allocator *allocator, enum tenancy tenancy) {}
void allocator_note_memory(struct allocator *allocator, const struct memory_use *use) {}
struct memory_report allocator_list_memory(const struct allocator *allocator, struct arena *arena) { return (struct memory_report){ 0 }; }
void allocator_close(struct allocator *allocator) {}

struct step_port *step_port_new(struct event_base *base, const struct spool *spool,
                                const struct step_port_handlers *handlers, void *context) { return NULL; }
const char *step_port_listen(struct step_port *port, const char *host, struct error *err) { return NULL; }
void step_port_retry(struct step_port *port) {}
void step_port_free(struct step_port *port) {}

size_t link_unsent_bytes(const struct link *link) { return 0; }
bool link_has_hung_up(const struct link *link) { return false; }
void link_pause(struct link *link, bool paused) {}
void link_set_limit(struct link *link, size_t max_bytes) {}
void link_set_meter(struct link *link, const struct link_meter *meter, void *context) {}
void link_on_open(struct link *link, void (*on_open)(void *context)) {}
void listener_pause(struct listener *listener, bool paused) {}
void listener_free(struct listener *listener) {}
struct tls *tls_for_controller(const struct tls_credentials *own) { return NULL; }
void tcp_tune(int fd) {}
/* The cluster is root's, so that a seed goes the same way whoever runs it. */
uid_t geteuid(void) { return 0; }
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
