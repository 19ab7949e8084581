/* This file implements the commands of PMI-1. A reply's fields are separated by spaces, so its messages must
 * contain none. */
#include "node/pmi/session.h"

#include <string.h>

enum {
    NAME_BYTES = 256
};

static bool refuse(struct pmi_session *session, const char *reply, const char *reason)
{
    AUTO_FREE char *message = xstrdup(reason);
    for (char *space = message; (space = strchr(space, ' '));)
        *space = '_';
    PMI_REPLY(session, { "cmd", reply }, { "rc", "-1" }, { "msg", message });
    return true;
}

/* A rank that was given PMI_PORT sends this greeting. The reply tells the rank what the variables that come
 * with PMI_FD would say. */
COMMAND(greet)
{
    PMI_REPLY(session, { "cmd", "initack" });
    PMI_REPLY(session, { "cmd", "set" },
              { "size", pmi_number_text(session->server->world->node_of_rank.count).text });
    PMI_REPLY(session, { "cmd", "set" }, { "rank", pmi_number_text(session->rank).text });
    PMI_REPLY(session, { "cmd", "set" }, { "debug", "0" });
    return true;
}

COMMAND(init)
{
    const char *version = pmi_request_field(request, "pmi_version");
    bool first = text_equal(version, "1"), second = text_equal(version, "2");
    PMI_REPLY(session, { "cmd", "response_to_init" }, { "pmi_version", first ? "1" : "2" },
              { "pmi_subversion", first ? "1" : "0" }, { "rc", first || second ? "0" : "-1" });
    if (second)
        session->version = PMI_VERSION_2;
    if (first || second)
        pmi_session_set_inside(session, true);
    return true;
}

COMMAND(get_maxes)
{
    PMI_REPLY(session, { "cmd", "maxes" }, { "rc", "0" }, { "kvsname_max", pmi_number_text(NAME_BYTES).text },
              { "keylen_max", pmi_number_text(PMI_KEY_BYTES).text },
              { "vallen_max", pmi_number_text(PMI_VALUE_BYTES).text });
    return true;
}

COMMAND(get_appnum)
{
    PMI_REPLY(session, { "cmd", "appnum" }, { "rc", "0" }, { "appnum", "0" });
    return true;
}

COMMAND(get_universe_size)
{
    PMI_REPLY(session, { "cmd", "universe_size" }, { "rc", "0" },
              { "size", pmi_number_text(session->server->world->node_of_rank.count).text });
    return true;
}

COMMAND(get_my_kvsname)
{
    PMI_REPLY(session, { "cmd", "my_kvsname" }, { "rc", "0" }, { "kvsname", session->server->world->name });
    return true;
}

COMMAND(put)
{
    struct error refusal;
    if (!pmi_keys_put(&session->server->shared, pmi_request_field(request, "key"),
                      pmi_request_field(request, "value"), &refusal))
        return refuse(session, "put_result", refusal.text);
    PMI_REPLY(session, { "cmd", "put_result" }, { "rc", "0" });
    return true;
}

COMMAND(get)
{
    const char *value = pmi_server_look_up(session->server, pmi_request_field(request, "key"));
    if (!value)
        return refuse(session, "get_result", "no such key");
    if (strchr(value, '\n'))
        return refuse(session, "get_result", "only PMI-2 can carry this value");
    PMI_REPLY(session, { "cmd", "get_result" }, { "rc", "0" }, { "value", value });
    return true;
}

static void leave_barrier(struct pmi_session *session, UNUSED const char *thread)
{
    PMI_REPLY(session, { "cmd", "barrier_out" }, { "rc", "0" });
}

COMMAND(barrier_in)
{
    return pmi_session_enter_fence(session, request, leave_barrier, err);
}

COMMAND(finalize)
{
    pmi_session_set_inside(session, false);
    PMI_REPLY(session, { "cmd", "finalize_ack" }, { "rc", "0" });
    return true;
}

COMMAND(abort_world)
{
    pmi_session_abort(session, pmi_request_field(request, "exitcode"), pmi_request_field(request, "message"));
    return true;
}

/* A spawn of several programs arrives as one request for each program, and only the last request is
 * answered. */
COMMAND(spawn)
{
    if (!text_equal(pmi_request_field(request, "spawnssofar"), pmi_request_field(request, "totspawns")))
        return true;
    return refuse(session, "spawn_result", "srun cannot spawn ranks, use mpiexec");
}

COMMAND(use_name_service)
{
    const char *name = pmi_request_field(request, "cmd");
    struct short_text reply = short_text_printf("%.*s_result", (int)strcspn(name, "_"), name);
    return refuse(session, reply.text, "srun has no name service, use mpiexec");
}

/* The name of the reply to an unknown command cannot be worked out, so the command cannot be refused within
 * the protocol. */
static bool unknown(UNUSED struct pmi_session *session, const struct pmi_request *request, struct error *err)
{
    return error_set(err, ERR_PROTOCOL, "PMI-1 has no command \"%.40s\"", pmi_request_field(request, "cmd"));
}

const struct pmi_command pmi1_commands[] = {
    { "initack", greet },
    { "init", init },
    { "get_maxes", get_maxes },
    { "get_appnum", get_appnum },
    { "get_universe_size", get_universe_size },
    { "get_my_kvsname", get_my_kvsname },
    { "put", put },
    { "get", get },
    { "barrier_in", barrier_in },
    { "finalize", finalize },
    { "abort", abort_world },
    { "spawn", spawn },
    { "publish_name", use_name_service },
    { "unpublish_name", use_name_service },
    { "lookup_name", use_name_service },
    { NULL, unknown },
};
