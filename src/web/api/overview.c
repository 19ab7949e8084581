/* GET /overview returns the resources that jobs have held over time. The curves are worked out from the
 * jobs themselves, so they need no sampling, and they cover the time before the server started. */
#include "os/clock.h"
#include "web/api/capacity.h"
#include "web/api/handlers.h"
#include "web/api/job_index.h"

#include <math.h>

enum {
    POINTS = 120,
    DEFAULT_PERIOD_S = 3600,
};

/* A curve gives the mean of a figure in each of POINTS equal intervals of a period. */
struct curve {
    double part[POINTS]; /* What the changes within an interval add to that interval's mean. */
    double rise[POINTS]; /* What the same changes add to every later interval. */
};

struct history {
    int64_t since_ms, until_ms;
    struct curve resources[RESOURCE_COUNT], waiting;
};

static void add_change(const struct history *history, struct curve *curve, int64_t at_ms, double change)
{
    double place = (double)(MAX(at_ms, history->since_ms) - history->since_ms) * POINTS /
                   (double)(history->until_ms - history->since_ms);
    if (place >= POINTS)
        return;
    size_t point = (size_t)place;
    curve->part[point] += change * ((double)point + 1 - place);
    curve->rise[point] += change;
}

/* Adds `amount` to the curve between two times. An `end_ms` of 0 means that the end has not come yet. */
static void add_stretch(const struct history *history, struct curve *curve, int64_t start_ms, int64_t end_ms,
                        double amount)
{
    if (!start_ms || (end_ms && end_ms <= MAX(start_ms, history->since_ms)))
        return;
    add_change(history, curve, start_ms, amount);
    if (end_ms)
        add_change(history, curve, end_ms, -amount);
}

static void add_attempt(struct history *history, const struct attempt *attempt)
{
    const struct family *family = attempt->family;
    const struct span *span = &attempt->span;
    double amounts[RESOURCE_COUNT] = { family->cpus, (double)family->memory_bytes, family->gpus };
    add_stretch(history, &history->waiting, span->submit_ms, span->start_ms ? span->start_ms : span->end_ms,
                attempt->count);
    for (enum resource resource = 0; resource < RESOURCE_COUNT && !family->is_uncounted; resource++)
        add_stretch(history, &history->resources[resource], span->start_ms, span->end_ms, amounts[resource]);
}

static void set_series(json_t *object, const struct curve *curve)
{
    json_t *list = json_add_list(object, "series");
    double level = 0;
    for (size_t i = 0; i < POINTS; i++) {
        json_array_append_new(list, json_real(round(100 * fmax(level + curve->part[i], 0)) / 100));
        level += curve->rise[i];
    }
}

static void set_resource(json_t *reply, const node_vector *nodes, enum resource resource,
                         const struct curve *curve)
{
    struct capacity sum = { 0 };
    vector_each (node, nodes) {
        sum.total += node_condition(node) & NODE_POWER_FLAGS ? 0 : node_capacity(node, resource).total;
        sum.allocated += node_capacity(node, resource).allocated;
        sum.free += node_capacity(node, resource).free;
    }
    json_t *object = json_add_object(reply, resource_name(resource));
    json_set_count(object, "total", sum.total);
    json_set_count(object, "allocated", sum.allocated);
    json_set_count(object, "free", sum.free);
    set_series(object, curve);
}

static void set_queue(json_t *reply, const struct job_index *index, const struct curve *curve)
{
    uint64_t waiting = 0, running = 0;
    vector_each (family, &index->families) {
        waiting += (*family)->by_state[JOB_PENDING];
        running += (*family)->by_state[JOB_RUNNING];
    }
    json_t *object = json_add_object(reply, "queue");
    json_set_count(object, "waiting", waiting);
    json_set_count(object, "running", running);
    set_series(object, curve);
}

bool api_show_overview(struct api_call *api, struct error *err)
{
    struct session *session = api->session;
    int64_t period_s = DEFAULT_PERIOD_S;
    if (!api_call_number(api, "period", 60, session->days * INT64_C(86400), &period_s, err) ||
        !job_index_update(&session->index, api->client, session->days, err))
        return false;
    const struct cluster_page *cluster = client_list_cluster(api->client, api->arena, err);
    if (!cluster)
        return false;
    struct history *history = arena_new(api->arena, struct history);
    history->until_ms = clock_wall_ms();
    history->since_ms = history->until_ms - 1000 * period_s;
    vector_each (attempt, &session->index->attempts)
        add_attempt(history, *attempt);
    json_t *reply = json_object();
    json_set_time(reply, "since", maybe_of(history->since_ms));
    json_set_time(reply, "until", maybe_of(history->until_ms));
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        set_resource(reply, &cluster->nodes, resource, &history->resources[resource]);
    set_queue(reply, session->index, &history->waiting);
    return api_call_reply(api, reply);
}
