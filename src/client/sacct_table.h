/* sacct_table.h: splits the output of `sacct --parsable2` into rows, and finds the columns that a replay
 * or an import needs. sacct quotes nothing, so a job's name or comment may hold the separator or a newline.
 */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

enum sacct_column {
    SACCT_JOB_ID,
    SACCT_JOB_ID_RAW,
    SACCT_USER,
    SACCT_UID,
    SACCT_ACCOUNT,
    SACCT_QOS,
    SACCT_PARTITION,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_ELAPSED_RAW,
    SACCT_TIME_LIMIT,
    SACCT_TIME_LIMIT_RAW,
    SACCT_STATE,
    SACCT_REQ_TRES,
    SACCT_ALLOC_TRES,
    SACCT_GID,
    SACCT_EXIT_CODE,
    SACCT_NODE_LIST,
    SACCT_TASKS,
    SACCT_PRIORITY,
    SACCT_RESERVATION,
    SACCT_USER_CPU,
    SACCT_SYSTEM_CPU,
    SACCT_MAX_RSS,
    SACCT_AVERAGE_RSS,
    SACCT_MAX_VM,
    /* The columns from here to SACCT_OTHER are free texts, which may hold anything. */
    SACCT_NAME,
    SACCT_WCKEY,
    SACCT_COMMENT,
    SACCT_CONSTRAINTS,
    SACCT_WORK_DIR,
    SACCT_SUBMIT_LINE,
    SACCT_OTHER, /* This stands for any other column that cannot hold the separator. */
    SACCT_FREE_TEXT,
};

struct sacct_table {
    const char *rest; /* The text that has not been read yet. */
    const char *separator;
    size_t line; /* The number of the last line that was read. */
    VECTOR(enum sacct_column) columns;
    /* These are the cells of the last row, or the titles before the first. A column that the table lacks has
     * NULL. */
    const char *cells[SACCT_OTHER];
    struct buffer header, row;
    VECTOR(const char *) pieces;
};

/* Reads the header. The table borrows both texts. */
void sacct_table_open(struct sacct_table *table, const char *text, const char *separator);
/* Returns whether a row is left, after passing over empty lines and repeated headers. */
bool sacct_table_has_row(struct sacct_table *table);
bool sacct_table_read_row(struct sacct_table *table, struct error *err);
void sacct_table_free(struct sacct_table *table);

const char *sacct_column_title(enum sacct_column column);
/* Reads a time in sacct's standard format, or in seconds since 1970. "Unknown" and "None" give an unset time.
 */
bool sacct_parse_time(const char *text, struct maybe *time_ms);
