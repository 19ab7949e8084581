/* lint.h: requests that are valid, and were probably not meant. */
#pragma once

#include "model/job_spec.h"

/* Adds the parser's warnings to the spec's, each once, and then any about the request as a whole. */
void lint_request(struct arena *arena, const string_vector *warnings, struct job_spec *spec);
