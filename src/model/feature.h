/* feature.h: reads and evaluates constraints on a node's features, such as "big&(a100|h100)".
 *
 * '&' and ',' mean "and", and '|' means "or". All three bind equally, from the left. "[a|b]" asks for the
 * same one of the alternatives on all of the job's nodes. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Checks the syntax. Appends the features that are named to `names`. */
bool constraint_check(struct arena *arena, const char *constraint, string_vector *names, struct error *err);
/* Expands a constraint's brackets into a list of plain constraints. All of a job's nodes must meet the same
 * one of them. */
string_vector constraint_alternatives(struct arena *arena, const char *constraint);
/* Returns whether the features meet a constraint that has been checked and has no brackets. `features` is a
 * comma-separated list, or NULL. */
bool constraint_met(const char *constraint, const char *features);
