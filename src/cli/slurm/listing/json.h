/* json.h: prints the rows of a listing as JSON, in the shapes that Slurm 24.11 uses. The text is written
 * directly. Keys, punctuation and values that never vary are joined once for each table, so a row costs only
 * what differs from row to row. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "client/json_text.h"

/* A field without a fact has no value in any row. */
enum json_shape {
    AS_TEXT,    /* A string, which is "" if the value is absent. */
    AS_INTEGER, /* An integer, which is 0 if the value is absent. */
    AS_BOOLEAN,
    AS_LIST,     /* An array of the items in comma-separated text. */
    AS_OPTIONAL, /* An object with the keys "set", "infinite" and "number". */
    AS_SET,      /* Like AS_OPTIONAL, but an absent value is shown as set, with the number 0. */
    AS_MINUTES,  /* Like AS_OPTIONAL, for a duration that is shown in minutes. */
    AS_CONSTANT, /* The JSON in `constant`. */
    AS_WRITTEN,  /* Whatever `write` appends. */
};

#define JSON_INFINITE "{\"set\": false, \"infinite\": true, \"number\": 0}"

struct json_document;

struct json_field {
    /* A dot nests objects, as in "time.start". The fields of one object must be next to each other. */
    const char *path;
    enum json_shape shape;
    union {
        fact *get;
        const char *constant;
        void (*write)(struct json_document *document, const struct row *row);
    };
};

/* Defines a `write` function whose body is one expression. The expression may use `document` and `row`. */
#define WRITER(name, ...)                                            \
    void name(struct json_document *document, const struct row *row) \
    {                                                                \
        __VA_ARGS__;                                                 \
    }                                                                \
    _Static_assert(1, "takes the semicolon")

/* Which times follow a document's list. */
enum json_stamps {
    STAMPS_NONE,
    STAMPS_UPDATE,
    STAMPS_UPDATE_AND_BACKFILL,
};

struct json_field_table {
    const struct json_field *fields;
    size_t count;
    enum json_stamps stamps; /* The times that follow a list of these rows. */
};

#define JSON_FIELD_TABLE(array, stamps) \
    {                                   \
        array, COUNT_OF(array), stamps  \
    }

/* A document has the form {"KEY": [ITEM, ...], "meta", "errors", "warnings"}. It is printed on stdout a few
 * items at a time. */
struct json_document {
    const struct view *view;
    const void *context; /* This is for the `write` functions of the caller's fields. */
    struct buffer out;   /* The text that has not been printed yet. */

    enum json_stamps stamps;
    size_t item_count;
    struct arena arena;
    VECTOR(const struct json_template *) templates;
};

/* Returns an open document without stamps. */
struct json_document json_begin(const struct view *view, const char *key);
void json_open(struct json_document *document, const char *key, enum json_stamps stamps);
/* Returns the buffer to which the caller appends the next item. */
struct buffer *json_start_item(struct json_document *document);
void json_add(struct json_document *document, json_t *item); /* Takes `item`. */
void json_add_row(struct json_document *document, const struct json_field_table *table,
                  const struct row *row);
/* Prints the rest of the document, and frees it. */
void json_end(struct json_document *document);
void json_document_free(struct json_document *document);
void json_print_rows(const struct view *view, const char *key, const struct json_field_table *table,
                     const row_vector *rows);

/* These functions append one value, and are for the `write` functions of fields. */
void json_write_row(struct json_document *document, const struct json_field_table *table,
                    const struct row *row);
void json_write_value(struct json_document *document, enum json_shape shape, struct value value);
/* Appends a comma, unless an array has just been opened. */
void json_write_comma(struct json_document *document);

/* These two first append `before`, which is JSON. They are inline, so that its length is a constant. */
static inline void json_write_text(struct json_document *document, const char *before, const char *text)
{
    buffer_add(&document->out, before);
    json_write_value(document, AS_TEXT, value_text(text));
}

static inline void json_write_number(struct json_document *document, const char *before, int64_t number)
{
    buffer_add(&document->out, before);
    value_add_number(number, &document->out);
}

/* Returns a number in the form of AS_OPTIONAL. */
json_t *json_optional(struct maybe number);
/* Adds "meta", "errors" and "warnings" to an object, and prints it. Takes `object`. */
void json_print_object(json_t *object, const char *cluster_name);
