/* key.h: applies settings through tables of configuration keys. Each key is honoured, ignored with a warning,
 * or refused. */
#pragma once

#include "model/config/config.h"

/* An assignment is one setting that is being applied to a record. */
struct assignment {
    struct arena *arena;
    struct loader *loader; /* NULL when the setting comes from a command, not a file. */
    void *record;
    void *field;      /* The member that the key's row points to. */
    const char *name; /* The key's name, as the table spells it. */
    const char *value;
};

struct key {
    /* A comma-separated list of the spellings of one key, or of many keys that are treated alike. */
    const char *names;

    /* A key that is honoured has these two members. */
    bool (*apply)(const struct assignment *to, struct error *err);
    size_t offset;

    /* Any other key has one of these two reasons. */
    const char *ignored, *refused;
    /* These values ask for what rota does anyway, so they are accepted without a warning. */
    const char *native_values;
    /* What to do instead, for an ignored key whose loss users would notice. Without this, the key is
     * harmless. */
    const char *cure;
};

struct key_table {
    const char *owner; /* What the keys belong to, for error messages, such as "a node". */
    const struct key *keys;
    size_t count;
};

/* The caller sets the arena, loader and record of `to`. This function fills in the other members. */
bool key_apply(const struct key_table *table, struct assignment to, const struct setting *setting,
               struct error *err);
/* Splits a KEY=VALUE that comes from a command. */
bool setting_split(struct arena *arena, const char *text, struct setting *setting, struct error *err);
bool key_is_known(const struct key_table *table, const char *name);
/* An `apply` function calls this for a value that has no effect. A value from a file gets a warning, and a
 * value from a command is refused. */
bool key_ignore(const struct assignment *to, const char *reason, struct error *err);
/* As key_ignore, where users would notice no difference. A check lists only the key's name. */
bool key_ignore_harmless(const struct assignment *to, const char *reason, struct error *err);
/* Returns whether the value is one of the comma-separated `words`, in any letter case. */
bool key_value_in(const struct assignment *to, const char *words);
bool key_value_unlimited(const struct assignment *to);

bool key_set_text(const struct assignment *to, struct error *err);  /* An empty value sets NULL. */
bool key_set_flag(const struct assignment *to, struct error *err);  /* The member is a bool. */
bool key_set_count(const struct assignment *to, struct error *err); /* The member is a uint32_t. */
bool key_set_positive(const struct assignment *to, struct error *err);
/* The member is a uint64_t, in bytes. */
bool key_set_megabytes(const struct assignment *to, struct error *err);
