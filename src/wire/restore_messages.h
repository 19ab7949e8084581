/* restore_messages.h: how a controller can tell that its store is a copy, and how an admin confirms the
 * credentials that a copy has brought back. */
#pragma once

#include "base/record.h"

#define STORE_HOME_KEY "present"

/* This records where the store was last used. In PostgreSQL only `is_backup` is set, since copying a folder
 * does not copy that database. */
struct store_home {
    /* The store is a copy, and has not yet been adjusted for what happened after the copy was made. */
    bool is_backup;
    const char *file_id; /* The identity of the store's file, from file_identity. */
    const char *host, *dir;
    uint64_t epoch;
    bool is_stopped; /* The controller of that epoch stopped cleanly, while no job was running. */
};

/* A request with no member set only lists what awaits confirmation. */
struct confirm_request {
    string_vector names; /* Each name is a host list of nodes, or the id of a token. */
    bool all;
    bool jobs; /* Whether also to release the jobs that the restore has held. */
};

/* A credential is a node's certificate or a token. */
struct credential {
    const char *kind, *name;
    struct maybe uid; /* If this is unset, the credential is not limited to one user. */
    const char *detail;
};

struct confirm_reply {
    uint64_t confirmed, released_jobs;
    VECTOR(struct credential) waiting;
};

extern const struct record_type store_home_type, confirm_request_type, credential_type, confirm_reply_type;
