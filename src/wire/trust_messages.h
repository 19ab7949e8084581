/* trust_messages.h: the messages with which a node joins a cluster, and the records that the controller keeps
 * of the nodes that have joined. */
#pragma once

#include "base/error.h"
#include "base/record.h"

enum role {
    ROLE_COMPUTE = 0,
    ROLE_LOGIN = 1, /* A login node passes commands on, and runs no jobs. */
    ROLE_CONTROLLER = 2,
    /* A controller's host has this role when it dials the leader, and is trusted as the leader's own host is.
     */
    ROLE_CONTROLLER_HOST = 3,
};

/* The level of trust says whose commands the controller accepts from a node. Each level includes the levels
 * before it. */
enum trust {
    /* Only a token has this value. It means TRUST_USERS for a compute node, and TRUST_ADMINS for a login
     * node. */
    TRUST_BY_ROLE = 0,
    /* Commands are accepted from users who have a job on the node. Other users may only read. */
    TRUST_JOBS = 1,
    TRUST_USERS = 2, /* Commands are accepted from every user but root, without an operator's powers. */
    TRUST_ADMINS = 3,
};

struct user_ids {
    uint32_t uid, gid;
    u32_vector groups;
};

/* This says what a join token allows. It is stored under the digest of the token's secret. */
struct join_token {
    int64_t expires_ms;
    bool single_use, login_only;
    enum trust trust;
    const char *node;             /* The only name under which a node may join with this token, or NULL. */
    const struct user_ids *owner; /* The only user whom the token's nodes serve, or NULL. */
    /* The token was restored from a backup, and may have been revoked since the backup was made. */
    bool awaits_confirmation;
};

/* A member is a node that has joined. A certificate is valid only while a member has the certificate's
 * key. */
struct member {
    const char *name;
    enum role role;
    enum trust trust;
    const struct user_ids *owner;
    /* The earlier key stays valid, since the node may never have received or saved the later certificate. */
    struct bytes key, earlier_key;
    int64_t renew_ms, expires_ms;
    const char *joined_from;
    bool connected;           /* This is set only in listings. */
    bool awaits_confirmation; /* The member was restored from a backup, and may have been removed since. */
};

struct authority {
    struct bytes private_key, certificate;
};

/* Nodes look for a controller at these addresses. */
struct controller_list {
    string_vector addresses;
};

struct token_request {
    struct join_token terms; /* The controller itself fills in the expiry and the owner. */
    int64_t life_s;
    const char *address; /* Nodes are to dial this address in place of those that the controller knows of. */
};

struct token_reply {
    const char *token;
};

/* An enrolment is the only message that a connection without a certificate may send. */
struct enrolment {
    struct bytes secret, key;
    const char *node;
    enum role role;
    /* The user as whom the agent runs. Unless this is root, the node can serve no other user. */
    struct user_ids agent;
};

struct renewal {
    struct bytes present_key, next_key;
};

struct certificate_reply {
    struct bytes certificate, authority; /* Both are in DER. */
};

struct node_removal {
    const char *nodes; /* This is a host list. */
    bool force;        /* The nodes are removed even while jobs run on them. */
};

struct member_query {
    const char *after;
};

struct member_page {
    VECTOR(struct member) members; /* The members are sorted by hostlist_compare. */
    bool more;
};

/* The agent of a joined node reports this about itself, and so does a controller that is not leading. */
struct agent_status {
    const char *node, *controller;
    enum role role;
    uint32_t pid;
    uint64_t running_jobs;
    const char *problem; /* This says why the daemon is not connected, or is NULL. */
    enum error_code problem_code;
};

struct agent_stop {
    bool evict;    /* Whether to evict running jobs. If not, the request is refused while jobs run. */
    bool for_good; /* The node leaves the cluster. */
};

extern const struct record_type user_ids_type, join_token_type, member_type, authority_type,
    token_request_type, token_reply_type, enrolment_type, renewal_type, certificate_reply_type,
    node_removal_type, member_query_type, member_page_type, agent_status_type, agent_stop_type,
    controller_list_type;

const char *role_name(enum role role);
const char *trust_name(enum trust trust);
