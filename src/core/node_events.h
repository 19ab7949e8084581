/* node_events.h: the rest of the core's news from nodes: silence, faults, joining and removal. */
#pragma once

#include "core/core.h"

/* The stored part of a node, or NULL. It borrows from the core until the next event. */
const struct node *core_node_record(const struct core *core, const char *name);
bool core_node_is_busy(const struct core *core, const char *name);
bool core_node_has_job_of(const struct core *core, const char *name, uint32_t uid);
/* Whether the node is told to stop this run, which the cluster has given up or never knew. */
bool core_run_is_stale(const struct core *core, const char *node, const struct run_id *run);

/* Adds the node if need be. With an owner, it gets the jobs of that user alone. */
void core_node_set_owner(struct core *core, const char *name, struct maybe owner, bool trusted);
void core_node_set_lease(struct core *core, const char *name, uint32_t lease_s);
/* Its lease has run out, so its jobs are requeued or end as NODE_FAIL. It is down until it returns. */
void core_node_lost(struct core *core, int64_t now_ms, const char *name);
/* A NULL `fault` resumes the node, if nothing but its health check has drained it. */
void core_node_checked(struct core *core, int64_t now_ms, const char *name, const char *fault);
/* Drains it until an operator resumes it. */
void core_node_failed(struct core *core, int64_t now_ms, const char *name, const char *fault);
/* The same for a run's Prolog, before core_run_exited. The job is held, and drains one node at most. */
void core_prolog_failed(struct core *core, int64_t now_ms, const char *name, const struct run_id *run,
                        const char *fault);
/* Its agent is about to stop. Its jobs are stopped and requeued, and it is down until it returns. With a
 * grace, those that have a warning signal get that first. */
void core_node_leaving(struct core *core, int64_t now_ms, const char *name, struct maybe grace_s);
/* It must be disconnected. Any jobs that it has wait out their lease, and a node that the file names stays.
 */
void core_node_removed(struct core *core, int64_t now_ms, const char *name);
