/* format.h: formats amounts and jobs for use in a sentence. */
#pragma once

#include "base/text.h"
#include "model/job.h"

struct short_text format_span(int64_t ms);     /* "40 ms", "4.2 s", "3 min 5 s", "2 d 4 h" */
struct short_text format_size(uint64_t bytes); /* "512 KiB", "100 MiB", "1.5 GiB" */
struct short_text format_count(uint64_t count, const char *noun); /* "1 CPU", "8 CPUs", "2 processes" */
struct short_text format_percent(double fraction);                /* "87%", and "under 1%" rather than "0%" */
struct short_text format_decimal(double number);                  /* "0.04", "1.5", "12" */
struct short_text format_job(const struct job *job);              /* "12", "12_3", "12_[4-9]" */
struct short_text format_signal(uint32_t signal);                 /* "SIGSEGV (segmentation fault)" */

/* Joins the items as "a", "a and b" or "a, b and c". `conjunction` takes the place of "and". */
const char *format_list(struct arena *arena, const string_vector *items, const char *conjunction);
/* Returns the names as a host list such as "n[1-4]", which is cut short if it is long. */
const char *format_nodes(struct arena *arena, const string_vector *names);
/* Returns text that completes "job 12 ...", such as "is running" or "failed with exit status 3". */
const char *format_condition(struct arena *arena, const struct job *job);
