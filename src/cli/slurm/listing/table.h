/* table.h: describes the fields that a command offers, and lays rows out in columns of those fields. */
#pragma once

#include "cli/slurm/listing/value.h"

enum field_scope {
    FOR_ALL,
    FOR_JOBS,
    FOR_STEPS,
};

/* Says when a field lets sinfo put two nodes on one line. */
enum field_merging {
    MERGE_IF_EQUAL,
    /* Nodes merge unless --exact is given. The column shows the least value, and '+' if some nodes have
     * more. */
    MERGE_UNLESS_EXACT,
    MERGE_ALWAYS, /* The column is a sum or a list over the nodes. */
};

struct field {
    const char *name;
    const char *title;  /* NULL if the title is the same as the name. */
    fact *get;          /* NULL if rota lacks the feature, so that the field never has a value. */
    const char *absent; /* The text that is shown when there is no value. NULL shows nothing. */
    char letter;        /* The field's letter in -o and --sort. */
    int width;          /* The default width in sacct. A negative width aligns the column left. */
    enum field_scope scope;
    enum field_merging merging;
};

struct field_table {
    const char *noun; /* What a row describes, such as "job". Errors use this word. */
    const struct field *fields;
    size_t count;
    const char *all; /* The letters that %all stands for. */
};

struct column {
    const struct field *field;
    uint32_t width; /* 0 makes the column as wide as each value needs. */
    bool right;
    const char *suffix;
};

struct layout {
    const char *prefix;
    VECTOR(struct column) columns;
    /* The table looks like sacct's: the titles are underlined, text that is cut ends in '+', and numbers are
     * never cut. */
    bool sacct_style;
    /* The separator at which tools split the lines, or NULL. It is masked inside cells. */
    const char *delimiter;
};

struct sort_key {
    fact *get;
    bool descending;
};

typedef VECTOR(struct sort_key) sort_order;

/* These two functions append to `out`. */
void table_add_header(const struct layout *layout, struct buffer *out);
void table_add_row(const struct layout *layout, const struct row *row, struct buffer *out);

/* A memo remembers the previous row of one layout. It starts as zero. */
struct table_memo {
    VECTOR(struct table_cell) cells;
};

/* Like table_add_row, for long listings: a cell whose value is that of the previous row is not formatted
 * again. */
void table_add_next_row(struct table_memo *memo, const struct layout *layout, const struct row *row,
                        struct buffer *out);
void table_memo_free(struct table_memo *memo);

/* Masks every `separator` in `out` from offset `start` on. The start of a separator at the very end is masked
 * too, if the real separator that follows would complete it. */
void table_mask_separator(struct buffer *out, size_t start, const char *separator);
/* Writes the buffer to stdout, and empties it. */
void table_flush(struct buffer *out);
void table_flush_if_large(struct buffer *out);
/* Widens the column until it holds every row's value. */
void table_fit_column(struct column *column, const row_vector *rows);
/* The sort is stable: equal rows keep their order. */
void table_sort(row_vector *rows, const sort_order *order);
