/* environment.h: a list of variables in the making. */
#pragma once

#include "base/vector.h"

/* Start one as { .arena = arena }. */
struct environment {
    struct arena *arena;
    string_vector entries; /* NAME=VALUE, oldest first. A bare NAME unsets. */
};

/* Borrows `entry`, a NAME=VALUE. */
void environment_put(struct environment *environment, const char *entry);
void environment_put_all(struct environment *environment, const string_vector *entries);
/* A NULL value changes nothing. */
void environment_set(struct environment *environment, const char *name, const char *value);
void environment_set_number(struct environment *environment, const char *name, uint64_t value);
void environment_unset(struct environment *environment, const char *name);
const char *environment_get(const struct environment *environment, const char *name); /* NULL if unset. */
/* For execve: the last value of each name, then NULL. */
const char **environment_finish(const struct environment *environment);
