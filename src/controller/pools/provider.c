#include "controller/pools/provider.h"

#include "base/duration.h"
#include "controller/loop/keys.h"
#include "controller/loop/worker.h"
#include "controller/nodes/members.h"
#include "controller/nodes/tls_listener.h"
#include "core/machine_list.h"
#include "model/pool_variables.h"
#include "os/captured.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "tls/certificate.h"
#include "tls/token.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum {
    TAG_BYTES = 5,
    MAX_OUTPUT_BYTES = 4 << 20,
    COMPLAINT_SHOWN_BYTES = 300,
    STATUS_CANNOT_LIST = EX_UNAVAILABLE,
    STATUS_TIMED_OUT = 124,
};

const char *provider_tag(const struct controller *controller, const char *pool, struct arena *arena)
{
    struct bytes code = keys_for_purpose(controller, arena_printf(arena, "pool %s", pool), arena);
    AUTO_BUFFER struct buffer digits = { 0 };
    for (size_t i = 0; i < TAG_BYTES; i++)
        buffer_printf(&digits, "%02x", (unsigned char)code.data[i]);
    return arena_printf(arena, "rota-%s", buffer_text(&digits));
}

struct bytes provider_secret(const struct controller *controller, const struct pool_order *order,
                             struct arena *arena)
{
    struct bytes code =
        keys_for_purpose(controller, arena_printf(arena, "order %" PRIu64, order->number), arena);
    return (struct bytes){ code.data, TOKEN_SECRET_BYTES };
}

static const char *verb_of(enum pool_action_kind kind)
{
    return kind == POOL_ACTION_START ? "start" : kind == POOL_ACTION_STOP ? "stop" : "list";
}

static const char *token_for(const struct controller *controller, const struct pool_order *order,
                             struct arena *arena)
{
    struct token token = { provider_secret(controller, order, arena),
                           tls_digest(arena, members_authority(controller)->certificate),
                           *tls_listener_addresses(controller->tls_listener),
                           key_type_of(members_authority(controller)->private_key) };
    return token_format(arena, &token);
}

static void add_tokens(const struct controller *controller, const struct pool_action *action,
                       struct variables *variables)
{
    struct arena *arena = variables->arena;
    string_vector tokens = { 0 };
    /* The orders of a pilot are numbered in the order of their nodes. */
    for (size_t i = 0; i < action->nodes.count; i++)
        arena_push(arena, &tokens,
                   token_for(controller,
                             &(struct pool_order){ .number = pool_order_machine(action->order) + i }, arena));
    variables_set(variables, "ROTA_TOKEN", text_join(arena, &tokens, " "));
}

static const char *const *environment_for(const struct controller *controller,
                                          const struct pool_action *action, struct provider_call *call)
{
    struct arena *arena = &call->arena;
    struct variables variables = { arena };
    pool_variables_inherit(&variables, environ);
    variables_set(&variables, "ROTA_POOL_PROGRAM",
                  arena_printf(arena, "%s/rota", program_commands_folder(arena)));
    pool_variables_add_pool(&variables, action->pool);
    variables_set(&variables, "ROTA_POOL_TAG", call->tag);
    variables_set(&variables, "ROTA_POOL_DIR", call->dir);
    if (!action->order)
        return variables_finish(&variables);
    variables_set(&variables, "ROTA_MACHINE",
                  arena_printf(arena, "%s-%" PRIu64, call->tag, pool_order_machine(action->order)));
    variables_set(&variables, "ROTA_NODE", text_join(arena, &action->nodes, " "));
    if (action->kind == POOL_ACTION_START && action->node)
        pool_variables_add_size(&variables, action->node);
    if (action->kind == POOL_ACTION_START && controller->tls_listener)
        add_tokens(controller, action, &variables);
    return variables_finish(&variables);
}

struct provider_call *provider_prepare(const struct controller *controller, const struct pool_action *action)
{
    const struct node_pool *pool = action->pool;
    struct provider_call *call = xmalloc(sizeof *call);
    *call = (struct provider_call){ .timeout_s = pool->call_timeout_s, .out = -1, .errors = -1 };
    struct arena *arena = &call->arena;
    call->tag = provider_tag(controller, pool->name, arena);
    call->dir = arena_printf(arena, "%s/pools/%s", controller->dir, pool->name);
    for (size_t i = 0; action->kind == POOL_ACTION_LIST && i < action->nodes.count; i++)
        arena_push(arena, &call->silent_nodes,
                   (struct silent_node){ arena_strdup(arena, action->nodes.items[i]) });
    call->answer = (struct provider_answer){ action->kind, arena_strdup(arena, pool->name),
                                             action->order ? action->order->number : 0 };
    const char *words[] = { program_helper_path(arena, "providers/call"), arena_strdup(arena, pool->provider),
                            verb_of(action->kind), arena_printf(arena, "%" PRId64, call->timeout_s), NULL };
    call->words = arena_copy(arena, words, sizeof words);
    call->environment = environment_for(controller, action, call);
    if (action->kind == POOL_ACTION_START && !controller->tls_listener && !pool->has_fixed_nodes)
        call->answer.failure = "the cluster is not open to other hosts; run `rota up --listen ADDRESS`";
    return call;
}

static void start_program(struct work_item *work)
{
    struct provider_call *call = CONTAINER_OF(work, struct provider_call, work);
    vector_each (node, &call->silent_nodes)
        node->exits = saved_exits_read(
            &call->arena, arena_printf(&call->arena, "%s/%s.%s.exits", call->dir, call->tag, node->name));
    call->out = captured_open();
    call->errors = captured_open();
    struct error err;
    call->pid = spawn(&(struct spawn){ call->words, call->environment,
                                       SPAWN_FDS(SPAWN_DEV_NULL, call->out, call->errors),
                                       .group = SPAWN_NEW_SESSION },
                      &err);
    if (call->pid < 0)
        call->answer.failure =
            arena_printf(&call->arena, "cannot run %s: %s", call->words[0], strerror(errno));
}

static void note_spawned(struct work_item *work)
{
    CONTAINER_OF(work, struct provider_call, work)->spawning = false;
}

void provider_begin(struct provider_call *call, struct worker *worker)
{
    call->work = (struct work_item){ .run = start_program, .finish = note_spawned };
    call->spawning = !call->answer.failure;
    if (call->spawning)
        worker_submit(worker, &call->work);
}

static const char *describe_failure(struct provider_call *call, int status)
{
    struct arena *arena = &call->arena;
    const char *verb = verb_of(call->answer.kind),
               *complaint = captured_read(arena, call->errors, MAX_OUTPUT_BYTES);
    if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_TIMED_OUT)
        return arena_printf(arena, "%s did not end within %s", verb, duration_text(call->timeout_s).text);
    if (!*complaint)
        return arena_printf(arena, "%s failed with %s %d", verb, WIFEXITED(status) ? "status" : "signal",
                            WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    size_t length = strlen(complaint);
    string_vector lines = text_split(arena, complaint + length - MIN(length, COMPLAINT_SHOWN_BYTES), "\r\n");
    AUTO_BUFFER struct buffer safe = { 0 };
    text_append_printable(&safe, text_join(arena, &lines, "; "));
    return arena_printf(arena, "%s failed: %s", verb, buffer_text(&safe));
}

bool provider_poll(struct provider_call *call)
{
    int status = 0;
    if (call->spawning)
        return false;
    if (call->answer.failure)
        return true;
    bool ended = spawn_await(call->pid, 0, &status);
    /* The files are sealed once the provider has ended, since processes that it left running may still write
     * to them. */
    captured_limit(call->out, ended ? 0 : MAX_OUTPUT_BYTES);
    captured_limit(call->errors, ended ? 0 : MAX_OUTPUT_BYTES);
    if (!ended)
        return false;
    bool is_list = call->answer.kind == POOL_ACTION_LIST;
    if (is_list && WIFEXITED(status) && WEXITSTATUS(status) == STATUS_CANNOT_LIST)
        call->answer.cannot_list = true;
    else if (status)
        call->answer.failure = describe_failure(call, status);
    else if (call->answer.kind != POOL_ACTION_STOP)
        machine_list_read(&call->arena, call->tag, captured_read(&call->arena, call->out, MAX_OUTPUT_BYTES),
                          &call->answer);
    return true;
}

void provider_free(struct provider_call *call)
{
    fd_close(&call->out);
    fd_close(&call->errors);
    arena_free(&call->arena);
    free(call);
}
