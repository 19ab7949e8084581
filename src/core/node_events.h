/* node_events.h: the events in a node's life that core.h does not declare: silence, faults, joining and
 * removal. */
#pragma once

#include "core/core.h"

/* Returns the node's stored record, or NULL. The record is valid only until the next event. */
const struct node *core_node_record(const struct core *core, const char *name);
bool core_node_is_busy(const struct core *core, const char *name);
bool core_node_has_job_of(const struct core *core, const char *name, uint32_t uid);
/* Returns whether the node will be told to stop this run, because the cluster has given the run up or never
 * knew of it. */
bool core_run_is_stale(const struct core *core, const char *node, const struct run_id *run);

/* Adds the node if it is new. A node that has an owner runs only that user's jobs. */
void core_node_set_owner(struct core *core, const char *name, struct maybe owner, bool trusted);
void core_node_set_lease(struct core *core, const char *name, uint32_t lease_s);
/* Reports that the node's lease has run out. The node's jobs are requeued or end as NODE_FAIL, and the node
 * is down until it reconnects. */
void core_node_lost(struct core *core, int64_t now_ms, const char *name);
/* Reports the result of a health check. A fault drains the node. A NULL `fault` resumes the node, provided
 * that only its health check had drained it. */
void core_node_checked(struct core *core, int64_t now_ms, const char *name, const char *fault);
/* Drains the node until an operator resumes it. */
void core_node_failed(struct core *core, int64_t now_ms, const char *name, const char *fault);
/* Reports that a run's Prolog failed. Call it before core_run_exited. The job is held, and the node is
 * drained as by core_node_failed, but one job drains at most one node. */
void core_prolog_failed(struct core *core, int64_t now_ms, const char *name, const struct run_id *run,
                        const char *fault);
/* Reports that the node's agent is about to stop. The node's jobs are stopped and requeued, and the node is
 * down until it reconnects. If there is a grace time, jobs that asked for a warning signal get that signal
 * first. */
void core_node_leaving(struct core *core, int64_t now_ms, const char *name, struct maybe grace_s);
/* Removes a node, which must be disconnected. Any jobs on the node wait until its lease runs out. A node that
 * the configuration file names stays in the cluster. */
void core_node_removed(struct core *core, int64_t now_ms, const char *name);
/* Takes the node's failed GPUs out of service, stops their jobs, and offers the GPUs that have returned. */
void core_node_gpus_reported(struct core *core, int64_t now_ms, const char *name,
                             const struct gpu_report *report);
