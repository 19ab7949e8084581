#include "controller/requests/explain/logs.h"

#include "controller/loop/reply.h"
#include "controller/nodes/group_check.h"
#include "controller/requests/explain/job_details.h"
#include "controller/requests/explain/node_query.h"
#include "core/lifecycle/job_trust.h"
#include "os/user_groups.h"

void logs_ask(struct node_query *query, const struct job *job, const struct failed_task *task,
              const struct log_request *request)
{
    /* The node is sent only the parts of the job that the file's name depends on. */
    struct node_alloc alloc = { task ? task->node : job->allocation->node_allocs.items[0].node };
    struct allocation allocation = { .node_allocs = { .items = &alloc, .count = 1 } };
    struct job_spec spec = *job->spec;
    spec.submit_line = NULL;
    spec.arguments = spec.warnings = (string_vector){ 0 };
    struct log_inquiry inquiry = { .job = *job,
                                   .groups = query->details->groups,
                                   .request = *request,
                                   .path = task ? task->error_path : NULL };
    u32_vector listed = group_check_owner_groups(query->controller, job, &query->arena);
    groups_narrow(&query->arena, &listed, &spec.unlisted_groups, &spec.gid, &inquiry.groups);
    inquiry.job.allocation = &allocation;
    inquiry.job.spec = &spec;
    node_query_ask(query, arena_strdup(&query->arena, alloc.node), MSG_LOG_INQUIRY, &inquiry, &inquiry.id);
}

static void reply(struct node_query *query, struct peer *peer)
{
    const struct job *job = &query->details->job;
    const struct inquiry_answer *answer = query->questions.count ? query->questions.items[0]->answer : NULL;
    if (answer && answer->refusal) {
        peer_reply(peer, MSG_REFUSAL, answer->refusal);
        return;
    }
    struct log_piece piece = answer && answer->log ? *answer->log : (struct log_piece){ 0 };
    piece.attempt = job->attempt;
    piece.state = job->state;
    peer_reply(peer, MSG_LOG_PIECE, &piece);
}

static bool check_readable(const struct peer *peer, const struct job *job, struct error *err)
{
    if (!caller_may_act_for(&peer->caller, job->spec->uid))
        return error_set(err, ERR_PERMISSION, "a job's output is for its owner and the operators; ask them");
    if (job->het_offset)
        return error_set(err, ERR_UNSUPPORTED,
                         "only the first part of a heterogeneous job has output; name job %" PRIu64,
                         job_het_id(job));
    return job->spec->kind == JOB_BATCH ||
           error_set(err, ERR_UNSUPPORTED,
                     "it has no script, so its output went to the srun or salloc that made it");
}

static void proceed(struct peer *peer, const void *request, const struct job_details *details)
{
    /* For a job that waits to run again, the output is that of the last attempt that ran. */
    const struct job *job = &details->job;
    vector_each (earlier, &details->earlier)
        job = !details->job.allocation && earlier->allocation ? earlier : job;
    struct error err;
    if (!check_readable(peer, &details->job, &err) ||
        !job_trust_check_run(peer->controller->core, &peer->caller, job, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    struct node_query *query = node_query_new(peer, &log_request_type, request, details);
    if (job->allocation)
        logs_ask(query, job, NULL, request);
    node_query_await(query, reply);
}

void logs_handle(struct peer *peer, const struct message *message)
{
    static const struct job_details_plan plan = { &log_request_type, JOB_DETAILS_GROUPS | JOB_DETAILS_EARLIER,
                                                  proceed };
    const struct log_request *request = message->body;
    struct error err;
    if (request->searches.count > LOG_MAX_SEARCHES) {
        error_fill(&err, ERR_INVALID, "a request may search at most %u files; send several",
                   LOG_MAX_SEARCHES);
        peer_refuse(peer, &err);
        return;
    }
    job_details_gather(peer, &plan, request, request->run);
}
