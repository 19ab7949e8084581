/* report.h: jobs, queues, nodes and servers in full, as PBS prints them: in text or in JSON. */
#pragma once

#include "cli/pbs/pbs.h"

/* Attributes with this before their names share a line of text, as NAME=VALUE with commas between them. */
#define VARIABLE_LIST "Variable_List."

struct attribute {
    const char *name; /* A dot nests it in JSON: "Resource_List.ncpus". */
    const char *value;
    bool is_number;
    const string_vector *items; /* If it is a list: what JSON shows in place of the value. */
};

struct attributes {
    struct arena *arena;
    VECTOR(struct attribute) list;
};

/* A NULL value adds nothing. It is copied. */
void attributes_add(struct attributes *attributes, const char *name, const char *value);
void attributes_add_number(struct attributes *attributes, const char *name, int64_t value);
/* An empty list adds nothing. In text it is `value`. */
void attributes_add_list(struct attributes *attributes, const char *name, const string_vector *items,
                         const char *value);

/* Start one with all but its count. */
struct report {
    struct cluster_cache *cache;
    bool as_json;
    const char *key;   /* What holds the objects in JSON: "Jobs". */
    const char *title; /* What comes before each one's name in text: "Job Id: ". */
    size_t count;
};

/* Checks the value of -F. */
bool report_read_format(const char *format, bool *as_json, struct error *err);
/* Objects go to stdout one at a time, and JSON is valid whatever bytes they hold. */
void report_add(struct report *report, const char *name, const struct attributes *attributes);
void report_end(const struct report *report);
