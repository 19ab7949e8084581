/* lint.h: warns of requests that are valid, but are probably not what the user meant. */
#pragma once

#include "model/job_spec.h"

/* Adds the parser's warnings to the spec without repeats, and then adds any warnings about the request as a
 * whole. */
void lint_request(struct arena *arena, const string_vector *warnings, struct job_spec *spec);
/* `items` are the NAME=VALUE and NAME items of an option such as --export. Warns if a NAME is probably the
 * rest of a value that had commas. */
void lint_variables(struct arena *arena, const char *option, const string_vector *items,
                    string_vector *warnings);
