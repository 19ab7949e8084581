#include "node/pmi/mapping.h"
#include "node/pmi/session.h"

struct pmi_server *pmi_server_new(const struct pmi_world *world, const struct pmi_effects *effects)
{
    struct pmi_server *server = xmalloc(sizeof *server);
    *server = (struct pmi_server){ .world = world, .effects = *effects };
    server->ranks = pmi_mapping_ranks_on(&server->arena, &world->node_of_rank, world->node);
    server->mapping = pmi_mapping_vector(&server->arena, &world->node_of_rank);
    server->sessions = arena_alloc(&server->arena, server->ranks.count * sizeof *server->sessions);
    for (size_t i = 0; i < server->ranks.count; i++) {
        /* Even a PMI-2 rank sends its first line in PMI-1. */
        server->sessions[i] = (struct pmi_session){
            .server = server, .local = i, .rank = server->ranks.items[i], .version = PMI_VERSION_1
        };
    }
    return server;
}

static bool run_request(struct pmi_session *session, const struct pmi_request *request, struct error *err)
{
    const char *name = pmi_request_field(request, "cmd");
    if (!name)
        return error_set(err, ERR_PROTOCOL, "a request names no command");
    const struct pmi_command *command = session->version == PMI_VERSION_1 ? pmi1_commands : pmi2_commands;
    while (command->name && !text_equal(command->name, name))
        command++;
    return command->run(session, request, err);
}

bool pmi_server_feed(struct pmi_server *server, size_t local, struct bytes input, struct error *err)
{
    struct pmi_session *session = &server->sessions[local];
    buffer_append(&session->input, input.data, input.size);
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        struct pmi_request request;
        if (!pmi_request_parse(session->version, buffer_bytes(&session->input), &arena, &request, err))
            return false;
        if (!request.size)
            return true;
        buffer_drop_front(&session->input, request.size);
        if (!run_request(session, &request, err))
            return false;
    }
}

void pmi_session_reply(struct pmi_session *session, const struct pmi_field *fields)
{
    const struct pmi_effects *effects = &session->server->effects;
    AUTO_BUFFER struct buffer reply = { 0 };
    pmi_reply_write(session->version, fields, &reply);
    effects->reply(effects->context, session->local, buffer_bytes(&reply));
}

void pmi_session_set_inside(struct pmi_session *session, bool inside)
{
    const struct pmi_effects *effects = &session->server->effects;
    effects->set_inside(effects->context, session->local, inside);
}

void pmi_session_abort(struct pmi_session *session, const char *exit_code, const char *message)
{
    const struct pmi_effects *effects = &session->server->effects;
    int64_t code;
    if (!exit_code || !number_parse_i64(exit_code, &code) || code != (int)code)
        code = 1;
    effects->abort(effects->context, session->local, (int)code, message);
}

bool pmi_session_enter_fence(struct pmi_session *session, const struct pmi_request *request,
                             pmi_fence_answer *answer, struct error *err)
{
    struct pmi_server *server = session->server;
    if (session->fence_answer)
        return error_set(err, ERR_PROTOCOL, "it entered a fence before it had left the last");
    session->fence_answer = answer;
    free(session->fence_thread);
    session->fence_thread = xstrdup(pmi_request_field(request, "thrid"));
    if (++server->fenced == server->ranks.count) {
        server->effects.fence(server->effects.context, buffer_bytes(&server->shared.unshared));
        buffer_free(&server->shared.unshared);
    }
    return true;
}

bool pmi_server_merge(struct pmi_server *server, struct bytes unshared, struct error *err)
{
    return pmi_keys_merge(&server->shared, unshared, err);
}

void pmi_server_release(struct pmi_server *server)
{
    server->fenced = 0;
    for (size_t i = 0; i < server->ranks.count; i++) {
        struct pmi_session *session = &server->sessions[i];
        if (session->fence_answer)
            session->fence_answer(session, session->fence_thread);
        session->fence_answer = NULL;
    }
}

const char *pmi_server_look_up(const struct pmi_server *server, const char *key)
{
    return text_equal(key, "PMI_process_mapping") ? server->mapping : pmi_keys_get(&server->shared, key);
}

struct short_text pmi_number_text(size_t number)
{
    return short_text_printf("%zu", number);
}

void pmi_waiter_free(struct pmi_waiter *waiter)
{
    free(waiter->thread);
    free(waiter->key);
}

void pmi_server_free(struct pmi_server *server)
{
    if (!server)
        return;
    for (size_t i = 0; i < server->ranks.count; i++) {
        struct pmi_session *session = &server->sessions[i];
        buffer_free(&session->input);
        free(session->fence_thread);
        vector_each (waiter, &session->waiters)
            pmi_waiter_free(waiter);
        vector_free(&session->waiters);
    }
    pmi_keys_free(&server->shared);
    pmi_keys_free(&server->node_attributes);
    arena_free(&server->arena);
    free(server);
}
