/* attribute_report.h: prints every attribute of a job, queue, node or server as PBS does, in text or in
 * JSON. */
#pragma once

#include "cli/pbs/pbs.h"

/* In text, the attributes whose names have this prefix share one line, as NAME=VALUE with commas between
 * them. */
#define VARIABLE_LIST "Variable_List."

struct attribute {
    const char *name; /* A dot, as in "Resource_List.ncpus", nests the attribute in JSON. */
    const char *value;
    bool is_number;
    /* If the attribute is a list, JSON shows these items in place of the value. */
    const string_vector *items;
};

struct attributes {
    struct arena *arena;
    VECTOR(struct attribute) list;
};

/* Adds an attribute with a copy of `value`. A NULL value adds nothing. */
void attributes_add(struct attributes *attributes, const char *name, const char *value);
void attributes_add_number(struct attributes *attributes, const char *name, int64_t value);
/* Adds a list, which text shows as `value`. An empty list adds nothing. */
void attributes_add_list(struct attributes *attributes, const char *name, const string_vector *items,
                         const char *value);

/* Initialize every member of a report except `count`. */
struct report {
    struct cluster_cache *cache;
    bool as_json;
    const char *key;   /* The JSON member that holds the objects, such as "Jobs". */
    const char *title; /* The text before each object's name, such as "Job Id: ". */
    size_t count;
};

/* Checks the value of -F. */
bool report_read_format(const char *format, bool *as_json, struct error *err);
/* Prints one object to stdout at once. The JSON is valid whatever bytes the attributes hold. */
void report_add(struct report *report, const char *name, const struct attributes *attributes);
void report_end(const struct report *report);
