#include "node/agent/admin_requests.h"

#include "base/text.h"
#include "node/agent/state.h"
#include "wire/requests.h"

#include <inttypes.h>
#include <unistd.h>

static bool check_stop(const struct agent *agent, uint32_t uid, const struct agent_stop *stop,
                       struct error *err)
{
    uint64_t jobs = runs_count_jobs(agent->runs);
    if (uid != 0 && uid != geteuid())
        return error_set(err, ERR_PERMISSION, "only user %u may stop this node's agent", geteuid());
    if (jobs && !stop->evict)
        return error_set(err, ERR_BUSY, "this node still has %" PRIu64 " job%s; drain it and wait, or add %s",
                         jobs, text_plural(jobs), stop->for_good ? "--force" : "--cancel");
    return agent->is_welcomed || !stop->for_good || stop->evict ||
           error_set(err, ERR_BUSY, "the controller cannot be told (%s); try again, or add --force",
                     agent->link_error.text);
}

static bool on_request(void *context, struct link *command, uint32_t uid, const struct message *request)
{
    struct agent *agent = context;
    const struct agent_stop *stop = request->body;
    struct error err;
    if (request->kind == MSG_GET_AGENT_STATUS) {
        link_send(command, MSG_AGENT_STATUS,
                  &(struct agent_status){ agent->spool.node, uplink_address(agent->uplink),
                                          agent->membership.subject.role, (uint32_t)getpid(),
                                          runs_count_jobs(agent->runs),
                                          agent->is_welcomed       ? NULL
                                          : agent->link_error.code ? agent->link_error.text
                                                                   : "it is dialling",
                                          agent->link_error.code });
    } else if (request->kind != MSG_STOP_AGENT) {
        return false;
    } else if (check_stop(agent, uid, stop, &err)) {
        leave_begin(&agent->leave, stop->for_good);
        link_send(command, MSG_DONE, NULL);
    } else {
        link_send(command, MSG_REFUSAL, &(struct refusal){ err.code, err.text });
    }
    return true;
}

static void explain_unreachable(void *context, struct error *why)
{
    const struct agent *agent = context;
    error_fill(why, ERR_NO_CLUSTER, "this node cannot reach a controller (%s); run `rota status` on its host",
               agent->link_error.code ? agent->link_error.text : uplink_address(agent->uplink));
}

const struct command_proxy_handlers admin_requests_handlers = { on_request, explain_unreachable };
