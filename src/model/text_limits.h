/* text_limits.h: limits the length of each text of a job or a step. */
#pragma once

#include "model/step_request.h"

/* `earlier` is the spec before an update, or NULL. A text that has not changed from `earlier` passes,
 * whatever its length. */
bool text_limits_check_job(const struct job_spec *spec, const struct job_spec *earlier, struct error *err);
bool text_limits_check_step(const struct step_request *request, struct error *err);
/* Returns the text itself, or if the text is too long, its beginning followed by "...". Accepts NULL. */
const char *text_limits_cut(struct arena *arena, const char *text, size_t max_bytes);
/* Cuts the command line of an array, of which every task stores a copy. If the line is too long, its list of
 * the array's `indices` is cut first. */
const char *text_limits_cut_array_line(struct arena *arena, const char *line, const char *indices);
