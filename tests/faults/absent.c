/* Parts of an agent that play no part here: cores, cgroups and steps. */
#include "node/agent/allocator.h"
#include "node/agent/step_port.h"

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
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
