/* request_traits.h: how each kind of request to the controller is treated. requests.def has the rows. */
#pragma once

#include "wire/message.h"

enum request_access {
    ACCESS_USER,   /* The controller must be sure who the caller is. The handler checks any further right. */
    ACCESS_ANYONE, /* The request only reads, so a caller whom the controller does not believe may make it
                      too. */
    ACCESS_AGENT,  /* Only an agent may send the message, after its hello. */
};

/* A request that waits may go unanswered for as long as a job takes, and is safe to repeat until then. */
enum request_wait {
    WAIT_NONE,
    WAIT_FOR_NEWS,    /* The command loses nothing if it is disconnected and asks again. */
    WAIT_HOLDING_RUN, /* The connection keeps an allocation or a step alive, so the command would have to
                         return. */
};

/* What becomes of a request during a stall, when the store neither answers nor fails. */
enum request_in_stall {
    STALL_REFUSED,  /* The request is refused, unless it has a `wait`. */
    STALL_WAITS,    /* The request is about a job that runs, which loses nothing by waiting for the store. */
    STALL_ANSWERED, /* The answer is true whatever becomes of the commit that hangs. */
};

/* Says whether a trait holds for the request that has this body. A NULL test stands for "never". */
typedef bool request_test(const void *body);

struct request_traits {
    enum request_access access;
    enum request_wait wait;
    enum request_in_stall in_stall;
    /* While the store is failing, a command's request is refused, and an agent's message is dropped. */
    bool needs_writable_store;
    /* A second copy of the request would act again, or be refused because the first has acted. See receipt.h.
     */
    bool needs_receipt;
    request_test *is_bulk; /* The request is a page of a long listing, and gives way to other requests. */
    request_test
        *uses_groups; /* The request starts a job or reads a job's files, with the caller's groups. */
};

/* A kind that has no row has the first value of every trait. */
const struct request_traits *request_traits_of(enum message_kind kind);
