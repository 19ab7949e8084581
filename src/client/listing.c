/* Fetches the pages of a listing of jobs or nodes, and joins them. */
#include "client/listing.h"

#include <unistd.h>

static int compare_attempts(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    if (a->id != b->id)
        return COMPARE(a->id, b->id);
    if (a->attempt != b->attempt)
        return COMPARE(a->attempt, b->attempt);
    return COMPARE(job_state_is_final(a->state), job_state_is_final(b->state));
}

/* Live jobs are listed before the history. A job that ends during the listing may therefore come twice,
 * but is never missed. */
static void sort_and_drop_repeats(job_vector *jobs, bool latest_only)
{
    bool in_order = true;
    for (size_t i = 1; in_order && i < jobs->count; i++)
        in_order = jobs->items[i - 1].id < jobs->items[i].id;
    if (in_order)
        return;
    vector_sort(jobs, compare_attempts);
    size_t kept = 0;
    vector_each (job, jobs) {
        const struct job *last = kept ? &jobs->items[kept - 1] : NULL;
        kept -= last && last->id == job->id && (latest_only || last->attempt == job->attempt);
        jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

static bool restore_specs(struct job_page *page, struct error *err)
{
    const struct job_spec *spec = NULL;
    vector_each (job, &page->jobs) {
        spec = job->spec = job->spec ? job->spec : spec;
        if (!spec)
            return error_set(err, ERR_PROTOCOL, "the controller listed job %" PRIu64 " without its request",
                             job->id);
    }
    return true;
}

/* Each request repeats its job references, so a long list of them is asked for a part at a time. */
enum {
    REFS_PER_REQUEST = 512
};

static bool ask_for_page(struct job_pages *pages, struct error *err)
{
    struct job_query part = pages->query;
    if (part.filter.jobs.count) {
        part.filter.jobs.items += pages->refs_done;
        part.filter.jobs.count = MIN(part.filter.jobs.count - pages->refs_done, REFS_PER_REQUEST);
    }
    return client_send(pages->client, MSG_LIST_JOBS, &part, err);
}

static struct job_page *decode_page(struct bytes encoded, struct arena *arena, struct error *err)
{
    struct message message;
    return message_decode(MSG_JOB_PAGE, encoded, arena, &message, err) ? message.body : NULL;
}

static bool move_on(struct job_pages *pages, const struct job_cursor *next, struct error *err)
{
    pages->query.cursor = next ? *next : (struct job_cursor){ 0 };
    pages->refs_done += next ? 0 : REFS_PER_REQUEST;
    pages->done = !next && pages->refs_done >= pages->query.filter.jobs.count;
    pages->asked = !pages->done && pages->ask_ahead;
    return !pages->asked || ask_for_page(pages, err);
}

struct job_page *job_pages_next(struct job_pages *pages, struct arena *arena, struct error *err)
{
    if (!pages->asked && !ask_for_page(pages, err))
        return NULL;
    AUTO_ARENA struct arena scratch = { 0 };
    const struct bytes *encoded = client_receive_encoded(pages->client, MSG_JOB_PAGE, &scratch, err);
    if (!encoded)
        return NULL;
    /* Decoding the jobs is much of a command's work, so the next page is asked for before that. */
    const struct job_page *without_jobs = decode_page(codec_skip_first_field(*encoded), &scratch, err);
    struct job_page *page =
        without_jobs && move_on(pages, without_jobs->next, err) ? decode_page(*encoded, arena, err) : NULL;
    if (page && restore_specs(page, err))
        return page;
    /* Otherwise the page that was asked for would pass for the reply to the caller's next request. */
    blocking_link_close(client_blocking_link(pages->client));
    return NULL;
}

bool client_list_jobs(struct client *client, const struct job_query *query, struct arena *arena,
                      struct job_listing *listing, struct error *err)
{
    VECTOR(struct job_page) pages = { 0 };
    size_t total = 0;
    struct job_pages source = { client, *query, .ask_ahead = true };
    struct job_page *page;
    do {
        if (!(page = job_pages_next(&source, arena, err)))
            return false;
        arena_push(arena, &pages, *page);
        total += page->jobs.count;
    } while (!source.done);
    job_vector jobs = { .items = arena_alloc(arena, total * sizeof(struct job)), .capacity = total };
    vector_each (each, &pages) {
        vector_each (job, &each->jobs)
            jobs.items[jobs.count++] = *job;
    }
    sort_and_drop_repeats(&jobs, query->reach != REACH_HISTORY);
    *listing = (struct job_listing){ jobs, pages.items[0].cluster_name, page->now_ms };
    return true;
}

static struct cluster_page *list_nodes(struct client *client, struct cluster_query query, struct arena *arena,
                                       struct error *err)
{
    struct cluster_page *whole = client_call(client, MSG_LIST_CLUSTER, &query, MSG_CLUSTER_PAGE, arena, err);
    while (whole && whole->more && whole->nodes.count) {
        query.after_node = whole->nodes.items[whole->nodes.count - 1].name;
        struct cluster_page *page =
            client_call(client, MSG_LIST_CLUSTER, &query, MSG_CLUSTER_PAGE, arena, err);
        if (!page)
            return NULL;
        vector_each (node, &page->nodes)
            arena_push(arena, &whole->nodes, *node);
        whole->more = page->more;
    }
    return whole;
}

static struct cluster_page *without_others_nodes(struct cluster_page *cluster)
{
    if (!cluster)
        return NULL;
    size_t kept = 0;
    vector_each (node, &cluster->nodes) {
        if (node->partitions.count || maybe_or(node->owner, geteuid()) == geteuid())
            cluster->nodes.items[kept++] = *node;
    }
    cluster->nodes.count = kept;
    return cluster;
}

struct cluster_page *client_list_every_node(struct client *client, struct arena *arena, struct error *err)
{
    return list_nodes(client, (struct cluster_query){ 0 }, arena, err);
}

struct cluster_page *client_list_cluster(struct client *client, struct arena *arena, struct error *err)
{
    return without_others_nodes(client_list_every_node(client, arena, err));
}

struct cluster_page *client_list_sampled_cluster(struct client *client, struct arena *arena,
                                                 struct error *err)
{
    return without_others_nodes(
        list_nodes(client, (struct cluster_query){ .with_gpu_samples = true }, arena, err));
}
