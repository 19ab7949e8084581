/* hosts.h: what the files about nodes all do to a host. */
#pragma once

#include "core/lifecycle/state.h"

void hosts_save(struct core *core, struct host *host, const struct node *record);
void hosts_forget(struct core *core, struct host *host); /* It must hold nothing. */
/* The ids of the jobs that hold a node allocation there. Unlike the host's own list, this outlasts their
 * ending. */
u64_vector hosts_jobs(const struct host *host, struct arena *arena);
size_t hosts_alloc_of(const struct live_job *job, const struct host *host); /* The job must hold one there. */
bool hosts_should_run(const struct core *core, const struct host *host,
                      const struct run_id *run); /* Accepts a NULL host. */
/* Gives a reason that is rota's own, rather than an operator's. */
void hosts_set_reason(const struct core *core, struct node *record, const char *reason);
void hosts_lose_jobs(struct core *core, struct host *host);
/* Has its jobs stopped. They are requeued only once it has confirmed that, or its lease has run out. */
void hosts_evict_jobs(struct core *core, struct host *host);
