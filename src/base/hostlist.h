/* hostlist.h: lists of host names in bracket form, such as "n[1-3,08],login". */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

#define HOSTLIST_MAX_NAMES 262144

/* Appends the names in the order written, repeats included. Commas and white space separate them. */
bool hostlist_expand(struct arena *arena, const char *text, string_vector *names, struct error *err);
/* Appends the bracket form of the names, in the order given. */
void hostlist_fold(const string_vector *names, struct buffer *out);
/* Compares two names as strcmp does, except that numbers are compared by value, so that n9 comes before
 * n10. */
int hostlist_compare(const char *a, const char *b);
/* Sorts the names and drops repeats. */
void hostlist_sort_unique(string_vector *names);
