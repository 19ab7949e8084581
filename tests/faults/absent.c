/* Parts of an agent that play no part here: cores, cgroups and steps. */
#include "node/agent/step_port.h"
#include "node/confine/steward.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */
/* clang-format off */
struct steward *steward_open(struct event_base *base, const struct spool *spool, steward_sender *send,
                             void *context) { return NULL; }
void steward_recall(struct steward *steward, struct run_id run) {}
void steward_configure(struct steward *steward, const struct hardware *declared) {}
void steward_plan(struct steward *steward, const struct launch *launch, struct buffer *frames) {}
void steward_set_desired(struct steward *steward, const struct desired_state *desired) {}
void steward_release(struct steward *steward, struct run_id run) {}
void steward_report_to(struct steward *steward, steward_reporter *report, void *context) {}
void steward_set_tenancy(struct steward *steward, enum tenancy tenancy) {}
void steward_note_memory(struct steward *steward, const struct memory_use *use) {}
struct memory_report steward_list_memory(const struct steward *steward, struct arena *arena) { return (struct memory_report){ 0 }; }
void steward_close(struct steward *steward) {}

struct step_port *step_port_new(struct event_base *base, const struct spool *spool,
                                const struct step_port_handlers *handlers, void *context) { return NULL; }
const char *step_port_listen(struct step_port *port, const char *host, struct error *err) { return NULL; }
void step_port_retry(struct step_port *port) {}
void step_port_free(struct step_port *port) {}
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */
