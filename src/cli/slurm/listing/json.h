/* json.h: prints the rows of a listing as JSON, in the shapes that Slurm 24.11 uses. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "client/json_text.h"

enum json_shape {
    AS_TEXT,    /* A string, which is "" if the value is absent. */
    AS_INTEGER, /* An integer, which is 0 if the value is absent. */
    AS_BOOLEAN,
    AS_LIST,     /* An array of the items in comma-separated text. */
    AS_OPTIONAL, /* An object with the keys "set", "infinite" and "number". */
    AS_TIME,     /* Like AS_OPTIONAL, but an absent time is shown as set, with the number 0. */
    AS_MINUTES,  /* Like AS_OPTIONAL, for a duration that is shown in minutes. */
    AS_BUILT,    /* Whatever `build` returns. */
};

struct json_field {
    const char *path; /* A dot nests objects, as in "time.start". */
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

/* A document has the form {"KEY": [ITEM, ...], "meta", "errors", "warnings"}. It is printed on stdout one
 * item at a time. */
struct json_document {
    const struct view *view;
    size_t item_count;
};

struct json_document json_begin(const struct view *view, const char *key);
void json_add(struct json_document *document, json_t *item); /* Takes `item`. */
void json_end(const struct json_document *document);
void json_print_rows(const struct view *view, const char *key, const struct json_field_table *table,
                     const row_vector *rows);
