/* GET /attention lists what needs attention now in the whole cluster: nodes that are out of service, and
 * live jobs that are stuck, starved or wasteful. */
#include "client/counted_use.h"
#include "client/diagnosis.h"
#include "client/listing.h"
#include "core/explain/format.h"
#include "os/clock.h"
#include "web/api/capacity.h"
#include "web/api/handlers.h"
#include "web/api/job_json.h"

enum {
    MAX_NODES = 20,
    /* This many waiting jobs are examined, and as many running jobs. Each job costs a request. */
    MAX_EXAMINED = 25,
    MAX_PAGES = 8,
    STARVED_AFTER_MS = 3600 * 1000,
};

static json_t *add_item(json_t *items, const char *code, const char *text, const char *advice)
{
    json_t *item = json_add_item(items);
    json_set_text(item, "code", code);
    json_set_text(item, "text", text);
    json_set_text(item, "advice", text_or(advice, ""));
    return item;
}

static bool add_nodes(struct api_call *api, json_t *items, uint64_t *left_out, struct error *err)
{
    struct arena *arena = api->arena;
    const struct cluster_page *cluster = client_list_cluster(api->client, arena, err);
    if (!cluster)
        return false;
    vector_each (node, &cluster->nodes) {
        bool is_out = node_condition(node) & NODE_ATTENTION_FLAGS;
        if (!is_out && !gpu_first_out_of_service(&node->gpus))
            continue;
        if (json_array_size(items) == MAX_NODES) {
            ++*left_out;
            continue;
        }
        if (!is_out) {
            json_set_text(add_item(items, "gpu_unavailable", gpu_list_reasons(arena, &node->gpus), NULL),
                          "node", node->name);
            continue;
        }
        const char *text = arena_printf(arena, "It is %s%s%s", node_state_word(node),
                                        node->reason ? ": " : ".", text_or(node->reason, ""));
        const char *advice =
            node->responding
                ? arena_printf(arena, "When it is fit: scontrol update NodeName=%s State=RESUME", node->name)
                : "Check that its agent runs, with `rota status` there.";
        json_set_text(add_item(items, "node_unavailable", text, advice), "node", node->name);
    }
    return true;
}

static bool is_starved(const struct job *job, int64_t now_ms)
{
    bool is_queued = job->reason == REASON_PRIORITY || job->reason == REASON_RESOURCES;
    return job->state == JOB_PENDING && is_queued &&
           job_wait_times(job, now_ms).in_line_ms > STARVED_AFTER_MS;
}

static bool is_suspect(const struct job *job, int64_t now_ms)
{
    return job->state != JOB_PENDING || is_starved(job, now_ms) ||
           (job->reason != REASON_PRIORITY && job->reason != REASON_RESOURCES &&
            job->reason != REASON_DEPENDENCY && job->reason != REASON_ARRAY_THROTTLE &&
            job->reason != REASON_BEGIN_TIME && job->reason != REASON_HELD_USER);
}

/* The jobs that hold or ask for the most resources come first. */
static int compare_sizes(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    int order = COMPARE(job_gpu_count(b), job_gpu_count(a));
    order = order ? order : COMPARE(job_cpu_count(b), job_cpu_count(a));
    return order ? order : COMPARE(a->id, b->id);
}

/* Looks among the oldest few thousand jobs in `state`, and keeps at most one task of each array. */
static bool list_suspects(struct api_call *api, enum job_state state, job_vector *suspects, struct error *err)
{
    struct job_pages pages = { api->client, { .filter.states = JOB_STATE_BIT(state) } };
    struct map seen = { 0 };
    const struct job_page *page = NULL;
    for (size_t i = 0; i < MAX_PAGES && !pages.done && (page = job_pages_next(&pages, api->arena, err));
         i++) {
        vector_each (job, &page->jobs) {
            if (is_suspect(job, page->now_ms) && job_counts_in_full(job) &&
                !map_get_id(&seen, job_family(job))) {
                map_put_id(&seen, job_family(job), job);
                arena_push(api->arena, suspects, *job);
            }
        }
    }
    map_free(&seen, NULL);
    vector_sort(suspects, compare_sizes);
    suspects->count = MIN(suspects->count, MAX_EXAMINED);
    return page;
}

static void name_job(json_t *item, struct api_call *api, const struct job *job)
{
    json_set_text(item, "job",
                  job->tasks ? short_text_printf("%" PRIu64, job->array_id).text
                             : job_label(api->arena, job));
    json_set_text(item, "name", text_or(job->spec->name, ""));
    json_set_text(item, "user", session_user_name(api->session, job->spec->uid));
}

static void add_findings(struct api_call *api, const struct explanation *explanation, json_t *items)
{
    const struct job *job = &explanation->job;
    bool starved = is_starved(job, explanation->now_ms);
    vector_each (finding, &explanation->findings) {
        if (starved) {
            const char *text = arena_printf(
                api->arena, "It has stood in line for %s. %s",
                format_span(job_wait_times(job, explanation->now_ms).in_line_ms).text, finding->text);
            name_job(add_item(items, "starved", text, finding->advice), api, job);
            return;
        }
        if (finding->needs_attention)
            name_job(add_item(items, finding->code, finding->text, finding->advice), api, job);
    }
}

static bool add_jobs(struct api_call *api, enum job_state state, json_t *items, struct error *err)
{
    job_vector suspects = { 0 };
    if (!list_suspects(api, state, &suspects, err))
        return false;
    vector_each (job, &suspects) {
        const struct explanation *explanation =
            client_call(api->client, MSG_EXPLAIN, &(struct explain_request){ { job->id } }, MSG_EXPLANATION,
                        api->arena, err);
        if (!explanation)
            return false;
        add_findings(api, explanation, items);
    }
    return true;
}

static json_t *find_jobs(struct api_call *api, struct error *err)
{
    json_auto_t *items = json_array();
    return add_jobs(api, JOB_RUNNING, items, err) && add_jobs(api, JOB_PENDING, items, err)
               ? json_incref(items)
               : NULL;
}

bool api_find_attention(struct api_call *api, struct error *err)
{
    json_auto_t *reply = json_object();
    json_t *items = json_add_list(reply, "items");
    uint64_t left_out = 0;
    json_t *jobs = api_call_cached(api, &api->session->attention, find_jobs, err);
    if (!jobs || !add_nodes(api, items, &left_out, err))
        return false;
    json_array_extend(items, jobs);
    json_set_count(reply, "more_nodes", left_out);
    return api_call_reply(api, json_incref(reply));
}
