/* variables.h: a list of variables in the making. */
#pragma once

#include "base/vector.h"

/* Start one as { .arena = arena }. */
struct variables {
    struct arena *arena;
    string_vector entries; /* NAME=VALUE, oldest first. A bare NAME unsets. */
};

/* Borrows `entry`, a NAME=VALUE. */
void variables_put(struct variables *variables, const char *entry);
void variables_put_all(struct variables *variables, const string_vector *entries);
/* A NULL value changes nothing. */
void variables_set(struct variables *variables, const char *name, const char *value);
void variables_set_number(struct variables *variables, const char *name, uint64_t value);
void variables_unset(struct variables *variables, const char *name);
const char *variables_get(const struct variables *variables, const char *name); /* NULL if unset. */
/* For execve: the last value of each name, then NULL. */
const char **variables_finish(const struct variables *variables);
