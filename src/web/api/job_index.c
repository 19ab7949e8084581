#include "web/api/job_index.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "client/counted_use.h"
#include "client/events.h"
#include "client/listing.h"
#include "os/clock.h"

enum {
    JOBS_PER_QUERY = 500,
    /* A cluster can make events as fast as they are read, so catching up stops after this time, and the
     * caller gets an answer. */
    MAX_CATCH_UP_MS = 3000,
};

#define DAY_MS INT64_C(86400000)

struct state_counts family_state_counts(const struct family *family)
{
    struct state_counts counts = { 0 };
    for (enum job_state state = 0; state < JOB_STATE_COUNT; state++)
        state_counts_add_many(&counts, &(struct job){ .state = state }, family->by_state[state]);
    return counts;
}

int64_t family_elapsed_ms(const struct family *family, int64_t now_ms)
{
    const struct span *span = &family->span;
    return span->start_ms ? (job_state_is_final(family->state) ? span->end_ms : now_ms) - span->start_ms : 0;
}

static const char *intern(struct job_index *index, const char *text)
{
    text = text_or(text, "");
    char *kept = map_get_text(&index->texts, text);
    if (!kept)
        map_put_text(&index->texts, text, kept = arena_strdup(&index->arena, text));
    return kept;
}

static struct family *family_of(struct job_index *index, const struct job *job)
{
    struct family *family = map_get_id(&index->families_by_id, job_family(job));
    if (family)
        return family;
    family = arena_new(&index->arena, struct family);
    *family = (struct family){ job_family(job), job->id, "", "", "", "", .is_array = job->array_id };
    map_put_id(&index->families_by_id, family->id, family);
    vector_push(&index->families, family);
    return family;
}

/* Returns the attempt that this news about `job` should update, after taking the attempt's count off its
 * family's counts. Returns NULL if the news is older than what the index has. */
static struct attempt *begin_update(struct job_index *index, struct family *family, const struct job *job)
{
    struct attempt *latest = map_get_id(&index->latest_by_id, job->id);
    if (latest && (job->attempt < latest->number ||
                   (job->attempt == latest->number && job_state_is_final(latest->state) &&
                    !job_state_is_final(job->state))))
        return NULL;
    if (latest)
        family->by_state[latest->state] -= latest->count;
    if (latest && latest->number == job->attempt)
        return latest;
    if (latest && !latest->span.end_ms)
        latest->span.end_ms = job->submit_ms;
    struct attempt *attempt = arena_new(&index->arena, struct attempt);
    *attempt = (struct attempt){ family, .number = job->attempt };
    map_put_id(&index->latest_by_id, job->id, attempt);
    vector_push(&index->attempts, attempt);
    return attempt;
}

static void update_counts(struct attempt *attempt, const struct job *job)
{
    struct family *family = attempt->family;
    struct state_counts own = { 0 };
    state_counts_add(&own, job);
    attempt->count = (uint32_t)own.total;
    attempt->state = state_counts_state(&own);
    family->by_state[attempt->state] += attempt->count;
    struct state_counts all = family_state_counts(family);
    family->state = state_counts_state(&all);
    if (job->id != family->id)
        family->sample_id = job->id;
    int64_t start_ms = attempt->span.start_ms;
    if (!family->is_array || (start_ms && (!family->span.start_ms || start_ms < family->span.start_ms)))
        family->span.start_ms = start_ms;
    family->span.end_ms = MAX(family->span.end_ms, attempt->span.end_ms);
}

static void place(struct job_index *index, struct attempt *attempt, const struct job *job)
{
    if (attempt->is_placed || !job->allocation)
        return;
    attempt->is_placed = true;
    AUTO_BUFFER struct buffer nodes = { 0 };
    job_format_nodes(job, &nodes);
    struct placement placement = { attempt->family, intern(index, nodes.data) };
    if (job->array_id && map_get(&index->known_placements, &placement, sizeof placement))
        return;
    if (job->array_id)
        map_put(&index->known_placements, &placement, sizeof placement, index);
    vector_push(&index->placements, placement);
    vector_each (alloc, &job->allocation->node_allocs)
        map_put_text(&index->node_names, alloc->node, index);
}

static bool hostlist_has(const char *list, const char *node)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector names = { 0 };
    return hostlist_expand(&arena, list, &names, &(struct error){ 0 }) && strings_contain(&names, node);
}

void job_index_find_on_node(const struct job_index *index, const char *node, struct map *families)
{
    static bool verdicts[] = { false, true };
    if (!map_get_text(&index->node_names, node))
        return;
    struct map judged = { 0 };
    vector_each (placement, &index->placements) {
        bool *has_node = map_get_id(&judged, (uintptr_t)placement->nodes);
        if (!has_node)
            map_put_id(&judged, (uintptr_t)placement->nodes,
                       has_node = &verdicts[hostlist_has(placement->nodes, node)]);
        if (*has_node)
            map_put_id(families, placement->family->id, has_node);
    }
    map_free(&judged, NULL);
}

static void take_job(struct job_index *index, const struct job *job)
{
    struct family *family = family_of(index, job);
    struct span span = { job->submit_ms, job->allocation ? job->allocation->start_ms : 0,
                         job_state_is_final(job->state) ? maybe_or(job->end_ms, job->submit_ms) : 0 };
    struct attempt *attempt = begin_update(index, family, job);
    if (!attempt)
        return;
    attempt->span = span;
    update_counts(attempt, job);
    place(index, attempt, job);
    family->is_listed = true;
    family->het_offset = job->het_offset;
    family->name = intern(index, job->spec->name);
    family->account = intern(index, job->spec->account);
    family->comment = intern(index, job->spec->comment);
    family->partition = intern(index, job_partition(job));
    family->uid = job->spec->uid;
    family->is_uncounted |= !job_counts_in_full(job);
    family->cpus = job_cpu_count(job);
    family->gpus = job_gpu_count(job);
    family->memory_bytes = job_memory_bytes(job);
    if (!family->span.submit_ms || job->submit_ms < family->span.submit_ms)
        family->span.submit_ms = job->submit_ms;
}

/* An event carries everything that differs between the tasks of an array, except their nodes. Returns the
 * job's family, whose other details the caller must fetch. */
static struct family *take_event(struct job_index *index, const struct cluster_event *event)
{
    struct job job = { event->id,    event->attempt,        event->array_id,          event->task,
                       event->tasks, .state = event->state, .submit_ms = event->at_ms };
    struct family *family = family_of(index, &job);
    struct attempt *attempt = begin_update(index, family, &job);
    if (!attempt)
        return family;
    struct span *span = &attempt->span;
    if (!span->submit_ms)
        span->submit_ms = job.attempt == 1 && family->span.submit_ms ? family->span.submit_ms : event->at_ms;
    if (!span->start_ms && job.state == JOB_RUNNING)
        span->start_ms = event->at_ms;
    if (!span->end_ms && job_state_is_final(job.state))
        span->end_ms = event->at_ms;
    update_counts(attempt, &job);
    return family;
}

/* Live jobs are listed first, so an attempt that is older than the job's latest is only added to the
 * history. */
static void take_listed(struct job_index *index, const struct job *job, bool keep_earlier)
{
    const struct attempt *latest = map_get_id(&index->latest_by_id, job->id);
    if (!latest || job->attempt >= latest->number) {
        take_job(index, job);
    } else if (keep_earlier && job->allocation) {
        struct attempt *earlier = arena_new(&index->arena, struct attempt);
        *earlier = (struct attempt){ latest->family,
                                     { job->submit_ms, job->allocation->start_ms,
                                       maybe_or(job->end_ms, job->submit_ms) },
                                     job->attempt,
                                     1,
                                     job->state };
        vector_push(&index->attempts, earlier);
    }
}

static bool take_listing(struct job_index *index, struct client *client, struct job_query query,
                         struct error *err)
{
    for (struct job_pages pages = { client, query }; !pages.done;) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct job_page *page = job_pages_next(&pages, &arena, err);
        if (!page)
            return false;
        vector_each (job, &page->jobs)
            take_listed(index, job, !query.filter.jobs.count);
    }
    return true;
}

/* One task has its array's own id, and so has to be named by its index. */
static struct job_ref ref_of_task(const struct cluster_event *event, struct arena *arena)
{
    return (struct job_ref){ event->id, event->id == event->array_id
                                            ? arena_printf(arena, "%" PRId64, event->task.value)
                                            : NULL };
}

static bool take_events(struct job_index *index, struct client *client, const struct event_page *page,
                        struct arena *arena, struct error *err)
{
    struct map changed = { 0 }, started = { 0 };
    VECTOR(struct job_ref) refs = { 0 };
    vector_each (event, &page->list.events) {
        if (event->node)
            continue;
        struct family *family = take_event(index, event);
        const struct attempt *attempt = map_get_id(&index->latest_by_id, event->id);
        map_put_id(&changed, family->id, family);
        if (event->task.set && event->state != JOB_PENDING && !attempt->is_placed &&
            !map_get_id(&started, event->id)) {
            map_put_id(&started, event->id, family);
            arena_push(arena, &refs, ref_of_task(event, arena));
        }
    }
    map_each (entry, &changed)
        arena_push(arena, &refs, (struct job_ref){ ((struct family *)entry->value)->sample_id });
    map_free(&changed, NULL);
    map_free(&started, NULL);
    bool listed = true;
    for (size_t i = 0; listed && i < refs.count; i += JOBS_PER_QUERY) {
        struct job_query query = { .filter.jobs = { .items = refs.items + i,
                                                    .count = MIN(refs.count - i, JOBS_PER_QUERY) },
                                   .reach = REACH_HISTORY };
        listed = take_listing(index, client, query, err);
    }
    if (listed)
        index->cursor = page->cursor;
    return listed;
}

/* The cursor is taken before the listing, so any change during the listing comes again as an event. */
static struct job_index *load(struct client *client, uint32_t days, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct event_page *page = client_list_events(client, (struct maybe){ 0 }, 0, &arena, err);
    if (!page)
        return NULL;
    struct job_index *index = xcalloc(1, sizeof *index);
    index->cursor = page->cursor;
    struct job_query query = { .reach = REACH_HISTORY,
                               .since_ms = maybe_of(clock_wall_ms() - days * DAY_MS) };
    if (take_listing(index, client, query, err))
        return index;
    job_index_free(index);
    return NULL;
}

bool job_index_update(struct job_index **index, struct client *client, uint32_t days, struct error *err)
{
    for (int64_t deadline_ms = clock_steady_ms() + MAX_CATCH_UP_MS;;) {
        AUTO_ARENA struct arena arena = { 0 };
        if (!*index)
            return (*index = load(client, days, err));
        const struct event_page *page =
            client_list_events(client, maybe_of((int64_t)(*index)->cursor), 0, &arena, err);
        if (page && page->missed) {
            job_index_free(*index);
            *index = NULL;
        } else if (!page || !take_events(*index, client, page, &arena, err)) {
            return false;
        } else if (!page->list.events.count || clock_steady_ms() > deadline_ms) {
            return true;
        }
    }
}

void job_index_free(struct job_index *index)
{
    if (!index)
        return;
    vector_free(&index->families);
    vector_free(&index->attempts);
    map_free(&index->families_by_id, NULL);
    map_free(&index->latest_by_id, NULL);
    vector_free(&index->placements);
    map_free(&index->known_placements, NULL);
    map_free(&index->node_names, NULL);
    map_free(&index->texts, NULL);
    arena_free(&index->arena);
    free(index);
}
