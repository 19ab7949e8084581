/* session.h: the PMI server's state, which the commands of PMI-1 and of PMI-2 share. */
#pragma once

#include "base/text.h"
#include "node/pmi/keys.h"
#include "node/pmi/request.h"
#include "node/pmi/server.h"

#define UNUSED __attribute__((unused))

struct pmi_session;

/* A request for a node attribute that no rank has put yet. */
struct pmi_waiter {
    char *thread; /* PMI-2's thrid, which the reply must repeat. */
    char *key;
};

typedef void pmi_fence_answer(struct pmi_session *session, const char *thread);

struct pmi_session {
    struct pmi_server *server;
    size_t local;
    uint32_t rank;
    enum pmi_version version;
    struct buffer input;
    pmi_fence_answer *fence_answer; /* NULL while the rank is in no fence. */
    char *fence_thread;
    VECTOR(struct pmi_waiter) waiters;
};

struct pmi_server {
    struct arena arena;
    const struct pmi_world *world;
    struct pmi_effects effects;
    u32_vector ranks;
    struct pmi_session *sessions; /* One session for each of `ranks`. */
    size_t fenced;
    const char *mapping; /* May be NULL. */
    struct pmi_keys shared, node_attributes;
};

struct pmi_command {
    const char *name;
    bool (*run)(struct pmi_session *session, const struct pmi_request *request, struct error *err);
};

/* Starts the definition of a command's `run` function. */
#define COMMAND(name)                                                                       \
    static bool name(struct pmi_session *session, UNUSED const struct pmi_request *request, \
                     UNUSED struct error *err)

/* Each table ends with a row that has no name, and that row handles every other command. */
extern const struct pmi_command pmi1_commands[], pmi2_commands[];

/* Sends a reply, as in PMI_REPLY(session, { "cmd", "appnum" }, { "appnum", "0" }). */
#define PMI_REPLY(session, ...) \
    pmi_session_reply(session, (struct pmi_field[]){ __VA_ARGS__, { NULL, NULL } })
void pmi_session_reply(struct pmi_session *session, const struct pmi_field *fields);
void pmi_session_set_inside(struct pmi_session *session, bool inside);
void pmi_session_abort(struct pmi_session *session, const char *exit_code, const char *message);
bool pmi_session_enter_fence(struct pmi_session *session, const struct pmi_request *request,
                             pmi_fence_answer *answer, struct error *err);
/* Returns the value of a key that some rank has put, or that the launcher provides. Returns NULL for any
 * other key. */
const char *pmi_server_look_up(const struct pmi_server *server, const char *key);
struct short_text pmi_number_text(size_t number);
void pmi_waiter_free(struct pmi_waiter *waiter);
