#include "controller/requests/explain/usage.h"

#include "controller/loop/reply.h"
#include "controller/requests/explain/job_details.h"
#include "controller/requests/explain/node_query.h"
#include "model/censor.h"
#include "os/clock.h"

/* The processes of more nodes than this would be of no use to a reader, and might not fit in a reply. */
enum {
    MAX_NODES_IN_DETAIL = 32
};

void job_usage_ask(struct node_query *query, bool with_processes)
{
    const struct job *job = &query->details->job;
    if (!job->allocation || job_state_is_final(job->state))
        return;
    size_t asked = 0;
    vector_each (alloc, &job->allocation->node_allocs) {
        if (alloc->released)
            continue;
        struct usage_inquiry inquiry = { .run = { job->id, job->attempt },
                                         .with_processes = with_processes && asked++ < MAX_NODES_IN_DETAIL };
        node_query_ask(query, alloc->node, MSG_USAGE_INQUIRY, &inquiry, &inquiry.id);
    }
}

/* The usage of nodes adds up in one way, and that of steps in another. So each step's nodes are added up
 * first, and then the steps. */
static struct usage add_up(const struct usage_report *report, struct arena *arena)
{
    struct job job = report->job;
    struct allocation allocation = *job.allocation;
    struct usage nodes = allocation.other_nodes_usage ? *allocation.other_nodes_usage : (struct usage){ 0 };
    struct map steps = { 0 };
    vector_each (live, &report->live) {
        struct maybe step = live->snapshot.step;
        struct usage *sum = step.set ? map_get_id(&steps, (uint64_t)step.value) : &nodes;
        if (!sum)
            map_put_id(&steps, (uint64_t)step.value, sum = arena_new(arena, struct usage));
        usage_add_node(sum, &live->snapshot.usage);
    }
    allocation.other_nodes_usage = &nodes;
    job.allocation = &allocation;
    struct usage total = job_usage(&job);
    map_each (entry, &steps)
        usage_add_step(&total, entry->value);
    map_free(&steps, NULL);
    return total;
}

struct usage_report job_usage_collect(struct node_query *query)
{
    struct arena *arena = &query->arena;
    const struct job_details *details = query->details;
    struct usage_report report = { details->job, clock_wall_ms(), .steps = details->steps };
    series_vector parts = { .items = details->series.items, .count = details->series.count };
    vector_each (each, &query->questions) {
        const struct question *question = *each;
        if (question->kind != MSG_USAGE_INQUIRY)
            continue;
        if (question->answer->refusal)
            arena_push(arena, &report.gaps,
                       arena_printf(arena, "Some figures are missing: %s.", question->answer->refusal->text));
        vector_each (snapshot, &question->answer->snapshots) {
            struct live_run live = { question->node, *snapshot };
            live.snapshot.series = (struct usage_series){ 0 };
            arena_push(arena, &parts, snapshot->series);
            arena_push(arena, &report.live, live);
        }
    }
    if (report.job.allocation)
        report.usage = add_up(&report, arena);
    if (parts.count)
        report.series = usage_series_merge(arena, parts.items, parts.count);
    return report;
}

static void reply(struct node_query *query, struct peer *peer)
{
    struct usage_report report = job_usage_collect(query);
    if (!caller_may_act_for(&peer->caller, report.job.spec->uid)) {
        censor_job(&report.job, &query->arena);
        censor_usage(&report.usage);
        vector_each (live, &report.live)
            censor_usage(&live->snapshot.usage);
        vector_each (step, &report.steps)
            censor_step(step);
    }
    peer_reply(peer, MSG_USAGE_REPORT, &report);
}

static void proceed(struct peer *peer, const void *request, const struct job_details *details)
{
    struct node_query *query = node_query_new(peer, &usage_request_type, request, details);
    /* Only the owner and operators are shown processes, since a command line may hold secrets. */
    job_usage_ask(query, ((const struct usage_request *)request)->with_processes &&
                             caller_may_act_for(&peer->caller, details->job.spec->uid));
    node_query_await(query, reply);
}

void job_usage_handle(struct peer *peer, const struct message *message)
{
    static const struct job_details_plan plan = { &usage_request_type, JOB_DETAILS_STEPS | JOB_DETAILS_SERIES,
                                                  proceed };
    const struct usage_request *request = message->body;
    job_details_gather(peer, &plan, request, request->run);
}
