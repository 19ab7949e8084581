/* key.h: tables of configuration keys, in which each is honoured, ignored with a warning, or refused. */
#pragma once

#include "model/config/config.h"

/* One setting on its way into a record. */
struct assignment {
    struct arena *arena;
    struct loader *loader; /* NULL when the setting comes from a command, not a file. */
    void *record;
    void *field;      /* The member that the key's row points to. */
    const char *name; /* As the table spells it. */
    const char *value;
};

struct key {
    const char *names; /* With commas: the spellings of one key, or many keys that are treated alike. */

    /* A key that is honoured. */
    bool (*apply)(const struct assignment *to, struct error *err);
    size_t offset;

    /* Any other has one of these reasons. */
    const char *ignored, *refused;
    const char *native_values; /* Values that ask for what rota does anyway, and so pass in silence. */
};

struct key_table {
    const char *owner; /* "a node" */
    const struct key *keys;
    size_t count;
};

/* Needs the arena, loader and record of `to`, and fills in the rest. */
bool key_apply(const struct key_table *table, struct assignment to, const struct setting *setting,
               struct error *err);
/* Takes apart a KEY=VALUE that comes from a command. */
bool setting_split(struct arena *arena, const char *text, struct setting *setting, struct error *err);
bool key_is_known(const struct key_table *table, const char *name);
/* For an `apply` that meets a value without effect: a warning for a file, and a refusal for a command. */
bool key_ignore(const struct assignment *to, const char *reason, struct error *err);
/* Whether the value is one of the comma-separated `words`, in any letter case. */
bool key_value_in(const struct assignment *to, const char *words);
bool key_value_unlimited(const struct assignment *to);

bool key_set_text(const struct assignment *to, struct error *err);  /* Empty: NULL. */
bool key_set_flag(const struct assignment *to, struct error *err);  /* bool */
bool key_set_count(const struct assignment *to, struct error *err); /* uint32_t */
bool key_set_positive(const struct assignment *to, struct error *err);
bool key_set_megabytes(const struct assignment *to, struct error *err); /* uint64_t, in bytes */
