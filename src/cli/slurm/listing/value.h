/* value.h: defines rows, facts and values, from which Slurm's listings are built. A row is what one line
 * describes. A fact is a function that gives one typed value for a row, so the same function serves tables,
 * sorting and JSON. */
#pragma once

#include "base/map.h"
#include "base/number.h"
#include "base/text.h"

enum value_kind {
    VALUE_ABSENT,
    VALUE_TEXT,
    VALUE_HOSTS, /* Text that sorts like host names, so n2 comes before n10. */
    VALUE_NUMBER,
    VALUE_TIME,     /* Seconds since 1970. */
    VALUE_DURATION, /* Seconds. */
    VALUE_MIB,
    VALUE_FRACTION, /* The number is a fraction of UINT32_MAX. */
};

struct value {
    enum value_kind kind;
    int64_t number; /* A text value is sorted by this number first, and then by its text. */
    const char *text;
};

/* A view holds what all rows of one listing share: the time and the cluster of the listing, the settings for
 * formatting values, and caches. */
struct view {
    struct arena *arena;
    int64_t now_ms;
    const char *cluster_name;

    bool padded_durations;
    bool het_step_ids; /* A step of a heterogeneous job is shown as 12+1.0, and not as 13.0. */
    /* The unit for sizes, such as 'G'. With 0, each size uses the largest unit that is exact. */
    char unit;
    bool original_units;      /* Set by --noconvert. */
    const char *time_format;  /* The value of SLURM_TIME_FORMAT. */
    uint32_t task_list_limit; /* The most bytes in a list of an array's tasks, or 0 for no limit. */

    struct buffer scratch;
    struct arena names;
    struct map user_names, group_names;
};

#define AUTO_VIEW CLEANUP(view_free)

/* Makes a view with the user's preferences from the environment. */
struct view view_make(struct arena *arena, uint32_t task_list_limit);
void view_free(struct view *view);
/* Returns an empty buffer in which to compose a value. The buffer's text lasts until the next call. */
struct buffer *view_scratch(struct view *view);
/* These two functions look each id up only once. */
const char *view_user_name(struct view *view, uint32_t uid);
const char *view_group_name(struct view *view, uint32_t gid);
/* Appends a size such as "500M", "2G" or "1.50G". `amount` is counted in `unit`, which is 'K' or 'M'. */
void view_add_size(const struct view *view, uint64_t amount, char unit, struct buffer *out);

/* A row holds what one line of a listing describes. The members that do not apply are NULL. */
struct row {
    struct view *view;
    const struct job *job;
    const struct step *step;
    const struct partition *partition;
    const struct node *node;
    const struct node_group *group;
};

typedef VECTOR(struct row) row_vector;
typedef struct value fact(const struct row *row);

/* Defines a fact whose body is one expression. The expression may use `row`. */
#define FACT(name, ...)                      \
    struct value name(const struct row *row) \
    {                                        \
        return __VA_ARGS__;                  \
    }                                        \
    _Static_assert(1, "takes the semicolon")

#define NO_VALUE ((struct value){ VALUE_ABSENT, 0, NULL })

/* NULL gives no value. */
static inline struct value value_text(const char *text)
{
    return (struct value){ text ? VALUE_TEXT : VALUE_ABSENT, 0, text };
}

/* An empty buffer gives no value. */
static inline struct value value_buffer(const struct buffer *buffer)
{
    return value_text(buffer->size ? buffer->data : NULL);
}

static inline struct value value_of(enum value_kind kind, int64_t number)
{
    return (struct value){ kind, number, NULL };
}

static inline struct value value_number(int64_t number)
{
    return value_of(VALUE_NUMBER, number);
}

/* Gives no value for 0. This suits counts in which 0 means that the job did not ask. */
static inline struct value value_nonzero(int64_t number)
{
    return number ? value_number(number) : NO_VALUE;
}

static inline struct value value_maybe(enum value_kind kind, struct maybe number)
{
    return number.set ? value_of(kind, number.value) : NO_VALUE;
}

static inline struct value value_time(int64_t time_ms)
{
    return value_of(VALUE_TIME, time_ms / 1000);
}

static inline struct value value_maybe_time(struct maybe time_ms)
{
    return time_ms.set ? value_time(time_ms.value) : NO_VALUE;
}

struct value value_bytes(uint64_t bytes);
/* Makes a text value sort by `rank`. */
struct value value_ranked(int64_t rank, struct value text);
/* Composes the text in the view's scratch buffer. */
struct value value_printf(const struct row *row, const char *format, ...) PRINTF_LIKE(2, 3);

void value_add_number(int64_t number, struct buffer *out);
/* Appends the value, with control characters masked. */
void value_format(const struct view *view, struct value value, struct buffer *out);
/* Absent values sort last. */
int value_compare(const struct value *a, const struct value *b);
