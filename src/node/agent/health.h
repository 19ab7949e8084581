/* health.h: runs the configured health check, when the agent is welcomed and then at intervals. */
#pragma once

#include "node/common/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct health;

typedef void health_handler(void *context, const struct health_report *report);

/* `spool` must outlive the result. */
struct health *health_open(struct event_base *base, const struct spool *spool, health_handler *handler,
                           void *context);
/* Takes the settings from a welcome and checks at once, so that a controller that has just started learns the
 * node's health. A node with no health check always passes. */
void health_configure(struct health *health, const struct agent_welcome *welcome);
void health_free(struct health *health); /* Accepts NULL. */
