#include "cli/rota/import/sacct_records.h"

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/ranges.h"
#include "base/size.h"
#include "model/step_status.h"

#include <string.h>

static const char *text_of(const struct sacct_table *table, enum sacct_column column, struct arena *arena)
{
    return arena_strdup(arena, sacct_cell(table, column));
}

static uint32_t count_of(const struct sacct_table *table, enum sacct_column column)
{
    uint32_t count;
    return number_parse_u32(text_or(sacct_cell(table, column), ""), &count) ? count : 0;
}

static uint64_t bytes_of(const struct sacct_table *table, enum sacct_column column)
{
    uint64_t bytes;
    return size_parse(text_or(sacct_cell(table, column), ""), 1, &bytes, &(struct error){ 0 }) ? bytes : 0;
}

/* Reads [[DAYS-]HOURS:]MINUTES:SECONDS[.MILLISECONDS]. */
static uint64_t cpu_us_of(const struct sacct_table *table, enum sacct_column column, struct arena *arena)
{
    string_vector parts = text_split(arena, sacct_cell(table, column), ".");
    int64_t seconds = 0;
    uint32_t ms = 0;
    if (!parts.count || !duration_parse(parts.items[0], &seconds, &(struct error){ 0 }))
        return 0;
    if (parts.count > 1)
        number_parse_u32(parts.items[1], &ms);
    return ((uint64_t)seconds * 1000 + ms) * 1000;
}

static bool read_state(const struct sacct_table *table, enum job_state *state, struct maybe *cancelled_by,
                       struct error *err)
{
    /* rota lacks these states, so each becomes the nearest that it has. */
    static const struct {
        const char *name;
        enum job_state state;
    } nearest[] = { { "BOOT_FAIL", JOB_NODE_FAIL },
                    { "RESIZING", JOB_REQUEUED },
                    { "REVOKED", JOB_CANCELLED } };
    const char *text = text_or(sacct_cell(table, SACCT_STATE), ""), *by = text_after(text, "CANCELLED by ");
    cancelled_by->set = by && number_parse_i64(by, &cancelled_by->value);
    for (*state = JOB_COMPLETED; *state < JOB_STATE_COUNT; ++*state) {
        if (text_after(text, job_state_name(*state)))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(nearest); i++) {
        *state = nearest[i].state;
        if (text_equal(text, nearest[i].name))
            return true;
    }
    return sacct_malformed(table, SACCT_STATE, "the state of an ended job", err);
}

static void read_exit(const struct sacct_table *table, struct outcome *outcome)
{
    const char *at = text_or(sacct_cell(table, SACCT_EXIT_CODE), "");
    uint64_t code = 0, signal = 0;
    if (number_scan(&at, UINT8_MAX, &code) && *at++ == ':')
        number_scan(&at, UINT8_MAX, &signal);
    outcome->exit_code = (uint32_t)code;
    outcome->signal = (uint32_t)signal;
}

static struct usage read_usage(const struct sacct_table *table, struct arena *arena)
{
    struct usage usage = {
        .source = USAGE_SAMPLED,
        .user_us = cpu_us_of(table, SACCT_USER_CPU, arena),
        .system_us = cpu_us_of(table, SACCT_SYSTEM_CPU, arena),
        .tasks = count_of(table, SACCT_TASKS),
        .max_rss_bytes = bytes_of(table, SACCT_MAX_RSS),
        .max_vm_bytes = bytes_of(table, SACCT_MAX_VM),
    };
    usage.task_rss_bytes = number_multiply(bytes_of(table, SACCT_AVERAGE_RSS), usage.tasks);
    usage.memory_peak_bytes = usage.memory_with_cache_bytes = MAX(usage.task_rss_bytes, usage.max_rss_bytes);
    return usage;
}

/* Returns one of `count` nearly equal parts, which add up to the total. */
static uint64_t part_of(uint64_t total, size_t index, size_t count)
{
    return total / count + (index < total % count);
}

/* sacct gives only the totals of all nodes, so each node gets an even part. */
static struct node_alloc part_on(struct arena *arena, const string_vector *nodes, size_t index,
                                 const struct sacct_tres *tres, uint32_t tasks)
{
    size_t count = nodes->count;
    struct node_alloc alloc = { nodes->items[index], (uint32_t)part_of(tasks, index, count),
                                (uint32_t)part_of(tres->cpus, index, count),
                                part_of(tres->memory_bytes / MIB, index, count) * MIB, .released = true };
    gres_vector all = { 0 };
    vector_each (gres, &tres->gres)
        arena_push(arena, &all, *gres);
    if (tres->gpus > tres->typed_gpus)
        arena_push(arena, &all, { "gpu", .count = tres->gpus - tres->typed_gpus });
    vector_each (gres, &all) {
        if ((gres->count = part_of(gres->count, index, count)))
            arena_push(arena, &alloc.gres, *gres);
    }
    return alloc;
}

/* Reads what the row was given. An allocation with no nodes means that it was given nothing. */
static bool read_allocation(const struct sacct_table *table, struct arena *arena, struct sacct_tres *given,
                            struct allocation *allocation, struct error *err)
{
    const char *list = sacct_cell(table, SACCT_NODE_LIST);
    struct maybe start_ms;
    string_vector nodes = { 0 };
    if (!sacct_read_tres(table, SACCT_ALLOC_TRES, arena, given, err) ||
        !sacct_read_time(table, SACCT_START, &start_ms, err))
        return false;
    if (!start_ms.set || !list || text_equal(list, "None assigned"))
        return true;
    if (!hostlist_expand(arena, list, &nodes, err))
        return false;
    allocation->start_ms = start_ms.value;
    for (size_t i = 0; i < nodes.count; i++)
        arena_push(
            arena, &allocation->node_allocs,
            part_on(arena, &nodes, i, given, MAX(count_of(table, SACCT_TASKS), (uint32_t)nodes.count)));
    return true;
}

static bool read_ids(const struct sacct_table *table, struct arena *arena, struct job *job, struct error *err)
{
    const char *at = text_or(sacct_cell(table, SACCT_JOB_ID), "");
    uint64_t first, task;
    if (!(job->id = count_of(table, SACCT_JOB_ID_RAW)) || !number_scan(&at, UINT32_MAX, &first))
        return sacct_malformed(table, SACCT_JOB_ID, "a job id", err);
    if (*at++ != '_')
        return true;
    job->array_id = first;
    if (number_scan(&at, UINT32_MAX, &task)) {
        job->task = maybe_of((int64_t)task);
        return true;
    }
    /* The tasks were cancelled together before any of them started. */
    AUTO_RANGES struct ranges tasks = { 0 };
    at += *at == '[';
    if (!ranges_parse(&tasks, arena_copy(arena, at, strcspn(at, "%]")), err))
        return false;
    job->tasks = ranges_text(arena, &tasks);
    return true;
}

static bool read_request(const struct sacct_table *table, struct arena *arena, struct job_spec *spec,
                         struct error *err)
{
    struct sacct_tres asked;
    if (!sacct_read_tres(table, SACCT_REQ_TRES, arena, &asked, err))
        return false;
    uint32_t nodes = MAX(asked.nodes, 1);
    *spec = (struct job_spec){
        .uid = count_of(table, SACCT_UID),
        .gid = count_of(table, SACCT_GID),
        .name = text_or(text_of(table, SACCT_NAME, arena), ""),
        .partition = text_or(text_of(table, SACCT_PARTITION, arena), ""),
        .account = text_of(table, SACCT_ACCOUNT, arena),
        .qos = text_of(table, SACCT_QOS, arena),
        .wckey = text_of(table, SACCT_WCKEY, arena),
        .comment = text_of(table, SACCT_COMMENT, arena),
        .work_dir = text_or(text_of(table, SACCT_WORK_DIR, arena), "/"),
        .submit_line = text_of(table, SACCT_SUBMIT_LINE, arena),
        .reservation = text_of(table, SACCT_RESERVATION, arena),
        .kind = JOB_ATTENDED, /* A row for the script makes it a batch job. */
        .resources = { .min_nodes = nodes,
                       .max_nodes = nodes,
                       .tasks = asked.cpus,
                       .gpus = MAX(asked.gpus, asked.typed_gpus),
                       .gpu_type = asked.gpu_type,
                       .licenses = asked.licenses,
                       .constraint = text_of(table, SACCT_CONSTRAINTS, arena) },
    };
    if (asked.memory_bytes)
        spec->resources.memory = (struct memory_request){ MEMORY_PER_NODE, asked.memory_bytes / nodes };
    vector_each (gres, &asked.gres) {
        if (!gres_is_gpu(gres))
            arena_push(arena, &spec->resources.gres, { gres->name, .count = gres->count / nodes });
    }
    /* A job with no owner must not pass for root's. */
    if (!spec->uid && !text_equal(sacct_cell(table, SACCT_UID), "0"))
        return error_set(err, ERR_SYNTAX, "Slurm does not know the uid of its owner");
    return sacct_read_duration(table, SACCT_TIME_LIMIT, SACCT_TIME_LIMIT_RAW, 60, &spec->time_limit_s, err);
}

bool sacct_row_is_step(const struct sacct_table *table)
{
    return strchr(text_or(sacct_cell(table, SACCT_JOB_ID_RAW), ""), '.');
}

bool sacct_record_read_job(const struct sacct_table *table, struct arena *arena, struct sacct_record *record,
                           struct error *err)
{
    *record = (struct sacct_record){ .spec = arena_new(arena, struct job_spec) };
    struct job *job = &record->job;
    struct allocation allocation = { .partition = text_or(text_of(table, SACCT_PARTITION, arena), "") };
    struct sacct_tres given;
    struct maybe submit_ms;
    if (!read_ids(table, arena, job, err) || !read_request(table, arena, record->spec, err) ||
        !read_state(table, &job->state, &job->cancelled_by, err) ||
        !sacct_read_time(table, SACCT_SUBMIT, &submit_ms, err) ||
        !sacct_read_time(table, SACCT_ELIGIBLE, &job->eligible_ms, err) ||
        !sacct_read_time(table, SACCT_END, &job->end_ms, err) ||
        !read_allocation(table, arena, &given, &allocation, err))
        return false;
    if (!submit_ms.set || !job->end_ms.set)
        return error_set(err, ERR_SYNTAX, "Slurm does not know when it was submitted, or when it ended");
    job->spec = record->spec;
    job->submit_ms = submit_ms.value;
    job->priority = count_of(table, SACCT_PRIORITY);
    job->time_limit_s = maybe_or(job->spec->time_limit_s, DURATION_UNLIMITED);
    job->memory = job->spec->resources.memory;
    job->node_count = job->spec->resources.min_nodes;
    if (!allocation.node_allocs.count)
        return true;
    if (given.billing != given.cpus)
        job->billing_thousandths = maybe_of(INT64_C(1000) * given.billing);
    allocation.suspended_ms =
        MAX(job->end_ms.value - allocation.start_ms - INT64_C(1000) * count_of(table, SACCT_ELAPSED_RAW), 0);
    allocation.outcome = record->outcome = arena_new(arena, struct outcome);
    read_exit(table, record->outcome);
    job->allocation = record->allocation = arena_copy(arena, &allocation, sizeof allocation);
    return true;
}

/* The script's row shows what the first node held, so only the rest is divided among the other nodes. */
static void give_first_node(struct allocation *allocation, const struct sacct_tres *first)
{
    struct node_alloc *allocs = allocation->node_allocs.items;
    size_t others = allocation->node_allocs.count - 1;
    uint64_t cpus = 0, memory_bytes = 0;
    vector_each (alloc, &allocation->node_allocs) {
        cpus += alloc->cpus;
        memory_bytes += alloc->memory_bytes;
    }
    if (!others || !first->cpus || first->cpus + others > cpus || first->memory_bytes > memory_bytes)
        return;
    allocs->cpus = first->cpus;
    allocs->memory_bytes = first->memory_bytes;
    for (size_t i = 0; i < others; i++) {
        allocs[i + 1].cpus = (uint32_t)part_of(cpus - first->cpus, i, others);
        allocs[i + 1].memory_bytes = part_of((memory_bytes - first->memory_bytes) / MIB, i, others) * MIB;
    }
}

static bool read_script(const struct sacct_table *table, struct arena *arena, struct sacct_record *record,
                        struct error *err)
{
    struct sacct_tres first;
    if (!sacct_read_tres(table, SACCT_ALLOC_TRES, arena, &first, err))
        return false;
    give_first_node(record->allocation, &first);
    record->spec->kind = JOB_BATCH;
    record->outcome->usage = read_usage(table, arena);
    /* A job that was stopped shows no status of its own, and only its script's row has the signal. */
    enum job_state state = record->job.state;
    if (state == JOB_COMPLETED || state == JOB_FAILED || outcome_status(record->outcome))
        return true;
    record->allocation->stop_cause = state == JOB_TIMEOUT     ? STOP_TIME_LIMIT
                                     : state == JOB_NODE_FAIL ? STOP_NODE_LOST
                                     : state == JOB_REQUEUED  ? STOP_REQUEUE
                                                              : STOP_CANCEL;
    read_exit(table, record->outcome);
    return true;
}

bool sacct_record_read_step(const struct sacct_table *table, struct arena *arena, struct sacct_record *record,
                            struct error *err)
{
    const char *id = strchr(sacct_cell(table, SACCT_JOB_ID_RAW), '.') + 1;
    if (!record->allocation)
        return true;
    if (text_equal(id, "batch"))
        return read_script(table, arena, record, err);
    struct job_step step = { record->job.id,
                             record->job.attempt,
                             .name = text_of(table, SACCT_NAME, arena),
                             .submit_line = text_of(table, SACCT_SUBMIT_LINE, arena),
                             .uid = record->spec->uid,
                             .outcome.usage = read_usage(table, arena) };
    if (!record->steps_usage)
        record->allocation->steps_usage = record->steps_usage = arena_new(arena, struct usage);
    usage_add_step(record->steps_usage, &step.outcome.usage);
    /* rota has no rows for the steps "extern" and "interactive", so their use counts only for the job. */
    if (!number_parse_u32(id, &step.id) || step.id >= FIRST_INTERNAL_STEP)
        return true;
    struct allocation held = { 0 };
    if (!read_state(table, &step.state, &step.cancelled_by, err) ||
        !sacct_read_time(table, SACCT_END, &step.end_ms, err) ||
        !read_allocation(table, arena, &(struct sacct_tres){ 0 }, &held, err))
        return false;
    if (!held.node_allocs.count)
        return error_set(err, ERR_SYNTAX, "Slurm does not know where it ran");
    read_exit(table, &step.outcome);
    allocation_count_step_status(record->allocation, &step.outcome);
    step.start_ms = held.start_ms;
    step.end_ms = maybe_of(maybe_or(step.end_ms, record->job.end_ms.value));
    step.node_allocs.items = held.node_allocs.items;
    step.node_allocs.count = held.node_allocs.count;
    record->allocation->steps_made = MAX(record->allocation->steps_made, step.id + 1);
    arena_push(arena, &record->steps, step);
    return true;
}
