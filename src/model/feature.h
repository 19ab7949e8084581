/* feature.h: constraints on a node's features, such as "big&(a100|h100)".
 *
 * '&' or ',' is "and" and '|' is "or"; they bind equally, from the left. "[a|b]" asks for one of the
 * alternatives on all of the job's nodes. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Checks the syntax. Appends the features that are named to `names`. */
bool constraint_check(struct arena *arena, const char *constraint, string_vector *names, struct error *err);
/* The constraints without brackets of which the job's nodes must all meet the same one. */
string_vector constraint_alternatives(struct arena *arena, const char *constraint);
/* Whether a comma-separated list of features, or NULL, meets a checked constraint without brackets. */
bool constraint_met(const char *constraint, const char *features);
