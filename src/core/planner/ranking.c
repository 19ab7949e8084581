#include "core/planner/ranking.h"

#include "base/heap.h"
#include "core/planner/capacity.h"
#include "core/planner/host_groups.h"

#include <string.h>

enum {
    /* One ranking works out at most this many new costs. Any other busy group comes after those. */
    MAX_JUDGED = 512,
    GROUPS_PER_WORK = 8, /* Looking at this many groups costs as much as examining one node. */
    /* Costs are rounded, so that errors of floating point do not decide between equal groups. */
    COST_STEPS = 1 << 30,
};

/* A group that has hosts which the job may use. */
struct candidate {
    struct host_group *group;
    const struct node_kind *kind;
    size_t left; /* This many of the group's places have not been passed yet. */
    /* A lower tier always wins, whatever the cost. */
    struct tier {
        uint32_t weight;
        bool is_too_small, has_unwanted_gpus;
        uint32_t stranded_gpus;
    } tier;
    int64_t cost;             /* How much less the node's free part is worth once the job has started. */
    uint64_t gpu_thousandths; /* What is free on each of the group's hosts. */
    struct heap_link link;
};

struct ranking {
    struct inventory *inventory;
    struct job_mix *mix;
    struct host_groups groups;
    uint64_t priced_version;

    const host_set *hosts;
    VECTOR(struct need) needs; /* What the job needs on each kind of node. */
    VECTOR(struct candidate) candidates;
    struct candidate *current; /* NULL once every host has been given. */
    bool is_past_best;
    struct heap later; /* The candidates after the current one, once the best has been used up. */

    /* The tasks of an array start one after another, and each changes only the host that it took. So one
     * ranking serves the whole series, and each such host comes back as a candidate of its own. */
    struct series {
        const struct demand *demand;
        uint64_t round, uid;
        struct span span;
    } series;
    struct host *last_given;
    host_vector returned; /* These hosts have changed, and are still in their earlier groups. */
    struct arena returned_candidates;
};

static uint32_t next_place(const struct candidate *candidate)
{
    return candidate->group->places.items[candidate->left - 1];
}

/* Passes the hosts that the job may not use. Returns false if none is left. */
static bool has_host(const struct ranking *ranking, struct candidate *candidate)
{
    while (candidate->left && !(ranking->hosts[next_place(candidate) / 64] >> next_place(candidate) % 64 & 1))
        candidate->left--;
    return candidate->left;
}

static int compare_tiers(const struct tier *a, const struct tier *b)
{
    int comparison = COMPARE(a->weight, b->weight);
    comparison = comparison ? comparison : COMPARE(a->is_too_small, b->is_too_small);
    comparison = comparison ? comparison : COMPARE(a->has_unwanted_gpus, b->has_unwanted_gpus);
    return comparison ? comparison : COMPARE(a->stranded_gpus, b->stranded_gpus);
}

/* Of two groups that cost the same, the one with smaller nodes wins, and then the fuller one. */
static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
    int comparison = compare_tiers(&a->tier, &b->tier);
    comparison = comparison ? comparison : COMPARE(a->cost, b->cost);
    if (comparison)
        return comparison;
    comparison = COMPARE(a->kind->idle.memory_bytes, b->kind->idle.memory_bytes);
    comparison = comparison ? comparison : COMPARE(a->gpu_thousandths, b->gpu_thousandths);
    comparison = comparison ? comparison : COMPARE(a->group->key.room.cpus, b->group->key.room.cpus);
    return comparison ? comparison : COMPARE(next_place(a), next_place(b));
}

static bool comes_before(const struct heap_link *a, const struct heap_link *b)
{
    return compare_candidates(CONTAINER_OF(a, struct candidate, link),
                              CONTAINER_OF(b, struct candidate, link)) < 0;
}

struct ranking *ranking_new(struct inventory *inventory, struct job_mix *mix)
{
    struct ranking *ranking = xmalloc(sizeof *ranking);
    *ranking = (struct ranking){ inventory, mix, .later = { comes_before } };
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    host_groups_free(&ranking->groups);
    vector_free(&ranking->needs);
    vector_free(&ranking->candidates);
    heap_free(&ranking->later);
    vector_free(&ranking->returned);
    arena_free(&ranking->returned_candidates);
    free(ranking);
}

/* Returns false if the job may use none of the group's hosts. */
static bool make_candidate(struct ranking *ranking, const struct demand *demand, struct host_group *group,
                           struct candidate *candidate)
{
    const struct node_kind *kind = ranking->groups.kinds.items[group->key.kind];
    *candidate = (struct candidate){ group, kind, group->places.count, .cost = INT64_MAX };
    if (!has_host(ranking, candidate))
        return false;
    struct need *need = &ranking->needs.items[group->key.kind];
    if (!need->cpus)
        *need = remainder_need(kind, demand);
    struct room after = group->key.room;
    bool fits = remainder_take(&after, need);
    uint64_t stranded =
        amount_less(remainder_stranded_gpus(kind, &after), remainder_stranded_gpus(kind, &group->key.room));
    candidate->tier =
        (struct tier){ group->key.weight, !fits, kind->idle.whole_gpus && !need->gpu_thousandths,
                       fits ? (uint32_t)stranded : 0 };
    candidate->gpu_thousandths = remainder_gpu_thousandths(&group->key.room);
    return true;
}

/* Sets the candidate's cost, if that is cached or the budget allows. An idle group is always judged. */
static void judge(const struct ranking *ranking, struct candidate *candidate, size_t *judged)
{
    struct host_group *group = candidate->group;
    const struct need *need = &ranking->needs.items[group->key.kind];
    bool is_priced = group->priced_version == ranking->priced_version;
    if (!is_priced || memcmp(&group->judged, need, sizeof *need) != 0) {
        struct room after = group->key.room;
        if ((*judged >= MAX_JUDGED && after.cpus < candidate->kind->idle.cpus) ||
            !remainder_take(&after, need))
            return;
        ++*judged;
        group->worth = is_priced ? group->worth : remainder_worth(candidate->kind, &group->key.room);
        group->priced_version = ranking->priced_version;
        group->judged = *need;
        group->cost = (int64_t)((group->worth - remainder_worth(candidate->kind, &after)) * COST_STEPS + 0.5);
    }
    candidate->cost = group->cost;
}

/* Judges the candidates, those of the best tier first. Returns how many costs were worked out. */
static size_t judge_all(struct ranking *ranking)
{
    const struct common_jobs *common = job_mix_common_jobs(ranking->mix);
    if (ranking->priced_version != common->version)
        remainder_price_kinds(&ranking->groups.kinds, common);
    ranking->priced_version = common->version;

    struct tier best = ranking->candidates.items[0].tier;
    size_t judged = 0;
    vector_each (candidate, &ranking->candidates)
        best = compare_tiers(&candidate->tier, &best) < 0 ? candidate->tier : best;
    vector_each (candidate, &ranking->candidates) {
        if (compare_tiers(&candidate->tier, &best) == 0)
            judge(ranking, candidate, &judged);
    }
    vector_each (candidate, &ranking->candidates) {
        if (candidate->cost == INT64_MAX && !candidate->tier.is_too_small)
            judge(ranking, candidate, &judged);
    }
    return judged;
}

static struct candidate *find_best(const struct ranking *ranking)
{
    struct candidate *best = NULL;
    vector_each (candidate, &ranking->candidates)
        best = !best || compare_candidates(candidate, best) < 0 ? candidate : best;
    return best;
}

/* Most jobs take a host of the best group, so the other groups are put in order only when they are needed. */
static void order_later_candidates(struct ranking *ranking)
{
    if (ranking->is_past_best)
        return;
    ranking->is_past_best = true;
    vector_each (candidate, &ranking->candidates) {
        if (candidate != ranking->current)
            heap_place(&ranking->later, &candidate->link);
    }
}

static struct candidate *take_next_best(struct ranking *ranking)
{
    order_later_candidates(ranking);
    struct heap_link *link = heap_first(&ranking->later);
    if (!link)
        return NULL;
    heap_remove(&ranking->later, link);
    return CONTAINER_OF(link, struct candidate, link);
}

static bool continues_series(const struct ranking *ranking, const struct series *series)
{
    const struct inventory *inventory = ranking->inventory;
    if (!ranking->last_given || !series->round || series->demand->choices.count > 1 ||
        memcmp(series, &ranking->series, sizeof *series) != 0 ||
        ranking->groups.generation != inventory->generation ||
        ranking->priced_version != job_mix_common_jobs(ranking->mix)->version)
        return false;
    size_t place = ranking->last_given->place;
    for (size_t i = 0; i < inventory->set_words; i++) {
        if (inventory->changed[i] != (i == place / 64 ? UINT64_C(1) << place % 64 : 0))
            return false;
    }
    return true;
}

/* Ranks the host that the last job took among the candidates that are left. */
static void return_last_given(struct ranking *ranking, const struct demand *demand)
{
    struct arena *arena = &ranking->returned_candidates;
    struct host *host = ranking->last_given;
    host_set_put(ranking->inventory->changed, host, false);
    vector_push(&ranking->returned, host);
    order_later_candidates(ranking);
    if (has_host(ranking, ranking->current))
        heap_place(&ranking->later, &ranking->current->link);

    struct host_group *alone = arena_new(arena, struct host_group);
    struct candidate *candidate = arena_new(arena, struct candidate);
    alone->key = host_groups_key(&ranking->groups, host);
    arena_push(arena, &alone->places, (uint32_t)host->place);
    if (make_candidate(ranking, demand, alone, candidate)) {
        judge(ranking, candidate, &(size_t){ 0 });
        heap_place(&ranking->later, &candidate->link);
    }
    ranking->current = take_next_best(ranking);
}

static void rank_all(struct ranking *ranking, const struct demand *demand, uint64_t *work)
{
    /* After a new layout these hosts may be gone, and every host is regrouped anyway. */
    if (ranking->groups.generation == ranking->inventory->generation) {
        vector_each (host, &ranking->returned)
            host_set_put(ranking->inventory->changed, *host, true);
    }
    host_groups_update(&ranking->groups, ranking->inventory);
    arena_free(&ranking->returned_candidates);
    ranking->is_past_best = false;
    ranking->later.links.count = ranking->candidates.count = ranking->needs.count = ranking->returned.count =
        0;
    while (ranking->needs.count < ranking->groups.kinds.count)
        vector_push(&ranking->needs, (struct need){ 0 });
    struct candidate candidate;
    vector_each (group, &ranking->groups.groups) {
        if (make_candidate(ranking, demand, *group, &candidate))
            vector_push(&ranking->candidates, candidate);
    }
    *work += ranking->groups.groups.count / GROUPS_PER_WORK;
    if (ranking->candidates.count > 1)
        *work += judge_all(ranking);
    ranking->current = find_best(ranking);
}

void ranking_begin(struct ranking *ranking, const struct demand *demand, const host_set *hosts,
                   const struct window *window)
{
    const struct series series = { demand, window->round, window->uid, window->span };
    ranking->hosts = hosts;
    /* A lone candidate is never judged, so it has no cost to compare a returned host with. */
    if (ranking->candidates.count > 1 && continues_series(ranking, &series))
        return_last_given(ranking, demand);
    else
        rank_all(ranking, demand, window->work);
    ranking->series = series;
    ranking->last_given = NULL;
}

struct host *ranking_next(struct ranking *ranking)
{
    while (ranking->current && !has_host(ranking, ranking->current))
        ranking->current = take_next_best(ranking);
    struct candidate *best = ranking->current;
    ranking->last_given =
        best ? ranking->inventory->places.items[best->group->places.items[--best->left]] : NULL;
    return ranking->last_given;
}
