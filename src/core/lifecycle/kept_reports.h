/* kept_reports.h: stores the ends of a wide job or step one node at a time.
 *
 * The record of a job or a step lists all of its nodes, so storing it for each node's report would cost the
 * square of its width. A report that only frees its node is therefore stored as an entry, and is taken again
 * when the core loads. That is safe even if the record has been stored since, because the report of a
 * released node is ignored. */
#pragma once

#include "core/lifecycle/state.h"
#include "model/kept_report.h"

/* Returns whether a job or a step on this many nodes has its reports stored in this way. */
bool kept_reports_suit(size_t nodes);
void kept_reports_add(struct core *core, const char *node, const struct run_exit *report);
void kept_reports_delete(struct core *core, const char *node, const struct run_id *run);
/* Deletes the reports of an attempt or a step that has ended. */
void kept_reports_drop(struct core *core, struct run_id run, const struct node_alloc *allocs, size_t count);
