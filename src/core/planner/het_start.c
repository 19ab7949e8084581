/* het_start.c: decides whether all the parts of a heterogeneous job could start together, now or ever. The
 * parts add up against quotas and licences. */
#include "core/planner/parts.h"

typedef VECTOR(struct proposal) proposal_vector;

const struct demand *het_start_demand(struct planner *planner, const struct queue *part, int64_t now_ms)
{
    const struct demand *first = NULL;
    vector_each (demand, &part->class->demands) {
        if (part->class->demands.count > 1 && try_start_is_open(planner, part, demand, now_ms))
            return demand;
        if (!first && try_start_obstacle(part, demand, now_ms) == REASON_NONE)
            first = demand;
    }
    return first;
}

static struct quota_question question_of(struct planner *planner, const struct queue *part,
                                         const struct demand *demand, struct job_size size, int64_t now_ms)
{
    return (struct quota_question){
        ON_START, planner_user_usage(part), planner_user_usage_in(planner, part, demand->partition), size, 1,
        now_ms
    };
}

void het_start_breaches(struct planner *planner, const struct queue *queue, int64_t now_ms,
                        struct arena *arena, breach_vector *breaches)
{
    quota_question_vector questions = { 0 };
    vector_each (part, &queue->het->parts) {
        const struct demand *demand = het_start_demand(planner, *part, now_ms);
        if (demand)
            arena_push(arena, &questions, question_of(planner, *part, demand, demand_size(demand), now_ms));
    }
    planner->work += questions.count;
    quotas_check_together(&questions, arena, breaches);
}

gres_vector het_start_licenses(const struct queue *queue, struct arena *arena)
{
    gres_vector licenses = { 0 };
    vector_each (part, &queue->het->parts) {
        vector_each (license, &(*part)->class->shape->resources.licenses)
            arena_push(arena, &licenses, *license);
    }
    return licenses;
}

static bool has_obstacle(struct planner *planner, const struct queue *queue, int64_t now_ms)
{
    vector_each (part, &queue->het->parts) {
        if (!het_start_demand(planner, *part, now_ms))
            return true;
    }
    return false;
}

bool het_start_is_open(struct planner *planner, const struct queue *queue, int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    breach_vector breaches = { 0 };
    het_start_breaches(planner, queue, now_ms, &scratch, &breaches);
    return !breaches.count && !has_obstacle(planner, queue, now_ms);
}

bool het_start_place(const struct het_search *search, struct arena *arena, placed_part_vector *parts)
{
    gres_vector licenses = het_start_licenses(search->queue, arena);
    if ((search->basis >= CAPACITY_FREE && !licenses_free_now(search->planner, &licenses)) ||
        !het_placement_find(search, arena, parts))
        return false;
    vector_each (part, parts) {
        if (part->demand.asked->licenses.count &&
            !licenses_suffice(search->planner, search->kind, &licenses, part->window.span))
            return false;
    }
    return true;
}

static bool are_affordable(struct planner *planner, const struct queue *queue,
                           const proposal_vector *proposals, int64_t now_ms)
{
    AUTO_ARENA struct arena scratch = { 0 };
    quota_question_vector questions = { 0 };
    breach_vector breaches = { 0 };
    vector_each (part, proposals)
        arena_push(&scratch, &questions,
                   question_of(planner, queue->het->parts.items[questions.count], part->demand,
                               demand_size_in_detail(&scratch, part->demand, &part->placement), now_ms));
    quotas_check_together(&questions, &scratch, &breaches);
    return !breaches.count;
}

/* Places each part again as an ordinary job, among the nodes that the other parts leave. The part then gets
 * the best nodes, and as many nodes and as much time as it would like. */
static proposal_vector improve(struct planner *planner, const struct queue *queue,
                               const placed_part_vector *parts, const proposal_vector *least, int64_t now_ms,
                               struct arena *arena)
{
    proposal_vector best = { 0 };
    host_set *taken = inventory_new_set(planner->inventory, arena);
    vector_each (part, parts)
        het_placement_mark(&part->placement, taken, true);
    for (size_t i = 0; i < least->count; i++) {
        const struct queue view = het_placement_view(queue, i);
        struct demand demand = *parts->items[i].asked;
        struct proposal better = { 0 };
        het_placement_mark(&least->items[i].placement, taken, false);
        bool is_placed = het_placement_exclude(arena, &demand, taken) &&
                         try_start_in(planner, &view, demand, now_ms, arena, &better) == TRY_PLACED;
        arena_push(arena, &best, is_placed ? better : least->items[i]);
        het_placement_mark(&best.items[i].placement, taken, true);
    }
    return best;
}

enum try_result het_start_try(struct planner *planner, const struct queue *queue, int64_t now_ms,
                              struct arena *arena, struct proposal *proposal)
{
    breach_vector breaches = { 0 };
    placed_part_vector parts;
    het_start_breaches(planner, queue, now_ms, arena, &breaches);
    if (has_obstacle(planner, queue, now_ms) || !try_start_can_avoid(&breaches))
        return TRY_NOT_ALLOWED;
    if (!het_start_place(&(struct het_search){ planner, queue, CAPACITY_UNCLAIMED, now_ms }, arena, &parts))
        return breaches.count ? TRY_NOT_ALLOWED : TRY_NO_CAPACITY;

    proposal_vector least = { 0 };
    vector_each (part, &parts)
        arena_push(arena, &least, (struct proposal){ &part->demand, part->placement });
    proposal_vector chosen = improve(planner, queue, &parts, &least, now_ms, arena);
    if (!are_affordable(planner, queue, &chosen, now_ms))
        chosen = are_affordable(planner, queue, &least, now_ms) ? least : (proposal_vector){ 0 };
    if (!chosen.count)
        return TRY_NOT_ALLOWED;
    for (size_t i = 1; i < chosen.count; i++)
        chosen.items[i - 1].next_part = &chosen.items[i];
    *proposal = chosen.items[0];
    return TRY_PLACED;
}

/* A node whose size is not yet known may turn out to be large enough. */
static bool may_gain_nodes(const struct queue *queue)
{
    vector_each (part, &queue->het->parts) {
        vector_each (partition, &(*part)->class->partition_queues->partitions) {
            vector_each (host, &(*partition)->members) {
                if (!host_is_sized(*host))
                    return true;
            }
        }
    }
    return false;
}

static bool check_nodes(struct planner *planner, const struct queue *queue, int64_t now_ms, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct het_search search = { planner, queue, CAPACITY_CONFIGURED, now_ms, .timeless = true };
    placed_part_vector parts;
    if (het_placement_find(&search, &scratch, &parts) || may_gain_nodes(queue))
        return true;
    size_t unplaced = 0;
    while (parts.items[unplaced].placement.count)
        unplaced++;
    return error_set(err, ERR_NO_FIT,
                     "each part of a heterogeneous job needs nodes of its own, and the parts before part %zu "
                     "leave too few that suit it; use fewer parts or nodes, or name other partitions",
                     unplaced);
}

bool planner_check_together(struct planner *planner, struct queue *queue, int64_t now_ms, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    queue_refresh(planner, queue);
    gres_vector licenses = het_start_licenses(queue, &scratch);
    vector_each (license, &licenses) {
        uint64_t asked = gres_count(&licenses, license->name, NULL);
        uint64_t total = gres_count(&planner->inventory->config->licenses, license->name, NULL);
        if (asked > total)
            return error_set(err, ERR_NO_FIT,
                             "the parts together ask for %" PRIu64
                             " of licence %.60s, and the cluster has %" PRIu64 "; ask for fewer",
                             asked, license->name, total);
    }
    quota_question_vector questions = { 0 };
    breach_vector breaches = { 0 };
    vector_each (part, &queue->het->parts) {
        const struct demand *demand = (*part)->class->demands.items;
        arena_push(&scratch, &questions, question_of(planner, *part, demand, demand_size(demand), now_ms));
        questions.items[questions.count - 1].occasion = ON_SUBMISSION;
    }
    quotas_check_together(&questions, &scratch, &breaches);
    if (breaches.count)
        return error_set(
            err, ERR_QUOTA, "%s: %s; the parts count together, so ask for less or for fewer parts",
            quota_reason_name(breach_reason(breaches.items)), breach_text(&scratch, breaches.items));
    return check_nodes(planner, queue, now_ms, err);
}
