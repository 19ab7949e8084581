/* nodes.c: runs stand-in agents. Each has its own key, certificate and TLS link, through the real agent's
 * uplink. They differ from real agents only in running no processes. */
#include "load.h"

#include "base/map.h"
#include "base/size.h"
#include "base/text.h"
#include "tls/token.h"
#include "uplink/uplink.h"
#include "wire/agent_messages.h"
#include "wire/inquiry_messages.h"
#include "wire/trust_messages.h"

#include <event2/event.h>
#include <stdio.h>
#include <unistd.h>

enum {
    CPUS = 32,
    GPUS = 4,
    ENROLLING_AT_ONCE = 64,
};

struct fleet {
    struct event_base *base;
    struct arena arena;
    struct token token;
    struct tls *joining;
    uint32_t size, made, connected;
    struct error *err;
};

struct stand_in {
    struct fleet *fleet;
    const char *name;
    struct bytes private_key;
    struct tls *tls; /* NULL until the agent has enrolled. */
    struct uplink *uplink;
    bool connected;
    struct map runs; /* Maps a job's id to its struct held_run, until the exit is acknowledged. */
};

struct held_run {
    struct run_exit report;
    bool ended;
};

static void add_stand_in(struct fleet *fleet);

static void on_dialled(void *context, const char *own_host)
{
    const struct stand_in *node = context;
    AUTO_ARENA struct arena arena = { 0 };
    if (!node->tls) {
        struct enrolment enrolment = { node->fleet->token.secret,
                                       key_public_half(&arena, node->private_key),
                                       node->name,
                                       ROLE_COMPUTE,
                                       { geteuid(), getegid() } };
        uplink_send(node->uplink, MSG_ENROL, &enrolment);
        return;
    }
    struct gres gpus = { "gpu", NULL, GPUS };
    struct agent_hello hello = {
        .capabilities = OUR_CAPABILITIES | CAPABILITY_KEPT_SCRIPT,
        .node = node->name,
        .machine = { .hardware = { CPUS, 1, CPUS, 1, 256 * GIB, .gres = { &gpus, 1 } },
                     .host_name = node->name,
                     .version = ROTA_VERSION,
                     .incarnation = "stand-in",
                     .step_address = own_host },
    };
    map_each (entry, &node->runs)
        arena_push(&arena, &hello.runs, ((const struct held_run *)entry->value)->report.run);
    uplink_send(node->uplink, MSG_HELLO, &hello);
}

static void take_certificate(struct stand_in *node, const struct certificate_reply *reply)
{
    node->tls =
        tls_for_node(&(struct tls_credentials){ node->private_key, reply->certificate, reply->authority });
    uplink_use_network(node->uplink, node->tls, &node->fleet->token.addresses);
    uplink_redial(node->uplink);
    add_stand_in(node->fleet);
}

static void set_connected(struct stand_in *node, bool connected)
{
    struct fleet *fleet = node->fleet;
    if (node->connected == connected)
        return;
    node->connected = connected;
    fleet->connected += connected ? 1 : -1;
    if (fleet->connected == fleet->size) {
        puts("connected");
        fflush(stdout);
    }
}

static void end_run(const struct stand_in *node, struct held_run *run, enum stop_cause stop)
{
    if (!run->ended)
        run->report.stop = stop;
    run->ended = true;
    uplink_send(node->uplink, MSG_RUN_EXIT, &run->report);
}

static void take_welcome(struct stand_in *node)
{
    set_connected(node, true);
    map_each (entry, &node->runs) {
        if (((const struct held_run *)entry->value)->ended)
            end_run(node, entry->value, STOP_NONE);
    }
}

static void take_launch(struct stand_in *node, const struct launch *launch)
{
    if (map_get_id(&node->runs, launch->desired.run.job))
        return;
    struct held_run *run = xcalloc(1, sizeof *run);
    run->report = (struct run_exit){ launch->desired.run, launch->desired.epoch };
    run->report.outcome.usage =
        (struct usage){ USAGE_CGROUP_V2, 900, 400, .memory_peak_bytes = MIB, .max_rss_bytes = MIB };
    if (text_after(launch->job.spec->name, "flaky") && (launch->desired.run.job * 2654435761U) >> 16 & 1)
        run->report.outcome.exit_code = 1;
    map_put_id(&node->runs, launch->desired.run.job, run);
    /* Only the script ends by itself. A later node that did so would count as lost. */
    if (launch->alloc == 0 && !text_after(launch->job.spec->name, "stay"))
        end_run(node, run, STOP_NONE);
}

static void answer_inquiry(const struct stand_in *node, uint64_t id)
{
    struct refusal refusal = { ERR_UNSUPPORTED, "a stand-in node has no files and no processes" };
    uplink_send(node->uplink, MSG_INQUIRY_ANSWER, &(struct inquiry_answer){ id, &refusal });
}

static void on_message(void *context, const struct message *message)
{
    struct stand_in *node = context;
    if (message->kind == MSG_CERTIFICATE) {
        take_certificate(node, message->body);
    } else if (message->kind == MSG_WELCOME) {
        take_welcome(node);
    } else if (message->kind == MSG_LAUNCH) {
        take_launch(node, message->body);
    } else if (message->kind == MSG_DESIRED_STATE) {
        const struct desired_state *desired = message->body;
        struct held_run *run = map_get_id(&node->runs, desired->run.job);
        if (run && desired->stop != STOP_NONE)
            end_run(node, run, desired->stop);
    } else if (message->kind == MSG_EXIT_ACK) {
        uint64_t job = ((const struct run_id *)message->body)->job;
        free(map_get_id(&node->runs, job));
        map_put_id(&node->runs, job, NULL);
    } else if (message->kind == MSG_LOG_INQUIRY) {
        answer_inquiry(node, ((const struct log_inquiry *)message->body)->id);
    } else if (message->kind == MSG_USAGE_INQUIRY) {
        answer_inquiry(node, ((const struct usage_inquiry *)message->body)->id);
    } else if (message->kind == MSG_REFUSAL) {
        message_expect(message, MSG_WELCOME, node->fleet->err);
        event_base_loopbreak(node->fleet->base);
    }
}

static void on_failure(void *context, const struct error *why)
{
    (void)why;
    set_connected(context, false);
}

static void add_stand_in(struct fleet *fleet)
{
    static const struct uplink_handlers handlers = { on_dialled, on_message, on_failure, NULL };
    if (fleet->made == fleet->size)
        return;
    struct stand_in *node = arena_new(&fleet->arena, struct stand_in);
    *node = (struct stand_in){ fleet, arena_printf(&fleet->arena, "s%u", ++fleet->made),
                               key_new_private(&fleet->arena, fleet->token.key_type),
                               .uplink = uplink_new(fleet->base, &handlers, node) };
    uplink_use_network(node->uplink, fleet->joining, &fleet->token.addresses);
}

bool load_nodes(const char *token, uint32_t count, struct error *err)
{
    static struct fleet fleet;
    fleet = (struct fleet){ .base = event_base_new(), .size = count, .err = err };
    if (!token_parse(&fleet.arena, token, &fleet.token, err))
        return false;
    fleet.joining = tls_for_joining(fleet.token.authority_digest);
    for (int i = 0; i < ENROLLING_AT_ONCE; i++)
        add_stand_in(&fleet);
    event_base_dispatch(fleet.base);
    return false; /* Only a refusal ends the loop. */
}
