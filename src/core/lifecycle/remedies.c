#include "core/lifecycle/remedies.h"

#include "base/duration.h"
#include "base/size.h"
#include "core/explain/thresholds.h"
#include "core/lifecycle/admission.h"
#include "core/lifecycle/queueing.h"

enum {
    /* Advice names no time limit above this, and cuts no limit by more than this factor. */
    MAX_ADVISED_S = 30 * 24 * 3600,
    MAX_TIME_CUT = 100,
    /* This limit serves as the example where any limit would let the job start. */
    EXAMPLE_LIMIT_S = 24 * 3600,
};

struct trial {
    struct core *core;
    const struct live_job *job;
    struct arena *arena;
    struct waiting_facts *facts;
};

static void change_gpus(struct resources *asked, uint32_t count)
{
    *(asked->gpus_per_node ? &asked->gpus_per_node : &asked->gpus) = count;
}

static struct shape changed_shape(const struct job *job, const struct suggestion *suggestion)
{
    struct shape shape = queueing_shape_of(job->spec);
    struct resources *asked = &shape.resources;
    switch (suggestion->kind) {
    case SUGGEST_TIME:
        shape.time_limit_s = maybe_of((int64_t)suggestion->to);
        break;
    case SUGGEST_CPUS_PER_TASK:
        asked->cpus_per_task = (uint32_t)suggestion->to;
        break;
    case SUGGEST_TASKS:
        asked->tasks = (uint32_t)suggestion->to;
        break;
    case SUGGEST_NODES:
        asked->min_nodes = asked->max_nodes = (uint32_t)suggestion->to;
        break;
    case SUGGEST_MEMORY:
        asked->memory = (struct memory_request){ job->memory.basis, suggestion->to };
        break;
    case SUGGEST_GPUS:
        change_gpus(asked, (uint32_t)suggestion->to);
        break;
    case SUGGEST_PARTITION:
        shape.partition = suggestion->partition;
        break;
    case SUGGEST_NO_CONSTRAINT:
        asked->constraint = NULL;
        break;
    case SUGGEST_NO_NODE_LIST:
        asked->nodelist = NULL;
        break;
    case SUGGEST_NO_EXCLUDE:
        asked->exclude = NULL;
        break;
    case SUGGEST_NO_EXCLUSIVE:
        asked->exclusive = false;
        break;
    }
    return shape;
}

static bool would_start(const struct trial *trial, const struct suggestion *suggestion)
{
    struct shape shape = changed_shape(&trial->job->record, suggestion);
    return queueing_would_start(trial->core, trial->job, &shape);
}

static void try_change(const struct trial *trial, struct suggestion suggestion)
{
    if (would_start(trial, &suggestion))
        arena_push(trial->arena, &trial->facts->changes, suggestion);
}

/* Searches for the largest amount from `min` to `max`, in whole units, with which the job would start. */
static void try_between(const struct trial *trial, struct suggestion suggestion, uint64_t unit, uint64_t min,
                        uint64_t max)
{
    uint64_t low = MAX(number_divide_up(min, unit), 1), high = max / unit;
    suggestion.to = low * unit;
    if (low > high || !would_start(trial, &suggestion))
        return;
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        suggestion.to = middle * unit;
        if (would_start(trial, &suggestion))
            low = middle;
        else
            high = middle - 1;
    }
    suggestion.to = low * unit;
    arena_push(trial->arena, &trial->facts->changes, suggestion);
}

static void try_less(const struct trial *trial, enum suggestion_kind kind, uint64_t from, uint64_t unit,
                     uint64_t min)
{
    try_between(trial, (struct suggestion){ kind, from }, unit, min, from ? from - 1 : 0);
}

/* A job with no time limit may be kept waiting for that alone. The longest limit that would do then says
 * nothing. */
static void try_less_time(const struct trial *trial)
{
    uint64_t from = (uint64_t)trial->job->record.time_limit_s;
    if (from <= MAX_ADVISED_S) {
        try_less(trial, SUGGEST_TIME, from, 60, from / MAX_TIME_CUT);
        return;
    }
    bool any_would_do = from >= DURATION_UNLIMITED &&
                        would_start(trial, &(struct suggestion){ SUGGEST_TIME, from, MAX_ADVISED_S });
    try_between(trial, (struct suggestion){ SUGGEST_TIME, from }, 60, 0,
                any_would_do ? EXAMPLE_LIMIT_S : MAX_ADVISED_S);
}

static void try_partitions(const struct trial *trial)
{
    const struct job_spec *spec = trial->job->record.spec;
    const struct caller owner = { .uid = spec->uid, .gid = spec->gid };
    size_t before = trial->facts->changes.count;
    vector_each (partition, &trial->core->inventory.partitions) {
        const struct partition *settings = &partition->settings;
        bool cuts_time = maybe_or(settings->max_time_s, DURATION_UNLIMITED) < trial->job->record.time_limit_s;
        if (trial->facts->changes.count == before && !settings->hidden && settings->state == PARTITION_UP &&
            !cuts_time && !text_list_has(spec->partition, settings->name) &&
            admission_check_partition(trial->core, &owner, spec, settings, &(struct error){ 0 }))
            try_change(trial, (struct suggestion){ SUGGEST_PARTITION, .partition = settings->name });
    }
}

/* Returns the fraction of the request that the change keeps. A change of partition or nodes keeps all of
 * it. */
static double part_kept(const struct suggestion *suggestion)
{
    return suggestion->from ? (double)suggestion->to / (double)suggestion->from : 1;
}

static int compare_changes(const void *left, const void *right)
{
    const struct suggestion *a = left, *b = right;
    int by_size = COMPARE(part_kept(b), part_kept(a));
    return by_size ? by_size : COMPARE(a->kind, b->kind);
}

void remedies_search(struct core *core, const struct live_job *job, struct arena *arena,
                     struct waiting_facts *facts)
{
    const struct trial trial = { core, job, arena, facts };
    const struct resources *asked = &job->record.spec->resources;
    const struct memory_request *memory = &job->record.memory;
    /* The job is about to start as it is, unless it has no time limit and so may not pass the jobs ahead. The
     * trial overlooks that if the job has a backfill slot. */
    if (would_start(&trial,
                    &(struct suggestion){ SUGGEST_PARTITION, .partition = job->record.spec->partition })) {
        if (job->record.time_limit_s >= DURATION_UNLIMITED && facts->capacities.items[0].ahead_count)
            try_less_time(&trial);
        return;
    }
    try_less_time(&trial);
    try_less(&trial, SUGGEST_CPUS_PER_TASK, asked->cpus_per_task, 1, 0);
    try_less(&trial, SUGGEST_TASKS, asked->tasks, 1, 0);
    try_less(&trial, SUGGEST_NODES, asked->min_nodes, 1, 0);
    try_less(&trial, SUGGEST_GPUS, asked->gpus_per_node ? asked->gpus_per_node : asked->gpus, 1, 0);
    try_less(&trial, SUGGEST_MEMORY, memory->bytes, MIB, memory->bytes / MAX_MEMORY_CUT);
    try_partitions(&trial);
    if (asked->constraint)
        try_change(&trial, (struct suggestion){ SUGGEST_NO_CONSTRAINT });
    if (asked->nodelist)
        try_change(&trial, (struct suggestion){ SUGGEST_NO_NODE_LIST });
    if (asked->exclude)
        try_change(&trial, (struct suggestion){ SUGGEST_NO_EXCLUDE });
    if (asked->exclusive)
        try_change(&trial, (struct suggestion){ SUGGEST_NO_EXCLUSIVE });
    vector_sort(&facts->changes, compare_changes);
}
