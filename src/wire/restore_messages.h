/* restore_messages.h: how a store knows that it is a copy, and how an admin confirms what a copy has brought
 * back. */
#pragma once

#include "base/record.h"

#define STORE_HOME_KEY "present"

/* Where the store was last used. In PostgreSQL, which no copy of a folder takes along, only the first member
 * is set. */
struct store_home {
    bool is_backup;      /* It is a copy, and nothing has yet allowed for what happened after it was made. */
    const char *file_id; /* As file_identity gives it. */
    const char *host, *dir;
    uint64_t epoch;
    bool is_stopped; /* The controller of that epoch ended in good order, and no job was running. */
};

/* With nothing set, it only lists. */
struct confirm_request {
    string_vector names; /* Lists of nodes, and ids of tokens. */
    bool all;
    bool jobs; /* Also releases the jobs that the restore has held. */
};

/* A node's certificate or a token. */
struct credential {
    const char *kind, *name;
    struct maybe uid; /* Unset: it serves everyone. */
    const char *detail;
};

struct confirm_reply {
    uint64_t confirmed, released_jobs;
    VECTOR(struct credential) waiting;
};

extern const struct record_type store_home_type, confirm_request_type, credential_type, confirm_reply_type;
