/* This file implements the commands of PMI-2. The reply to the command NAME is NAME-response. */
#include "node/pmi/mapping.h"
#include "node/pmi/session.h"

enum {
    MAX_WAITS_PER_RANK = 64
};

#define RESPOND(session, command, thread, ...) \
    PMI_REPLY(session, { "cmd", command "-response" }, { "thrid", thread }, __VA_ARGS__)

static const char *thread_of(const struct pmi_request *request)
{
    return pmi_request_field(request, "thrid");
}

/* A NULL `refusal` means success. */
static bool conclude(struct pmi_session *session, const struct pmi_request *request, const char *refusal)
{
    AUTO_FREE char *name = xasprintf("%.40s-response", pmi_request_field(request, "cmd"));
    PMI_REPLY(session, { "cmd", name }, { "thrid", thread_of(request) }, { "rc", refusal ? "-1" : "0" },
              { "errmsg", refusal });
    return true;
}

static bool give_value(struct pmi_session *session, const char *reply, const char *thread, const char *value)
{
    PMI_REPLY(session, { "cmd", reply }, { "thrid", thread }, { "rc", "0" },
              { "found", value ? "TRUE" : "FALSE" }, { "value", value });
    return true;
}

COMMAND(full_init)
{
    RESPOND(session, "fullinit", thread_of(request), { "rc", "0" }, { "pmi-version", "2" },
            { "pmi-subversion", "0" }, { "rank", pmi_number_text(session->rank).text },
            { "size", pmi_number_text(session->server->world->node_of_rank.count).text }, { "appnum", "0" },
            { "debugged", "FALSE" }, { "pmiverbose", "FALSE" });
    return true;
}

COMMAND(get_job_id)
{
    RESPOND(session, "job-getid", thread_of(request), { "rc", "0" },
            { "jobid", session->server->world->name });
    return true;
}

COMMAND(put)
{
    struct error refusal;
    bool stored = pmi_keys_put(&session->server->shared, pmi_request_field(request, "key"),
                               pmi_request_field(request, "value"), &refusal);
    return conclude(session, request, stored ? NULL : refusal.text);
}

COMMAND(get)
{
    return give_value(session, "kvs-get-response", thread_of(request),
                      pmi_server_look_up(session->server, pmi_request_field(request, "key")));
}

static void leave_fence(struct pmi_session *session, const char *thread)
{
    RESPOND(session, "kvs-fence", thread, { "rc", "0" });
}

COMMAND(fence)
{
    return pmi_session_enter_fence(session, request, leave_fence, err);
}

/* The ring is a fence after which each rank gets the values of its two neighbours. MVAPICH2 uses the ring at
 * start-up. */
static struct short_text ring_key(const char *side, size_t rank)
{
    return short_text_printf("rota ring %s %zu", side, rank);
}

static void leave_ring(struct pmi_session *session, const char *thread)
{
    const struct pmi_keys *keys = &session->server->shared;
    size_t size = session->server->world->node_of_rank.count, rank = session->rank;
    const char *left = pmi_keys_get(keys, ring_key("right", (rank + size - 1) % size).text);
    const char *right = pmi_keys_get(keys, ring_key("left", (rank + 1) % size).text);
    RESPOND(session, "ring", thread, { "rc", left && right ? "0" : "-1" },
            { "ring-count", pmi_number_text(rank).text }, { "ring-left", left }, { "ring-right", right });
}

COMMAND(ring)
{
    struct pmi_keys *keys = &session->server->shared;
    const char *left = pmi_request_field(request, "ring-left"),
               *right = pmi_request_field(request, "ring-right");
    return pmi_keys_put(keys, ring_key("left", session->rank).text, left, err) &&
           pmi_keys_put(keys, ring_key("right", session->rank).text, right, err) &&
           pmi_session_enter_fence(session, request, leave_ring, err);
}

COMMAND(get_job_attribute)
{
    const struct pmi_server *server = session->server;
    const char *key = pmi_request_field(request, "key"), *value = NULL;
    struct short_text size = pmi_number_text(server->world->node_of_rank.count);
    if (text_equal(key, "PMI_process_mapping"))
        value = server->mapping;
    else if (text_equal(key, "universeSize"))
        value = size.text;
    return give_value(session, "info-getjobattr-response", thread_of(request), value);
}

static const char *node_attribute(const struct pmi_server *server, const char *key, struct arena *arena)
{
    if (text_equal(key, "localRanksCount"))
        return arena_printf(arena, "%zu", server->ranks.count);
    if (text_equal(key, "localRanks"))
        return pmi_mapping_list(arena, &server->ranks);
    return pmi_keys_get(&server->node_attributes, key);
}

COMMAND(get_node_attribute)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *key = pmi_request_field(request, "key"),
               *value = node_attribute(session->server, key, &arena);
    if (value || !key || !text_equal_nocase(pmi_request_field(request, "wait"), "TRUE"))
        return give_value(session, "info-getnodeattr-response", thread_of(request), value);
    if (session->waiters.count >= MAX_WAITS_PER_RANK)
        return conclude(session, request, "the rank waits for too many attributes at once");
    vector_push(&session->waiters, { xstrdup(thread_of(request)), xstrdup(key) });
    return true;
}

static void wake_waiters(struct pmi_session *session, const char *key, const char *value)
{
    size_t kept = 0;
    vector_each (waiter, &session->waiters) {
        if (text_equal(waiter->key, key)) {
            give_value(session, "info-getnodeattr-response", waiter->thread, value);
            pmi_waiter_free(waiter);
        } else {
            session->waiters.items[kept++] = *waiter;
        }
    }
    session->waiters.count = kept;
}

COMMAND(put_node_attribute)
{
    struct pmi_server *server = session->server;
    const char *key = pmi_request_field(request, "key"), *value = pmi_request_field(request, "value");
    struct error refusal;
    if (!pmi_keys_put(&server->node_attributes, key, value, &refusal))
        return conclude(session, request, refusal.text);
    conclude(session, request, NULL);
    for (size_t i = 0; i < server->ranks.count; i++)
        wake_waiters(&server->sessions[i], key, value);
    return true;
}

COMMAND(finalize)
{
    pmi_session_set_inside(session, false);
    conclude(session, request, NULL);
    session->version = PMI_VERSION_1; /* The task's next program may start afresh. */
    return true;
}

COMMAND(abort_world)
{
    pmi_session_abort(session, NULL, pmi_request_field(request, "msg"));
    return true;
}

COMMAND(unsupported)
{
    return conclude(session, request, "srun does not offer this, use mpiexec");
}

const struct pmi_command pmi2_commands[] = {
    { "fullinit", full_init },
    { "job-getid", get_job_id },
    { "kvs-put", put },
    { "kvs-get", get },
    { "kvs-fence", fence },
    { "ring", ring },
    { "info-getjobattr", get_job_attribute },
    { "info-getnodeattr", get_node_attribute },
    { "info-putnodeattr", put_node_attribute },
    { "finalize", finalize },
    { "abort", abort_world },
    { NULL, unsupported },
};
