/* lua_messages.h: what the controller and the program that runs job_submit.lua tell each other. */
#pragma once

#include "wire/codec.h"
#include "wire/requests.h"

/* The program is started as `rota-lua-hook SCRIPT`, with a lua_call on its stdin. What it prints is logged.
 */
#define LUA_HOOK_PROGRAM "rota-lua-hook"

enum {
    LUA_ANSWER_FD = 3,
    LUA_REFUSAL_BYTES = 600,
};

struct lua_call {
    struct submit_request *request;
    partition_vector partitions;               /* The partitions that the submitter's groups may use. */
    const char *default_account, *default_qos; /* Each may be NULL. */
    const char *cluster_name;
    /* If this is set, the call is about an update of `jobs`, and `request` is empty. */
    struct job_changes *changes;
    job_vector jobs;
    uint32_t caller_uid;
    int64_t now_ms;
    struct maybe het_offset; /* This is set if `request` is one part of a heterogeneous job. */
};

/* Exactly one member is set. */
struct lua_answer {
    struct submit_request *request;    /* The request as the script has amended it. */
    const char *refusal;               /* What the script told the user when it refused the job. */
    const char *failure;               /* Why the script did not come to a decision. */
    const struct job_changes *changes; /* The update as the script has amended it. */
};

extern const struct codec lua_call_codec, lua_answer_codec;
