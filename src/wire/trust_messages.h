/* trust_messages.h: joining a cluster, and what the controller keeps about those who have. */
#pragma once

#include "base/error.h"
#include "base/record.h"

enum role {
    ROLE_COMPUTE = 0,
    ROLE_LOGIN = 1, /* It relays commands, and runs no jobs. */
    ROLE_CONTROLLER = 2,
    ROLE_CONTROLLER_HOST =
        3, /* The host of a controller, when it dials the leader. It is trusted as the leader's own is. */
};

/* Whose commands the controller takes from a node. Each level includes those before it. */
enum trust {
    TRUST_BY_ROLE = 0, /* In a token only: users for a compute node, and admins for a login node. */
    TRUST_JOBS = 1,    /* Those of users who have a job there. Others may only look. */
    TRUST_USERS = 2,   /* Every user's but root's, without an operator's powers. */
    TRUST_ADMINS = 3,
};

struct user_ids {
    uint32_t uid, gid;
    u32_vector groups;
};

/* What a token allows. It is stored under the digest of the token's secret. */
struct join_token {
    int64_t expires_ms;
    bool single_use, login_only;
    enum trust trust;
    const char *node;             /* The only name that it may join as, or NULL. */
    const struct user_ids *owner; /* The only user that its nodes serve, or NULL. */
    bool awaits_confirmation;     /* It is from a backup, and may have been revoked since. */
};

/* A node that has joined. A certificate counts only while one of these has its key. */
struct member {
    const char *name;
    enum role role;
    enum trust trust;
    const struct user_ids *owner;
    /* The earlier key stays good, as the node may never have got or kept the later certificate. */
    struct bytes key, earlier_key;
    int64_t renew_ms, expires_ms;
    const char *joined_from;
    bool connected;           /* Only in listings. */
    bool awaits_confirmation; /* As for a token. */
};

struct authority {
    struct bytes private_key, certificate;
};

/* Where nodes look for a controller. */
struct controller_list {
    string_vector addresses;
};

struct token_request {
    struct join_token terms; /* The controller sets the date and the owner. */
    int64_t life_s;
    const char *address; /* To be dialled in place of those that the controller knows of. */
};

struct token_reply {
    const char *token;
};

/* The only thing that a connection without a certificate may send. */
struct enrolment {
    struct bytes secret, key;
    const char *node;
    enum role role;
    struct user_ids agent; /* Unless that is root, it can serve no other user. */
};

struct renewal {
    struct bytes present_key, next_key;
};

struct certificate_reply {
    struct bytes certificate, authority; /* In DER. */
};

struct node_removal {
    const char *nodes; /* A host list. */
    bool force;        /* Even while jobs run there. */
};

struct member_query {
    const char *after;
};

struct member_page {
    VECTOR(struct member) members; /* In hostlist_compare's order. */
    bool more;
};

/* What the agent of a joined node says of itself, and so does a controller that is not leading. */
struct agent_status {
    const char *node, *controller;
    enum role role;
    uint32_t pid;
    uint64_t running_jobs;
    const char *trouble; /* Why it is not connected, or NULL. */
    enum error_code trouble_code;
};

struct agent_stop {
    bool evict;    /* Without it, the request is refused while jobs run. */
    bool for_good; /* The node leaves the cluster. */
};

extern const struct record_type user_ids_type, join_token_type, member_type, authority_type,
    token_request_type, token_reply_type, enrolment_type, renewal_type, certificate_reply_type,
    node_removal_type, member_query_type, member_page_type, agent_status_type, agent_stop_type,
    controller_list_type;

const char *role_name(enum role role);
const char *trust_name(enum trust trust);
