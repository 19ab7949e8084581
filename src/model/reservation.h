/* reservation.h: defines a reservation, which keeps whole nodes for some users, or for maintenance, for a
 * span of time. */
#pragma once

#include "base/record.h"

struct reservation {
    const char *name;
    int64_t start_ms;
    int64_t duration_s; /* May be DURATION_UNLIMITED. */
    const char *nodes;  /* A host list. */
    const char *partition;
    /* These say who may use the reservation. If both users and accounts are named, a job must match both. */
    u32_vector uids;
    const char *accounts; /* These are separated by commas. */
    bool maintenance;     /* A maintenance reservation may overlap other reservations. */
    bool overlaps;
    bool ignores_jobs;    /* The reservation is made even if running jobs may last into it. */
    bool nodes_named;     /* The operator named the nodes, and rota did not pick them. */
    uint32_t repeat_days; /* The reservation repeats this many days after each start. 0 means never. */
    uint32_t node_count, cpu_count;
};

typedef VECTOR(struct reservation) reservation_vector;

enum reservation_verb {
    RESERVATION_CREATE = 0,
    RESERVATION_UPDATE = 1,
    RESERVATION_DELETE = 2,
};

/* If `name` is NULL, rota makes one up. If `nodes` is NULL, rota picks `node_count` nodes. `nodes` may also
 * be "ALL". */
struct reservation_command {
    enum reservation_verb verb;
    struct reservation reservation;
};

extern const struct record_type reservation_type, reservation_command_type;

int64_t reservation_end_ms(const struct reservation *reservation);
bool reservation_is_active(const struct reservation *reservation, int64_t now_ms);
/* Returns whether the reservation, or any repeat of it, overlaps the span from `from_ms` up to `until_ms`. */
bool reservation_meets(const struct reservation *reservation, int64_t from_ms, int64_t until_ms);
/* Returns the start of the first repeat that has not ended by `now_ms`. A reservation that does not repeat
 * keeps its own start. */
int64_t reservation_next_start_ms(const struct reservation *reservation, int64_t now_ms);
/* Returns whether this user may use the reservation under this account, which may be NULL. */
bool reservation_admits(const struct reservation *reservation, uint32_t uid, const char *account);
