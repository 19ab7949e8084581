/* text_limits.h: how long each text of a job or a step may be. */
#pragma once

#include "model/step_request.h"

/* `earlier` may be NULL. A text that is the same there passes, whatever its length. */
bool text_limits_check_job(const struct job_spec *spec, const struct job_spec *earlier, struct error *err);
bool text_limits_check_step(const struct step_request *request, struct error *err);
/* The text itself, or if that is too long, its beginning and "...". Accepts NULL. */
const char *text_limits_cut(struct arena *arena, const char *text, size_t max_bytes);
