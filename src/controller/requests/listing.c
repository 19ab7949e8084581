#include "controller/requests/listing.h"

#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "controller/nodes/agents.h"
#include "controller/requests/privacy.h"
#include "core/accounting.h"
#include "core/cluster_views.h"
#include "model/censor.h"
#include "model/limits.h"
#include "os/clock.h"

#include <string.h>

/* The job that takes a page past this size is the page's last. The size is small enough that even the largest
 * job then still fits in the message. */
#define PAGE_BYTES (LIMIT_MESSAGE_BYTES / 8)

enum {
    JOBS_PER_PAGE = 512,
    NODES_PER_PAGE = 512,
};

/* Live jobs that share their whole spec have views whose specs are equal byte for byte, so comparing bytes is
 * enough. */
static bool is_same_spec(const struct job_spec *spec, const struct job_spec *previous)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): a false "differs" only costs bytes. */
    return spec == previous || (previous && memcmp(spec, previous, sizeof *spec) == 0);
}

static void send_jobs(struct peer *peer, job_vector jobs, const struct job_cursor *next, struct arena *arena)
{
    const struct job_spec *previous = NULL;
    vector_each (job, &jobs) {
        const struct job_spec *spec = job->spec;
        if (!caller_may_act_for(&peer->caller, spec->uid))
            censor_job(job, arena);
        if (is_same_spec(spec, previous))
            job->spec = NULL;
        previous = spec;
    }
    const char *cluster_name = core_config(peer->controller->core)->cluster_name;
    peer_reply(peer, MSG_JOB_PAGE, &(struct job_page){ jobs, next, cluster_name, clock_wall_ms() });
}

struct history_page {
    struct store_read store_read;
    struct job_query *query;
    job_vector jobs;
    bool more;
};

static bool read_history(struct store_read *store_read, struct store *store, struct error *err)
{
    struct history_page *page = (struct history_page *)store_read;
    return store_list_history(store, page->query, &store_read->arena, &page->jobs, &page->more, err);
}

static bool send_history(struct store_read *store_read, struct peer *peer)
{
    struct history_page *page = (struct history_page *)store_read;
    privacy_filter_jobs(peer, page->query->reach == REACH_RECENT ? ASPECT_PRESENCE : ASPECT_USE, &page->jobs);
    send_jobs(peer, page->jobs, page->more ? &page->query->cursor : NULL, &store_read->arena);
    return false;
}

static void list_history(struct peer *peer, const struct job_query *query)
{
    struct history_page *page = store_read_new(struct history_page, peer);
    page->store_read.read = read_history;
    page->store_read.use = send_history;
    page->query = record_copy(&page->store_read.arena, &job_query_type, query);
    if (query->reach == REACH_RECENT) {
        int64_t age_ms = 1000 * (int64_t)core_config(peer->controller->core)->min_job_age_s;
        page->query->since_ms = maybe_of(clock_wall_ms() - age_ms);
    }
}

static void drop_submitted_after(job_vector *jobs, int64_t until_ms)
{
    size_t kept = 0;
    vector_each (job, jobs) {
        if (job->submit_ms <= until_ms)
            jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

static size_t count_fitting(job_vector *jobs)
{
    size_t count = 0;
    for (size_t bytes = 0; count < jobs->count && bytes < PAGE_BYTES; count++) {
        struct job *job = &jobs->items[count];
        const struct job_spec *spec = job->spec;
        if (count && is_same_spec(spec, job[-1].spec))
            job->spec = NULL;
        bytes += record_size(&job_type, job);
        job->spec = spec;
    }
    return count;
}

void listing_handle_jobs(struct peer *peer, const struct message *message)
{
    struct job_query *query = message->body;
    core_note_time(peer->controller->core, clock_wall_ms());
    if (query->cursor.in_history) {
        list_history(peer, query);
        return;
    }
    AUTO_ARENA struct arena arena = { 0 };
    /* A listing of named jobs is usually short. Any other gets a whole page at once, and is never moved. */
    size_t room = query->filter.jobs.count ? 0 : JOBS_PER_PAGE;
    AUTO_FREE struct job *page = room ? xmalloc(room * sizeof *page) : NULL;
    job_vector jobs = { page, 0, room };
    bool more = core_list_jobs(peer->controller->core, &query->filter, &query->cursor.major, JOBS_PER_PAGE,
                               &arena, &jobs);
    privacy_filter_jobs(peer, query->reach == REACH_HISTORY ? ASPECT_USE : ASPECT_PRESENCE, &jobs);
    size_t fitting = count_fitting(&jobs);
    if (fitting < jobs.count) {
        jobs.count = fitting;
        query->cursor.major = jobs.items[fitting - 1].id;
        more = true;
    }
    if (query->reach == REACH_HISTORY && query->until_ms.set)
        drop_submitted_after(&jobs, query->until_ms.value);
    if (!more && query->reach != REACH_LIVE)
        query->cursor = (struct job_cursor){ .in_history = true };
    if (query->cursor.in_history && !jobs.count)
        list_history(peer, query);
    else
        send_jobs(peer, jobs, more || query->cursor.in_history ? &query->cursor : NULL, &arena);
}

struct steps_read {
    struct store_read store_read;
    const struct step_query *query;
    struct step_page page;
};

static bool read_steps(struct store_read *store_read, struct store *store, struct error *err)
{
    struct steps_read *steps = (struct steps_read *)store_read;
    return store_list_steps(store, steps->query, &store_read->arena, &steps->page, err);
}

static bool send_steps(struct store_read *store_read, struct peer *peer)
{
    struct step_page *page = &((struct steps_read *)store_read)->page;
    size_t kept = 0;
    vector_each (step, &page->steps) {
        if (!caller_may_act_for(&peer->caller, step->uid))
            censor_step(step);
        if (!privacy_hides(peer, ASPECT_USE, step->uid, NULL))
            page->steps.items[kept++] = *step;
    }
    page->steps.count = kept;
    peer_reply(peer, MSG_STEP_PAGE, page);
    return false;
}

void listing_handle_steps(struct peer *peer, const struct message *message)
{
    struct steps_read *steps = store_read_new(struct steps_read, peer);
    steps->store_read.read = read_steps;
    steps->store_read.use = send_steps;
    steps->query = record_copy(&steps->store_read.arena, &step_query_type, message->body);
}

struct payload_read {
    struct store_read store_read;
    struct job_query *query;
    const struct job_spec *spec; /* NULL until the job is found. */
    struct bytes script, context;
};

static bool read_payloads(struct store_read *store_read, struct store *store, struct error *err)
{
    struct payload_read *payload = (struct payload_read *)store_read;
    job_vector ended = { 0 };
    for (bool more = true; !payload->spec; payload->spec = ended.count ? ended.items[0].spec : NULL) {
        if (!more)
            return error_set(err, ERR_NO_JOB, "there is no job %" PRIu64 "; `sacct` lists them",
                             payload->query->filter.jobs.items[0].id);
        if (!store_list_history(store, payload->query, &store_read->arena, &ended, &more, err))
            return false;
    }
    return store_read_payload(store, payload->spec->script_hash, &store_read->arena, &payload->script, err) &&
           store_read_payload(store, payload->spec->context_hash, &store_read->arena, &payload->context, err);
}

static bool send_payloads(struct store_read *store_read, struct peer *peer)
{
    const struct payload_read *payload = (struct payload_read *)store_read;
    const struct job_context *context =
        codec_decode(&job_context_codec, payload->context, &store_read->arena, NULL);
    struct error err;
    if (!caller_may_act_for(&peer->caller, payload->spec->uid)) {
        error_fill(&err, ERR_PERMISSION,
                   "a job's script and environment are for its owner and the operators; ask them");
        peer_refuse(peer, &err);
    } else {
        struct payload_reply reply = { .script = payload->script };
        if (context)
            reply.context = *context;
        peer_reply(peer, MSG_PAYLOAD, &reply);
    }
    return false;
}

void listing_handle_payload(struct peer *peer, const struct message *message)
{
    struct payload_request *request = message->body;
    struct job_query query = { .filter.jobs = { .items = &request->job, .count = 1 } };
    struct payload_read *payload = store_read_new(struct payload_read, peer);
    struct arena *arena = &payload->store_read.arena;
    job_vector live = { 0 };
    core_list_jobs(peer->controller->core, &query.filter, &(uint64_t){ 0 }, 1, arena, &live);
    payload->store_read.read = read_payloads;
    payload->store_read.use = send_payloads;
    payload->query = record_copy(arena, &job_query_type, &query);
    payload->spec = live.count ? record_copy(arena, &job_spec_type, live.items[0].spec) : NULL;
}

void listing_handle_cluster(struct peer *peer, const struct message *message)
{
    const struct cluster_query *query = message->body;
    struct core *core = peer->controller->core;
    AUTO_ARENA struct arena arena = { 0 };
    struct cluster_page page = { 0 };
    page.more =
        core_list_nodes_for(core, &peer->caller, query->after_node, NODES_PER_PAGE, &arena, &page.nodes);
    /* While the store is failing, the core is not told of agents, so the table of peers says which nodes
     * respond. */
    vector_each (node, &page.nodes) {
        const struct peer *agent = peers_find_agent(peer->controller, node->name);
        node->responding = agent;
        node->load = agent && agent->agent->has_load ? &agent->agent->load : NULL;
        if (node->load)
            node->load = privacy_filter_gpu_samples(peer, node, query->with_gpu_samples, &arena);
        privacy_mask_gpu_jobs(peer, node);
    }
    if (!query->after_node) {
        page.cluster_name = core_config(core)->cluster_name;
        page.partitions = core_list_partitions_for(core, &peer->caller, &arena);
        page.licenses = core_config(core)->licenses;
        page.used_licenses = *core_used_licenses(core);
    }
    peer_reply(peer, MSG_CLUSTER_PAGE, &page);
}
