/* hosts.h: what nodes.c and node_events.c both do to a host. */
#pragma once

#include "core/lifecycle/state.h"

void hosts_save(struct core *core, struct host *host, const struct node *record);
void hosts_forget(struct core *core, struct host *host); /* It must hold nothing. */
/* Has its jobs stopped. They are requeued only once it has confirmed that, or its lease has run out. */
void hosts_evict_jobs(struct core *core, struct host *host);
