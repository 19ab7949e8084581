#include "controller/requests/audit.h"

#include "base/text.h"
#include "controller/loop/audit_trail.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/nodes/remote_peer.h"
#include "controller/requests/audit_accounts.h"
#include "controller/requests/audit_text.h"
#include "core/node_events.h"
#include "model/node_pool.h"
#include "model/reservation.h"
#include "store/audit.h"
#include "wire/api_tokens.h"
#include "wire/maintenance_requests.h"
#include "wire/trust_messages.h"

#define WORD_FOR(verb, ...) \
    word_for(verb, (const char *const[]){ __VA_ARGS__ }, COUNT_OF(((const char *const[]){ __VA_ARGS__ })))

static const char *word_for(size_t verb, const char *const *words, size_t count)
{
    return verb < count ? words[verb] : "change";
}

static struct audit_record describe_jobs(struct arena *arena, const struct job_command *command)
{
    AUTO_BUFFER struct buffer jobs = { 0 }, details = { 0 };
    vector_each (job, &command->filter.jobs) {
        buffer_separate(&jobs, ",");
        job_ref_format(job, &jobs);
        if (job->step.set)
            buffer_printf(&jobs, ".%" PRId64, job->step.value);
    }
    struct job_command rest = *command;
    rest.filter.jobs.count = 0;
    rest.verb = VERB_CANCEL;
    rest.signal = command->verb == VERB_SIGNAL ? command->signal : 0;
    rest.changes = NULL;
    audit_text_add_fields(&job_command_type, &rest, &details);
    if (command->changes)
        audit_text_add_job_changes(command->changes, &details);
    return (struct audit_record){ .topic = AUDIT_JOB,
                                  .action = WORD_FOR(command->verb, "cancel", "signal", "hold", "hold",
                                                     "release", "requeue", "requeue-hold", "suspend",
                                                     "resume", "modify", "notify", "modify"),
                                  .target = arena_strdup(arena, jobs.data),
                                  .details = arena_strdup(arena, details.data) };
}

static struct audit_record describe_nodes(struct arena *arena, const struct node_command *command)
{
    struct node_command rest = *command;
    rest.nodes = NULL;
    rest.verb = NODE_KEEP_STATE;
    return (struct audit_record){ .topic = AUDIT_NODE,
                                  .action = WORD_FOR(command->verb, "modify", "drain", "down", "resume",
                                                     "undrain", "reboot", "cancel-reboot"),
                                  .target = command->nodes,
                                  .details = audit_text_fields(arena, &node_command_type, &rest) };
}

static struct audit_record describe_reservation(struct arena *arena,
                                                const struct reservation_command *command)
{
    struct reservation rest = command->reservation;
    rest.name = NULL;
    return (struct audit_record){ .topic = AUDIT_RESERVATION,
                                  .action = WORD_FOR(command->verb, "add", "modify", "remove"),
                                  .target = command->reservation.name,
                                  .details = audit_text_fields(arena, &reservation_type, &rest) };
}

static struct audit_record describe_partition(struct arena *arena, const struct partition_command *command)
{
    return (struct audit_record){ .topic = AUDIT_PARTITION,
                                  .action = WORD_FOR(command->verb, "modify", "add", "remove"),
                                  .target = command->name,
                                  .details = command->settings.count
                                                 ? text_join(arena, &command->settings, " ")
                                                 : NULL };
}

static struct audit_record describe_pool(struct arena *arena, const struct pool_change *change)
{
    return (struct audit_record){
        .topic = AUDIT_POOL,
        .action = WORD_FOR(change->verb, "add", "remove", "pause", "resume", "reset"),
        .target = change->name,
        .details = change->settings.count ? text_join(arena, &change->settings, " ") : NULL
    };
}

/* A user may give a token's secret in place of its id, and the store must not hold secrets. */
static struct audit_record describe_revocation(const struct api_token_name *name)
{
    bool is_id = name->text && !text_after(name->text, API_TOKEN_PREFIX);
    return (struct audit_record){
        .topic = AUDIT_TOKEN, .action = "revoke", .target = "api", .details = is_id ? name->text : NULL
    };
}

static struct audit_record describe_import(struct arena *arena, const struct history_import *batch)
{
    return (struct audit_record){ .topic = AUDIT_CLUSTER,
                                  .action = "import",
                                  .details = arena_printf(arena, "jobs=%zu", batch->jobs.count) };
}

/* Describes a request that holds no secret by all of its fields. */
static struct audit_record describe_whole(struct arena *arena, const struct message *message,
                                          enum audit_topic topic, const char *action, const char *target)
{
    const struct record_type *type = message_codec(message->kind)->type;
    return (struct audit_record){ .topic = topic,
                                  .action = action,
                                  .target = target,
                                  .details =
                                      message->body ? audit_text_fields(arena, type, message->body) : NULL };
}

/* The record may point into the message. */
static struct audit_record describe(struct audit_draft *draft, const struct message *message)
{
    struct arena *arena = &draft->arena;
    switch (message->kind) {
    case MSG_JOB_COMMAND:
        return describe_jobs(arena, message->body);
    case MSG_NODE_COMMAND:
        return describe_nodes(arena, message->body);
    case MSG_PARTITION_COMMAND:
        return describe_partition(arena, message->body);
    case MSG_RESERVATION_COMMAND:
        return describe_reservation(arena, message->body);
    case MSG_CHANGE_POOL:
        return describe_pool(arena, message->body);
    case MSG_REVOKE_API_TOKEN:
        return describe_revocation(message->body);
    case MSG_MAKE_API_TOKEN:
        return describe_whole(arena, message, AUDIT_TOKEN, "add", "api");
    case MSG_MAKE_TOKEN:
        return describe_whole(arena, message, AUDIT_TOKEN, "add", "join");
    case MSG_REVOKE_TOKENS:
        return describe_whole(arena, message, AUDIT_TOKEN, "revoke", "join");
    case MSG_REMOVE_NODES:
        return describe_whole(arena, message, AUDIT_NODE, "remove",
                              ((const struct node_removal *)message->body)->nodes);
    case MSG_RECONFIGURE:
        return describe_whole(arena, message, AUDIT_CLUSTER, "reconfigure", NULL);
    case MSG_SHUTDOWN:
        return describe_whole(arena, message, AUDIT_CLUSTER, "shutdown", NULL);
    case MSG_BACK_UP:
        return describe_whole(arena, message, AUDIT_CLUSTER, "backup", NULL);
    case MSG_CONFIRM_RESTORE:
        return describe_whole(arena, message, AUDIT_CLUSTER, "confirm", NULL);
    case MSG_IMPORT_HISTORY:
        draft->when =
            ((const struct history_import *)message->body)->dry_run ? RECORD_IF_FORBIDDEN : RECORD_ALWAYS;
        return describe_import(arena, message->body);
    case MSG_GET_STATS:
        draft->when =
            ((const struct stats_request *)message->body)->reset ? RECORD_ALWAYS : RECORD_IF_FORBIDDEN;
        return (struct audit_record){ .topic = AUDIT_CLUSTER, .action = "reset-stats" };
    case MSG_SUBMIT: /* A submission that succeeds is in the history of jobs. */
        draft->when = ((const struct submit_request *)message->body)->test_only ? RECORD_IF_FORBIDDEN
                                                                                : RECORD_IF_REFUSED;
        return (struct audit_record){ .topic = AUDIT_JOB, .action = "submit" };
    default:
        draft->when = RECORD_IF_FORBIDDEN;
        return (struct audit_record){ .topic = AUDIT_CLUSTER, .action = "access" };
    }
}

void audit_begin_request(struct peer *peer, const struct message *message)
{
    if (message->kind == MSG_HELLO)
        return;
    struct audit_draft *draft = audit_trail_begin_request(peer);
    const char *member = peer->remote ? peer->remote->member : NULL;
    draft->origin = member ? arena_printf(&draft->arena, "%s(%s)", member, peer->address) : peer->address;
    if (message->kind == MSG_ACCOUNT_COMMAND) {
        draft->records = audit_accounts_describe(&draft->arena, peer->controller->core, message->body);
        return;
    }
    struct audit_record record = describe(draft, message);
    arena_push(&draft->arena, &draft->records,
               *(struct audit_record *)record_copy(&draft->arena, &audit_record_type, &record));
}

struct audit_read {
    struct store_read store_read;
    struct audit_query query;
    struct audit_page page;
};

static bool read_page(struct store_read *store_read, struct store *store, struct error *err)
{
    struct audit_read *audit = (struct audit_read *)store_read;
    return store_list_audit(store, &audit->query, &store_read->arena, &audit->page, err);
}

/* A node that a user has joined is hidden from the other users, here as in every listing. */
static bool may_read(const struct peer *peer, const struct audit_record *record)
{
    const struct core *core = peer->controller->core;
    if (record->topic != AUDIT_NODE_STATE || peer->caller.is_operator)
        return true;
    if (core_config(core)->private_events)
        return false;
    if (text_equal(record->action, AUDIT_MAINTENANCE))
        return true;
    const struct node *node = core_node_record(core, record->target);
    return node && maybe_or(node->owner, peer->caller.uid) == peer->caller.uid;
}

static bool send_page(struct store_read *store_read, struct peer *peer)
{
    struct audit_page *page = &((struct audit_read *)store_read)->page;
    size_t kept = 0;
    vector_each (record, &page->records) {
        if (may_read(peer, record))
            page->records.items[kept++] = *record;
    }
    page->records.count = kept;
    peer_reply(peer, MSG_AUDIT_PAGE, page);
    return false;
}

void audit_handle_list(struct peer *peer, const struct message *message)
{
    struct audit_query query = *(const struct audit_query *)message->body;
    if (!peer->caller.is_operator && !query.only_node_states) {
        if (maybe_or(query.uid, peer->caller.uid) != peer->caller.uid) {
            peer_refuse(peer, &(struct error){ ERR_PERMISSION,
                                               "only an operator may read another user's records; ask one" });
            return;
        }
        query.uid = maybe_of(peer->caller.uid);
    }
    struct audit_read *audit = store_read_new(struct audit_read, peer);
    audit->store_read.read = read_page;
    audit->store_read.use = send_page;
    audit->query = query;
}
