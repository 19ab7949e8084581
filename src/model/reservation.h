/* reservation.h: whole nodes that are kept for some users, or for maintenance, for a span of time. */
#pragma once

#include "base/record.h"

struct reservation {
    const char *name;
    int64_t start_ms;
    int64_t duration_s; /* May be DURATION_UNLIMITED. */
    const char *nodes;  /* A host list. */
    const char *partition;
    /* Who may use it. Where both users and accounts are named, a job must match both. */
    u32_vector uids;
    const char *accounts; /* With commas. */
    bool maintenance;     /* It may overlap other reservations. */
    bool overlaps;
    bool ignores_jobs;    /* It is made even where running jobs may last into it. */
    bool nodes_named;     /* Rather than picked by rota. */
    uint32_t repeat_days; /* It comes again this long after it starts. 0: never. */
    uint32_t node_count, cpu_count;
};

typedef VECTOR(struct reservation) reservation_vector;

enum reservation_verb {
    RESERVATION_CREATE = 0,
    RESERVATION_UPDATE = 1,
    RESERVATION_DELETE = 2,
};

/* With no `name`, one is made up. With no `nodes`, `node_count` of them are picked. "ALL" is taken too. */
struct reservation_command {
    enum reservation_verb verb;
    struct reservation reservation;
};

extern const struct record_type reservation_type, reservation_command_type;

int64_t reservation_end_ms(const struct reservation *reservation);
bool reservation_is_active(const struct reservation *reservation, int64_t now_ms);
/* Whether it, or a repeat of it, has any moment from `from_ms` up to `until_ms`. */
bool reservation_meets(const struct reservation *reservation, int64_t from_ms, int64_t until_ms);
/* The start of its first repeat that has not ended by then. One that does not repeat keeps its start. */
int64_t reservation_next_start_ms(const struct reservation *reservation, int64_t now_ms);
/* `account` may be NULL. */
bool reservation_admits(const struct reservation *reservation, uint32_t uid, const char *account);
