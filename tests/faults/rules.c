/* The rules that must hold whatever fails, and the checks that hold the cluster to them. */
#include "world.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void rules_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("seed %" PRIu64 " broke a rule at %.3f s: ", world.seed, (double)world.now_ms / 1000);
    vprintf(format, arguments);
    printf("\nreplay it with: rota-faults %" PRIu64 "\n", world.seed);
    va_end(arguments);
    fflush(stdout);
    _exit(1);
}

static job_vector history_of(uint64_t id, struct arena *arena)
{
    struct job_query query = { .filter.jobs = { &(struct job_ref){ .id = id }, id != 0 } };
    job_vector jobs = { 0 };
    struct error err;
    for (bool more = true; more;) {
        if (!store_list_history(world.store, &query, arena, &jobs, &more, &err))
            rules_fail("%s", err.text);
    }
    return jobs;
}

uint64_t task_key(const struct job *job)
{
    return job_family(job) * (ARRAY_TASKS + 1) + (uint64_t)maybe_or(job->task, 0);
}

job_vector known_jobs(struct arena *arena)
{
    job_vector known = history_of(0, arena);
    for (uint64_t after = 0; core_list_jobs(world.controller->core, &(struct job_filter){ 0 }, &after,
                                            SIZE_MAX / 2, arena, &known);)
        ;
    return known;
}

static bool is_in_doubt(const struct job *job)
{
    return map_get_id(&world.requeued_unseen, task_key(job));
}

void rules_allow_rerun(const struct job *job)
{
    AUTO_RANGES struct ranges block = { 0 };
    if (job->tasks)
        ranges_parse(&block, job->tasks, &(struct error){ 0 });
    for (uint32_t task = 0; task <= ARRAY_TASKS; task++) {
        for (uint64_t alloc = 0; alloc < NODE_COUNT && (job->tasks ? ranges_contain(&block, task) : !task);
             alloc++) {
            uint64_t key[] = { task_key(job) + task, job->attempt, alloc };
            map_put(&world.starts, key, sizeof key, NULL);
        }
    }
}

void rules_check_start(struct shepherd *shepherd)
{
    const struct run_id *run = &shepherd->assignment->run;
    uint64_t key[] = { task_key(&shepherd->launch->job), run->attempt, shepherd->launch->alloc };
    trace("job %" PRIu64 " attempt %u starts on %s", run->job, run->attempt, shepherd->node->name);
    /* After a restore, the node allocations that have no script may be launched again. */
    bool may_repeat =
        is_in_doubt(&shepherd->launch->job) || (world.was_restored && !has_script(shepherd->launch));
    if (map_get(&world.starts, key, sizeof key) && !may_repeat)
        rules_fail("attempt %u of job %" PRIu64 " started twice", run->attempt, run->job);
    map_put(&world.starts, key, sizeof key, shepherd);
}

static void check_alone(const struct shepherd *one)
{
    const struct run_id *run = &one->assignment->run;
    for (size_t i = 0; i < MACHINE_COUNT; i++) {
        list_each (link, &world.nodes[i].shepherds) {
            const struct shepherd *other = CONTAINER_OF(link, struct shepherd, link);
            bool is_rival = other->active && other != one &&
                            task_key(&other->launch->job) == task_key(&one->launch->job) &&
                            (other->assignment->run.attempt != run->attempt ||
                             (!one->launch->alloc && !other->launch->alloc));
            if (is_rival && !is_in_doubt(&one->launch->job))
                rules_fail("job %" PRIu64 " makes progress in two places, on %s and %s", run->job,
                           one->node->name, other->node->name);
        }
    }
}

void rules_check_moment(void)
{
    for (size_t i = 0; i < MACHINE_COUNT; i++) {
        uint32_t cpus = 0;
        list_each (link, &world.nodes[i].shepherds) {
            const struct shepherd *shepherd = CONTAINER_OF(link, struct shepherd, link);
            if (!shepherd->active)
                continue;
            check_alone(shepherd);
            /* A run that was given up with its node gets some time to end, while other runs start. */
            if (!shepherd->given_up)
                cpus += shepherd->launch->job.allocation->node_allocs.items[shepherd->launch->alloc].cpus;
        }
        if (cpus > NODE_CPUS)
            rules_fail("%s is over-allocated: its jobs use %u CPUs", world.nodes[i].name, cpus);
    }
}

static const struct job *find_attempt(const job_vector *known, uint64_t id, uint32_t attempt)
{
    vector_each (job, known) {
        if (job->id == id && job->attempt == attempt)
            return job;
    }
    return NULL;
}

static bool share_a_node(const struct job *one, const struct job *other)
{
    vector_each (left, &one->allocation->node_allocs) {
        vector_each (right, &other->allocation->node_allocs) {
            if (text_equal(left->node, right->node))
                return true;
        }
    }
    return false;
}

/* Every attempt of a heterogeneous job has all of its parts, which start at one moment on different nodes, or
 * do not start at all. No part goes on once the first has ended. A restore brings parts back one by one, from
 * whichever nodes still have them, so after one only the nodes can be checked. */
static void check_together(const job_vector *known, const struct job *job)
{
    for (uint32_t offset = 0; offset < job->het_size; offset++) {
        const struct job *part = find_attempt(known, job_het_id(job) + offset, job->attempt);
        if (part && part->id != job->id && part->allocation && job->allocation && share_a_node(job, part) &&
            !is_in_doubt(job))
            rules_fail("two parts of job %" PRIu64 " have the same node", job_het_id(job));
        if (world.was_restored)
            continue;
        if (!part)
            rules_fail("attempt %u of job %" PRIu64 " lacks part %u", job->attempt, job_het_id(job), offset);
        if (!part->allocation != !job->allocation ||
            (job->allocation && part->allocation->start_ms != job->allocation->start_ms))
            rules_fail("the parts of job %" PRIu64 " did not start together in attempt %u", job_het_id(job),
                       job->attempt);
        if (!job->het_offset && job_state_is_final(job->state) && !job_state_is_final(part->state))
            rules_fail("part %u of job %" PRIu64 " outlives the first", offset, job->id);
    }
}

void rules_check_store(void)
{
    AUTO_ARENA struct arena arena = { 0 };
    job_vector known = known_jobs(&arena);
    vector_each (job, &known)
        check_together(&known, job);
    for (const struct user_request *request = world.requests; request < world.requests + SUBMISSION_COUNT;
         request++) {
        bool found = false;
        vector_each (job, &known) {
            bool has_name = text_equal(job->spec->name, request->submission.spec.name),
                 has_id = job_submitted_id(job) == request->id;
            if (request->acknowledged && has_name != has_id)
                rules_fail("job %" PRIu64 " is there twice, or its id was given out again", request->id);
            found |= has_id;
        }
        if (request->acknowledged && !found && !request->is_lost)
            rules_fail("job %" PRIu64 " was acknowledged, and is lost", request->id);
    }
}

/* A later part of a heterogeneous job ends as the first part's script did. */
static void check_attempt(const struct job *job)
{
    const struct job first = { job_het_id(job) };
    uint64_t key[] = { task_key(job->het_size ? &first : job), job->attempt, 0 };
    const struct shepherd *script = map_get(&world.starts, key, sizeof key);
    bool finished = script && script->end && !script->end->exit->stop;
    bool as_finished = job->state == (exit_code_of(job->id - job->het_offset) ? JOB_FAILED : JOB_COMPLETED);
    if ((job->state == JOB_COMPLETED || job->state == JOB_FAILED) && !(finished && as_finished))
        rules_fail("attempt %u of job %" PRIu64 " is recorded as %s, which is not how it ended", job->attempt,
                   job->id, job_state_name(job->state));
    if (!(world.faults & COSTLY_FAULTS) && !as_finished && job->state != JOB_TIMEOUT)
        rules_fail("job %" PRIu64 " did not outlive the daemons: it is %s", job->id,
                   job_state_name(job->state));
}

void rules_check_end(void)
{
    AUTO_ARENA struct arena arena = { 0 };
    rules_check_store();
    job_vector history = history_of(0, &arena);
    vector_each (job, &history) {
        if (is_in_doubt(job))
            continue;
        check_attempt(job);
        for (const struct job *earlier = history.items; earlier < job; earlier++) {
            if (earlier->id == job->id && earlier->attempt == job->attempt)
                rules_fail("attempt %u of job %" PRIu64 " is recorded twice", job->attempt, job->id);
        }
    }
}
