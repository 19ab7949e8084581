#include "sim/history.h"

#include "client/client.h"
#include "wire/policy_requests.h"

/* A job arrives in the replay when it became free to start, because holds, dependencies and begin times are
 * not replayed. */
static void add_past_job(struct workload *workload, const struct job *job)
{
    if (!job->end_ms.set)
        return;
    if (!job->allocation) {
        workload->skipped++;
        return;
    }
    struct job_spec spec = *job->spec;
    spec.kind = JOB_BATCH;
    spec.begin_ms = spec.deadline_ms = (struct maybe){ 0 };
    spec.reservation = NULL;
    spec.mail_events = spec.retries = 0;
    int64_t run_ms = MAX(job_elapsed_ms(job, job->end_ms.value), 1);
    vector_push(&workload->jobs,
                (struct workload_job){
                    MIN(maybe_or(job->eligible_ms, job->submit_ms), job->allocation->start_ms), run_ms,
                    arena_copy(&workload->arena, &spec, sizeof spec),
                    .id = arena_printf(&workload->arena, "%" PRIu64, job->id), .uid = spec.uid,
                    .recorded = { maybe_of(job->allocation->start_ms), run_ms, job_cpu_count(job) } });
}

bool history_read(struct workload *workload, const char *dir, struct maybe since_ms, struct maybe until_ms,
                  struct error *err)
{
    struct arena *arena = &workload->arena;
    const struct job_query query = { .reach = REACH_HISTORY, .since_ms = since_ms, .until_ms = until_ms };
    struct job_listing listing;
    AUTO_CLIENT struct client *client = client_open(dir, err);
    const struct status_reply *status =
        client ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err) : NULL;
    const struct account_listing *accounts =
        status ? client_call(client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, arena, err) : NULL;
    const struct cluster_page *cluster = accounts ? client_list_cluster(client, arena, err) : NULL;
    if (!cluster || !client_list_jobs(client, &query, arena, &listing, err))
        return false;
    vector_each (job, &listing.jobs)
        add_past_job(workload, job);
    workload_sort(workload);
    workload->is_history = workload->has_record = true;
    workload->config_path = status->config_path;
    workload->nodes = cluster->nodes;
    workload->associations = accounts->associations;
    workload->qos = accounts->qos;
    return true;
}
