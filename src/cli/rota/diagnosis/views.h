/* views.h: lays out a job's findings and usage on a page, in the same way for the commands and for `rota
 * top`. */
#pragma once

#include "cli/rota/diagnosis/styled_page.h"
#include "client/diagnosis.h"

/* explanation_view.c */

enum style view_state_style(enum job_state state);
/* Adds a headline such as "Job 12 (train) failed with exit status 3." `explained` may be NULL. */
void view_headline(struct page *page, const struct job *job, const struct explanation_group *explained,
                   int64_t now_ms);
void view_gaps(struct page *page, const string_vector *gaps);
void view_explanation_groups(struct page *page, const explanation_group_vector *explanations);

/* usage_view.c */

void view_figures(struct page *page, const struct usage_report *report);
/* Adds nothing for a job that has run too briefly to chart. */
void view_charts(struct page *page, const struct usage_report *report);
void view_steps(struct page *page, const struct usage_report *report);

/* live_view.c */

/* Shows the load on each node's cores, memory and GPUs. */
void view_nodes_load(struct page *page, const struct usage_report *report);
void view_processes(struct page *page, const struct usage_report *report);
