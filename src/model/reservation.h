/* reservation.h: defines a reservation, which keeps nodes, or some of their cores and GPUs, for some users,
 * or for maintenance, for a span of time. */
#pragma once

#include "base/record.h"

/* What a reservation keeps of one node, if it does not keep whole nodes. */
struct reserved_part {
    const char *node;
    uint32_t cpus, gpus;
};

enum reservation_days {
    ON_ALL_DAYS = 0,
    ON_WEEKDAYS = 1,
    ON_WEEKENDS = 2,
};

/* Which nodes rota swaps for others, if it picked the nodes itself. */
enum replacement {
    REPLACE_BY_DEFAULT = 0, /* This is REPLACE_DOWN, except for maintenance. */
    REPLACE_NONE = 1,
    REPLACE_DOWN = 2, /* Nodes that are down or drained. */
    REPLACE_USED = 3, /* Those, and the nodes on which the reservation's jobs run. */
};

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
    u32_vector gids;            /* If there are any, a job's owner must be in one of these groups. */
    enum reservation_days days; /* The days on which a daily reservation repeats. */
    int64_t utc_offset_s;       /* The days are those of the time zone with this offset. */
    struct maybe lead_s;        /* If this is set, the start floats, and is always this far ahead. */
    enum replacement replacement;
    /* The cores that were asked for: one number for all of the nodes together, or one for each node. */
    u32_vector wanted_cores;
    uint32_t wanted_gpus;
    const char *gpu_type;
    VECTOR(struct reserved_part) parts; /* These are in hostlist_compare's order. */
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

extern const struct record_type reserved_part_type, reservation_type, reservation_command_type;

int64_t reservation_end_ms(const struct reservation *reservation);
bool reservation_is_active(const struct reservation *reservation, int64_t now_ms);
/* Returns whether the reservation, or any repeat of it, overlaps the span from `from_ms` up to `until_ms`. */
bool reservation_meets(const struct reservation *reservation, int64_t from_ms, int64_t until_ms);
/* Returns the start of the first repeat that has not ended by `now_ms`. A reservation that does not repeat
 * keeps its own start. */
int64_t reservation_next_start_ms(const struct reservation *reservation, int64_t now_ms);
/* Returns whether this user may use the reservation under this account, which may be NULL. */
bool reservation_admits(const struct reservation *reservation, uint32_t uid, const char *account);
/* Returns the reservation's part of this node, or NULL if it has none or keeps whole nodes. */
const struct reserved_part *reservation_part_of(const struct reservation *reservation, const char *node);
