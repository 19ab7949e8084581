#include "controller/requests/commands.h"

#include "controller/loop/commits.h"
#include "controller/loop/history_fetch.h"
#include "controller/loop/reply.h"
#include "controller/nodes/access.h"
#include "controller/requests/sliced_commands.h"
#include "controller/requests/submit_hook.h"
#include "core/node_events.h"
#include "os/clock.h"

enum {
    MAX_REASON_BYTES = 500
};

static void change_jobs(struct peer *peer, const void *command, struct ended_jobs *ended_jobs)
{
    sliced_commands_run(peer, command, ended_jobs);
}

static bool is_requeue(const struct job_command *command)
{
    return command->verb == VERB_REQUEUE || command->verb == VERB_REQUEUE_HOLD;
}

static void name_ids(const void *request, u64_vector *ids)
{
    const struct job_command *command = request;
    if (command->changes && command->changes->dependency)
        history_fetch_name_targets(command->changes->dependency, ids);
    for (size_t i = 0; is_requeue(command) && i < command->filter.jobs.count; i++)
        vector_push(ids, command->filter.jobs.items[i].id);
}

static const struct job_filter *name_families(const void *request)
{
    return &((const struct job_command *)request)->filter;
}

void commands_handle_jobs(struct peer *peer, const struct message *message)
{
    static const struct history_fetch_plan plain = { &job_command_type, name_ids, .take = change_jobs };
    static const struct history_fetch_plan with_families = { &job_command_type, name_ids,
                                                             .name_families = name_families,
                                                             .take = change_jobs };
    submit_hook_command_then(peer, is_requeue(message->body) ? &with_families : &plain, message->body);
}

/* Lets a node drain or resume itself. An operator's decision always stands, or a node that the operator
 * distrusts could bring itself back. */
static bool command_own_node(struct core *core, const struct node_command *command, struct error *err)
{
    const struct node *node = core_node_record(core, command->nodes);
    bool resumes = command->verb == NODE_RESUME || command->verb == NODE_UNDRAIN;
    if (!node || command->comment || command->settings ||
        !(resumes || (command->verb == NODE_DRAIN && *text_or(command->reason, ""))))
        return error_set(
            err, ERR_PERMISSION,
            "a node can only drain itself, with State=DRAIN and a Reason=, or resume; make other "
            "changes as an operator");
    if (node->down || (node->drain && node->reason_is_operators))
        return !resumes ||
               error_set(err, ERR_PERMISSION, "an operator took node %s out of service; ask one to resume it",
                         node->name);
    if (resumes && node->drain && core_config(core)->health_keeps_drain)
        return error_set(err, ERR_PERMISSION,
                         "HealthCheckResumes is NO, so node %s cannot resume itself; ask an operator",
                         node->name);
    const struct node_command resume = { command->nodes, NODE_RESUME };
    if (!core_change_nodes(core, clock_wall_ms(), &(struct caller){ .is_operator = true }, &resume, err))
        return false;
    /* The node is resumed first, so that the new reason replaces any earlier one. No job can start between
     * the two calls. */
    if (!resumes) {
        AUTO_FREE char *reason = xasprintf("%.*s", MAX_REASON_BYTES, command->reason);
        core_node_failed(core, clock_wall_ms(), command->nodes, reason);
    }
    return true;
}

void commands_handle_nodes(struct peer *peer, const struct message *message)
{
    struct core *core = peer->controller->core;
    struct error err;
    bool done = access_is_about_own_node(peer, message)
                    ? command_own_node(core, message->body, &err)
                    : core_change_nodes(core, clock_wall_ms(), &peer->caller, message->body, &err);
    if (done)
        commits_write_despite_error(peer->controller);
    peer_answer(peer, done, &err);
}

void commands_handle_partition(struct peer *peer, const struct message *message)
{
    struct error err;
    bool done =
        core_change_partition(peer->controller->core, clock_wall_ms(), &peer->caller, message->body, &err);
    if (done)
        commits_write_despite_error(peer->controller);
    peer_answer(peer, done, &err);
}
