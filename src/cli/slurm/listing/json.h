/* json.h: rows as JSON, in the shapes of Slurm 24.11. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "client/json_text.h"

enum json_shape {
    AS_TEXT,    /* "" when absent. */
    AS_INTEGER, /* 0 when absent. */
    AS_BOOLEAN,
    AS_LIST,     /* The items of comma-separated text. */
    AS_OPTIONAL, /* {"set", "infinite", "number"} */
    AS_TIME,     /* The same, but an absent one is set, and 0. */
    AS_MINUTES,  /* The same, for a duration. */
    AS_BUILT,    /* Whatever `build` returns. */
};

struct json_field {
    const char *path; /* Dots nest objects: "time.start". */
    enum json_shape shape;
    union {
        fact *get;
        json_t *(*build)(const struct row *row);
    };
};

struct json_field_table {
    const struct json_field *fields;
    size_t count;
};

#define JSON_FIELD_TABLE(array) \
    {                           \
        array, COUNT_OF(array)  \
    }

json_t *json_from_row(const struct json_field_table *table, const struct row *row);

/* A document is {"KEY": [ITEM, ...], "meta", "errors", "warnings"}. It goes to stdout an item at a time. */
struct json_document {
    const struct view *view;
    size_t item_count;
};

struct json_document json_begin(const struct view *view, const char *key);
void json_add(struct json_document *document, json_t *item); /* Takes `item`. */
void json_end(const struct json_document *document);
void json_print_rows(const struct view *view, const char *key, const struct json_field_table *table,
                     const row_vector *rows);
