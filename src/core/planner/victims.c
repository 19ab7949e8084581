/* victims.c: chooses the running jobs to preempt. The search removes jobs from their nodes to see what would
 * then fit, and puts every job back before it returns. */
#include "core/planner/parts.h"

enum {
    MAX_JOBS = 64, /* One search makes room for at most this many of a queue's jobs. */
    MAX_SINGLE_VICTIMS = 16,
};

/* Each step up in tier or QOS priority adds this many CPU-seconds to a victim's loss, so jobs of a lower
 * class are preempted first. */
#define CLASS_LOSS 1e10

struct candidate {
    struct victim victim;
    double loss;
    bool leaving;
};

typedef VECTOR(struct candidate) candidate_vector;

struct victim_search {
    struct planner *planner;
    struct queue *queue;
    const struct demand *demand;
    struct arena *arena;
    struct window window;
    struct placement placement; /* The placement of the last trial in which the job fitted. */
};

bool victims_possible(const struct planner *planner)
{
    return planner->inventory->config->policy.preempt_basis != PREEMPT_NEVER;
}

static bool may_preempt(const struct victim_search *search, const struct running_job *running,
                        const struct live_partition *partition)
{
    const struct live_qos *own = search->queue->user_queues->user_usage->live_qos;
    if (search->planner->inventory->config->policy.preempt_basis == PREEMPT_BY_QOS)
        return text_list_has(own->record->preempts, running->user_usage->live_qos->record->name);
    return partition->settings.tier < search->demand->partition->settings.tier;
}

static struct victim victim_of(const struct policy_config *policy, struct running_job *running,
                               const struct live_partition *partition)
{
    const struct qos *qos = running->user_usage->live_qos->record;
    bool by_qos = policy->preempt_basis == PREEMPT_BY_QOS;
    enum preempt_mode mode = by_qos ? qos->preempt_mode : PREEMPT_INHERIT;
    mode = mode ? mode : partition->settings.preempt_mode;
    mode = mode ? mode : policy->preempt_mode;
    return (struct victim){ running, mode,
                            by_qos && qos->grace_s ? qos->grace_s : partition->settings.grace_s };
}

/* A victim loses the work that it has done so far. A victim that is only suspended loses none of its work. */
static double work_lost(const struct victim_search *search, const struct victim *victim)
{
    const struct running_job *running = victim->running;
    double done_ms =
        victim->mode == PREEMPT_SUSPEND ? 0 : (double)job_elapsed_ms(running->job, search->planner->now_ms);
    return (done_ms / 1000 + 1) * (double)running->size.weight;
}

static double loss_of(const struct victim_search *search, const struct victim *victim,
                      const struct live_partition *partition)
{
    const struct running_job *running = victim->running;
    bool by_qos = search->planner->inventory->config->policy.preempt_basis == PREEMPT_BY_QOS;
    double class = by_qos ? running->user_usage->live_qos->record->priority : partition->settings.tier;
    return class * CLASS_LOSS + work_lost(search, victim);
}

static bool assess_alone(struct victim_search *search, struct running_job *running,
                         struct candidate *candidate)
{
    struct planner *planner = search->planner;
    const struct policy_config *policy = &planner->inventory->config->policy;
    const struct job *job = running->job;
    const struct live_partition *partition =
        inventory_find_partition(planner->inventory, job->allocation->partition);
    planner->work++;
    if (!partition || !may_preempt(search, running, partition))
        return false;
    *candidate = (struct candidate){ victim_of(policy, running, partition) };
    candidate->leaving = job->allocation->preemption.by || job->state == JOB_COMPLETING;
    if (candidate->leaving) {
        candidate->victim.mode =
            job->state == JOB_COMPLETING ? PREEMPT_CANCEL : job->allocation->preemption.mode;
        return true;
    }
    int64_t open_ms = job->allocation->start_ms + 1000 * policy->preempt_exempt_s;
    if (candidate->victim.mode <= PREEMPT_OFF ||
        (job->state != JOB_RUNNING && candidate->victim.mode == PREEMPT_SUSPEND))
        return false;
    if (policy->preempt_exempt_s && open_ms > planner->now_ms) {
        planner->retry_ms = maybe_min(planner->retry_ms, maybe_of(open_ms));
        return false;
    }
    candidate->loss = loss_of(search, &candidate->victim, partition);
    return true;
}

/* Preempting one part of a heterogeneous job ends them all, so each must be open to that, and the work of
 * all is lost. Suspended parts would resume one by one, so a heterogeneous job is never suspended. */
static bool assess(struct victim_search *search, struct running_job *running, struct candidate *candidate)
{
    const struct job *job = running->job;
    if (running->is_removed || !assess_alone(search, running, candidate))
        return false;
    for (uint32_t i = 0; !candidate->leaving && i < job->het_size; i++) {
        struct running_job *part = map_get_id(&search->planner->running_parts, job_het_id(job) + i);
        struct candidate other;
        if (!part)
            continue;
        if (!assess_alone(search, part, &other) || other.victim.mode == PREEMPT_SUSPEND)
            return false;
        candidate->loss += part == running ? 0 : work_lost(search, &other.victim);
    }
    return true;
}

static void set_removed(struct victim_search *search, const struct candidate *candidate, bool is_removed)
{
    struct planner *planner = search->planner;
    struct running_job *running = candidate->victim.running;
    const struct allocation *allocation = running->job->allocation;
    bool stays = candidate->victim.mode == PREEMPT_SUSPEND, suspended = allocation->suspended_since_ms.set;
    if (running->is_removed == is_removed)
        return;
    running->is_removed = is_removed;
    planner->work += 4 * allocation->node_allocs.count;
    for (size_t i = 0; i < allocation->node_allocs.count; i++) {
        struct node_use *use = &running->node_uses[i];
        if (stays) {
            node_use_lend_cpus(use, is_removed || suspended);
            node_use_set_end(use, running->until_ms, !is_removed && suspended);
        } else if (is_removed) {
            node_use_release(use);
        } else if (!allocation->node_allocs.items[i].released) {
            host_take(inventory_find_host(planner->inventory, use->alloc->node), use);
        }
    }
    if (stays)
        return;
    const gres_vector *licenses = &running->queue->class->shape->resources.licenses;
    inventory_count_licenses(planner->inventory, licenses, !is_removed);
    licenses_change(planner, TIMELINE_PLAN, licenses, (struct span){ 0, running->until_ms }, !is_removed);
}

/* Removes the first `count` candidates from their nodes, and puts the others back. */
static void remove_first(struct victim_search *search, const candidate_vector *candidates, size_t count)
{
    for (size_t i = 0; i < candidates->count; i++)
        set_removed(search, &candidates->items[i], i < count);
}

static bool fits(struct victim_search *search)
{
    const gres_vector *licenses = &search->demand->asked->licenses;
    struct placement placement;
    if (!licenses_free_now(search->planner, licenses) ||
        !licenses_suffice(search->planner, TIMELINE_PLAN, licenses, search->window.span) ||
        !placement_find(search->arena, search->demand, CAPACITY_UNCLAIMED, &search->window, &placement))
        return false;
    search->placement = placement;
    return true;
}

struct selection {
    bool found;
    candidate_vector chosen;
    double loss;
    struct placement placement;
};

/* Returns whether removing the job frees anything that the placement uses. */
static bool is_in_the_way(const struct victim_search *search, const struct running_job *running)
{
    bool in_the_way = search->demand->asked->licenses.count;
    vector_each (alloc, &running->job->allocation->node_allocs) {
        vector_each (placed, &search->placement)
            in_the_way |= text_equal(alloc->node, host_name(placed->host));
    }
    return in_the_way;
}

/* Removes the cheapest candidates until the job fits. Then puts back, costliest first, each candidate that
 * the job can do without. */
static struct selection cheapest_first(struct victim_search *search, const candidate_vector *candidates)
{
    struct selection selection = { 0 };
    size_t low = 0, high = candidates->count;
    remove_first(search, candidates, high);
    selection.found = fits(search);
    while (selection.found && low < high) {
        size_t middle = low + (high - low) / 2;
        remove_first(search, candidates, middle);
        if (fits(search))
            high = middle;
        else
            low = middle + 1;
    }
    remove_first(search, candidates, selection.found ? high : 0);
    for (size_t i = selection.found ? high : 0; i-- > 0;) {
        const struct candidate *candidate = &candidates->items[i];
        set_removed(search, candidate, false);
        if (!is_in_the_way(search, candidate->victim.running) || fits(search))
            continue;
        set_removed(search, candidate, true);
        arena_push(search->arena, &selection.chosen, *candidate);
        selection.loss += candidate->loss;
    }
    remove_first(search, candidates, 0);
    selection.placement = search->placement;
    return selection;
}

static int compare_losses(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    int comparison = COMPARE(left->loss, right->loss);
    return comparison ? comparison : COMPARE(right->victim.running->job->id, left->victim.running->job->id);
}

/* Replaces `best` if these candidates give a cheaper selection. Single victims are tried too, because one
 * large job may lose less than many small jobs together. */
static void improve(struct victim_search *search, candidate_vector *candidates, struct selection *best)
{
    vector_sort(candidates, compare_losses);
    if (!candidates->count || (best->found && candidates->items[0].loss >= best->loss))
        return;
    struct selection selection = cheapest_first(search, candidates);
    for (size_t i = 0; selection.chosen.count > 1 && i < MIN(candidates->count, MAX_SINGLE_VICTIMS); i++) {
        const candidate_vector one = { &candidates->items[i], 1 };
        struct selection single =
            one.items->loss < selection.loss ? cheapest_first(search, &one) : (struct selection){ 0 };
        selection = single.found ? single : selection;
    }
    if (selection.found && (!best->found || selection.loss < best->loss))
        *best = selection;
}

static struct selection select_victims(struct victim_search *search)
{
    struct selection best = { 0 };
    struct candidate candidate;
    candidate_vector candidates = { 0 };
    search->window.only = NULL;
    if (fits(search))
        return (struct selection){ true, .placement = search->placement };
    if (search->demand->node_count > 1 || search->demand->asked->licenses.count) {
        list_each (link, &search->planner->running_jobs) {
            if (assess(search, CONTAINER_OF(link, struct running_job, link), &candidate))
                arena_push(search->arena, &candidates, candidate);
        }
        improve(search, &candidates, &best);
        return best;
    }
    /* For a job of one node, it is cheap enough to search every node separately and compare the results. */
    vector_each (host, &search->demand->partition->members) {
        candidates.count = 0;
        list_each (link, &(*host)->node_uses) {
            struct running_job *running = CONTAINER_OF(link, struct node_use, link)->running;
            if (running && assess(search, running, &candidate))
                arena_push(search->arena, &candidates, candidate);
        }
        search->window.only = *host;
        improve(search, &candidates, &best);
    }
    return best;
}

static void remove_lenders(struct victim_search *search, candidate_vector *lenders)
{
    struct candidate candidate;
    candidate_vector found = { 0 };
    vector_each (running, &search->planner->suspended) {
        if (assess(search, *running, &candidate))
            arena_push(search->arena, &found, candidate);
    }
    remove_first(search, &found, found.count);
    vector_each (lender, &found)
        arena_push(search->arena, lenders, *lender);
}

bool victims_lend(struct planner *planner, struct queue *queue, struct arena *arena,
                  struct proposal *proposal)
{
    struct victim_search search = { planner, queue, queue->class->demands.items, arena };
    candidate_vector lenders = { 0 };
    remove_lenders(&search, &lenders);
    for (size_t i = 1; queue->het && i < queue->het->parts.count; i++) {
        struct queue *part = queue->het->parts.items[i];
        remove_lenders(&(struct victim_search){ planner, part, part->class->demands.items, arena }, &lenders);
    }
    bool placed =
        lenders.count && try_start(planner, queue, planner->now_ms, false, arena, proposal) == TRY_PLACED;
    remove_first(&search, &lenders, 0);
    return placed;
}

struct running_job *planner_resumable(const struct planner *planner,
                                      bool (*waits)(void *context, uint64_t job), void *context)
{
    vector_each (each, &planner->suspended) {
        const struct allocation *allocation = (*each)->job->allocation;
        bool has_capacity = !planner->unfinished && !waits(context, allocation->preemption.by);
        for (size_t i = 0; has_capacity && i < allocation->node_allocs.count; i++) {
            const struct host *host = (*each)->node_uses[i].host;
            has_capacity =
                !host || host->used_cpus + allocation->node_allocs.items[i].cpus <= host->hardware->cpus;
        }
        if (has_capacity)
            return *each;
    }
    return NULL;
}

bool planner_is_preempting(const struct queue_entry *entry)
{
    return entry->queue && entry->queue->preempted_round == entry->queue->user_queues->planner->round;
}

typedef VECTOR(struct node_use *) node_use_vector;

/* Occupies the placement on behalf of the preempting job, so that the search for the next job looks
 * elsewhere. */
static void add_placeholder(struct victim_search *search, const struct placement *placement,
                            node_use_vector *node_uses)
{
    vector_each (placed, placement) {
        struct node_alloc alloc = placement_alloc(search->arena, search->demand, placed);
        struct node_use use = { .alloc = arena_copy(search->arena, &alloc, sizeof alloc),
                                .partition = search->demand->partition_name,
                                .until_ms = search->window.span.until_ms };
        arena_push(search->arena, node_uses, arena_copy(search->arena, &use, sizeof use));
        host_take(placed->host, node_uses->items[node_uses->count - 1]);
    }
}

static bool is_allowed(const struct victim_search *search, uint32_t jobs)
{
    breach_vector breaches = { 0 };
    try_start_quotas(search->planner, search->queue, search->demand, demand_size(search->demand), jobs,
                     search->planner->now_ms, search->arena, &breaches);
    return !breaches.count && (jobs == 1 || !search->demand->asked->licenses.count);
}

/* Returns the jobs that must leave to make room for `jobs` of the queue's jobs, including those that are
 * already leaving. */
static candidate_vector choose_for_jobs(struct victim_search *search, uint32_t jobs)
{
    candidate_vector all = { 0 };
    node_use_vector placeholders = { 0 };
    for (uint32_t job = 1; job <= jobs && is_allowed(search, job); job++) {
        struct selection selection = select_victims(search);
        if (!selection.found)
            break;
        vector_each (candidate, &selection.chosen) {
            set_removed(search, candidate, true);
            arena_push(search->arena, &all, *candidate);
        }
        add_placeholder(search, &selection.placement, &placeholders);
    }
    vector_each (use, &placeholders)
        node_use_release(*use);
    remove_first(search, &all, 0);
    return all;
}

/* Makes room for one part on nodes that are not `taken`, and adds its nodes to those. */
static bool choose_for_part(struct planner *planner, struct queue view, host_set *taken, struct arena *arena,
                            candidate_vector *all)
{
    struct demand demand = *het_start_demand(planner, &view, planner->now_ms);
    struct victim_search search = { planner, &view, &demand, arena,
                                    try_start_window(planner, &view,
                                                     span_of(planner->now_ms, demand.shortest_time_s)) };
    demand.wanted_nodes = demand.min_nodes;
    if (!het_placement_exclude(arena, &demand, taken))
        return false;
    struct selection selection = select_victims(&search);
    vector_each (candidate, &selection.chosen) {
        set_removed(&search, candidate, true);
        arena_push(arena, all, *candidate);
    }
    het_placement_mark(&selection.placement, taken, true);
    return selection.found;
}

/* No job is preempted for a heterogeneous job unless all of its parts could then start. */
static candidate_vector choose_for_parts(struct planner *planner, struct queue *queue, struct arena *arena)
{
    candidate_vector all = { 0 };
    host_set *taken = inventory_new_set(planner->inventory, arena);
    bool has_room = het_start_is_open(planner, queue, planner->now_ms);
    for (size_t i = 0; has_room && i < queue->het->parts.count; i++)
        has_room = choose_for_part(planner, het_placement_view(queue, i), taken, arena, &all);
    has_room = has_room &&
               het_start_place(&(struct het_search){ planner, queue, CAPACITY_UNCLAIMED, planner->now_ms },
                               arena, &(placed_part_vector){ 0 });
    remove_first(&(struct victim_search){ planner }, &all, 0);
    return has_room ? all : (candidate_vector){ 0 };
}

victim_vector victims_choose(struct planner *planner, struct queue *queue, uint32_t jobs, struct arena *arena)
{
    candidate_vector chosen = queue->het ? choose_for_parts(planner, queue, arena) : (candidate_vector){ 0 };
    victim_vector victims = { 0 };
    jobs = (uint32_t)MIN((uint64_t)jobs + queue->entries.links.count - 1, MAX_JOBS);
    vector_each (demand, &queue->class->demands) {
        struct window window =
            try_start_window(planner, queue, span_of(planner->now_ms, demand->shortest_time_s));
        if (!queue->het && !chosen.count && try_start_is_open(planner, queue, demand, planner->now_ms))
            chosen = choose_for_jobs(&(struct victim_search){ planner, queue, demand, arena, window }, jobs);
    }
    vector_each (candidate, &chosen) {
        if (!candidate->victim.running->cpus_owed)
            queue->preempted_round = planner->round;
        if (!candidate->leaving)
            arena_push(arena, &victims, candidate->victim);
    }
    return victims;
}
