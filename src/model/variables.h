/* variables.h: builds a list of environment variables. */
#pragma once

#include "base/vector.h"

/* Initialise a list as { .arena = arena }. */
struct variables {
    struct arena *arena;
    string_vector entries; /* Each is a NAME=VALUE, oldest first. A bare NAME unsets the variable. */
};

/* Adds `entry`, which is a NAME=VALUE, without copying it. */
void variables_put(struct variables *variables, const char *entry);
void variables_put_all(struct variables *variables, const string_vector *entries);
/* A NULL value changes nothing. */
void variables_set(struct variables *variables, const char *name, const char *value);
void variables_set_number(struct variables *variables, const char *name, uint64_t value);
void variables_unset(struct variables *variables, const char *name);
/* Returns NULL if the variable is unset. */
const char *variables_get(const struct variables *variables, const char *name);
/* Returns an array for execve, with the last value of each name and a final NULL. */
const char **variables_finish(const struct variables *variables);
