/* table.h: the fields that a command offers, and rows laid out in columns of them. */
#pragma once

#include "cli/slurm/listing/value.h"

enum field_scope {
    FOR_ALL,
    FOR_JOBS,
    FOR_STEPS,
};

/* When sinfo puts two nodes on one line. */
enum field_merging {
    MERGE_IF_EQUAL,
    MERGE_UNLESS_EXACT, /* The column shows the least value, and '+' if there are others. */
    MERGE_ALWAYS,       /* The column sums the nodes up. */
};

struct field {
    const char *name;
    const char *title;  /* NULL: the name. */
    fact *get;          /* NULL: rota lacks the feature, so there is never a value. */
    const char *absent; /* What stands for no value. NULL: nothing. */
    char letter;        /* For -o and --sort. */
    int width;          /* In sacct. A negative one aligns left. */
    enum field_scope scope;
    enum field_merging merging;
};

struct field_table {
    const char *noun; /* "job", for errors. */
    const struct field *fields;
    size_t count;
    const char *all; /* The letters that %all stands for. */
};

struct column {
    const struct field *field;
    uint32_t width; /* 0: whatever the value needs. */
    bool right;
    const char *suffix;
};

struct layout {
    const char *prefix;
    VECTOR(struct column) columns;
    /* sacct's manner: a rule under the titles, '+' at the end of text that is cut, and numbers never cut. */
    bool sacct_style;
    const char *delimiter; /* What tools split its lines at, or NULL. No cell may hold it. */
};

struct sort_key {
    fact *get;
    bool descending;
};

typedef VECTOR(struct sort_key) sort_order;

/* These two append to `out`. */
void table_add_header(const struct layout *layout, struct buffer *out);
void table_add_row(const struct layout *layout, const struct row *row, struct buffer *out);
/* Masks `separator` in what follows `start`, also where only the next separator would complete it. */
void table_mask_separator(struct buffer *out, size_t start, const char *separator);
/* Writes the buffer to stdout, and empties it. */
void table_flush(struct buffer *out);
void table_flush_if_large(struct buffer *out);
/* Widens the column until it holds every row's value. */
void table_fit_column(struct column *column, const row_vector *rows);
/* `a` and `b` each have a value for every key of the order. */
int table_compare_keys(const sort_order *order, const struct value *a, const struct value *b);
/* Rows that are equal keep their order. */
void table_sort(row_vector *rows, const sort_order *order);
