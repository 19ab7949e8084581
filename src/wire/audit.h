/* audit.h: the records of the audit trail, and the request that lists them. */
#pragma once

#include "wire/codec.h"

/* A topic says what a record is about. The numbers are stored, so they must never change. */
enum audit_topic {
    AUDIT_CLUSTER = 0,
    AUDIT_JOB = 1,
    AUDIT_NODE = 2,
    AUDIT_NODE_STATE = 3, /* A node left service or returned to it, whatever the cause. */
    AUDIT_PARTITION = 4,
    AUDIT_RESERVATION = 5,
    AUDIT_ACCOUNT = 6,
    AUDIT_ASSOCIATION = 7,
    AUDIT_QOS = 8,
    AUDIT_POOL = 9,
    AUDIT_TOKEN = 10,
};

#define AUDIT_TOPIC_COUNT (AUDIT_TOKEN + 1)

/* These are the actions of AUDIT_NODE_STATE. A node is draining until its last job has ended. */
#define AUDIT_IN_SERVICE "up"
#define AUDIT_DRAINING "draining"
#define AUDIT_DRAINED "drained"
#define AUDIT_DOWN "down"
#define AUDIT_REMOVED "removed"
/* The target of this action is a maintenance reservation. Each record replaces the reservation's earlier plan
 * from the record's own time on. */
#define AUDIT_MAINTENANCE "maintenance"

struct audit_record {
    uint64_t number; /* The store numbers the records in the order in which they were written. */
    int64_t at_ms;
    struct maybe uid;   /* Who asked. This is unset for a change that rota made by itself. */
    const char *origin; /* The host of the request, or NULL for the controller's own socket. */
    enum audit_topic topic;
    const char *action; /* A verb such as "add" or "cancel". */
    const char *target; /* The name of what was acted on. May be NULL. */
    /* The user whose association, token or jobs were acted on. The reader looks the name up. */
    struct maybe target_uid;
    const char *details; /* May be NULL. */
    const char *refusal; /* Why the request was refused, or NULL if it was carried out. */
    /* Only AUDIT_MAINTENANCE has a plan. `planned_nodes` is a host list, or NULL once the plan is over. */
    const char *planned_nodes;
    int64_t planned_start_ms, planned_end_ms;
};

typedef VECTOR(struct audit_record) audit_record_vector;

/* Each member that is set narrows the listing. */
struct audit_query {
    uint64_t after; /* The cursor of the page before, or 0. */
    struct maybe since_ms, until_ms;
    struct maybe uid;
    bool only_node_states; /* With this, `uid` is ignored. */
};

/* A page may be empty although more follow. */
struct audit_page {
    audit_record_vector records;
    uint64_t cursor;
    bool more;
};

extern const struct codec audit_record_codec;
extern const struct record_type audit_record_type, audit_query_type, audit_page_type;

const char *audit_topic_name(enum audit_topic topic); /* Returns a name such as "partition". */
