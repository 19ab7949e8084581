/* Backups, restores from them, and the operator who then releases what was held. */
#include "world.h"

#include "controller/copies/restore.h"
#include "core/node_events.h"
#include "core/restore.h"

static struct store *copy_of(struct store *store)
{
    struct error err;
    struct store *copy = store_open(&(struct store_place){ .path = ":memory:" }, &err);
    if (!copy || !store_copy(store, copy, &(uint64_t){ 0 }, &err))
        rules_fail("%s", err.text);
    return copy;
}

static void back_up(void)
{
    trace("a backup is made");
    world.backup = copy_of(world.store);
    for (size_t i = 0; i < SUBMISSION_COUNT; i++)
        world.requests[i].is_backed_up = world.requests[i].acknowledged;
}

static uint32_t last_attempt(const job_vector *jobs, uint64_t task)
{
    uint32_t last = 1;
    vector_each (job, jobs)
        last = task_key(job) == task ? MAX(last, job->attempt) : last;
    return last;
}

static void restore(void)
{
    AUTO_ARENA struct arena arena = { 0 };
    job_vector lost = known_jobs(&arena);
    trace("the store is lost, and restored");
    /* Whoever still awaits an answer is told that the job may or may not be queued. */
    for (struct user_request *request = world.requests; request < world.requests + SUBMISSION_COUNT;
         request++)
        request->is_lost |= request->id && !request->is_backed_up;
    controller_kill();
    store_close(world.store);
    world.store = world.backup;
    world.backup = NULL;
    world.was_restored = true;
    struct batch batch = { 0 };
    struct error err;
    if (!store_lead(world.store, &(uint64_t){ 0 }, &err) ||
        !restore_plan(world.store, world.now_ms + world.controller_skew_ms, &batch,
                      &(struct restore_summary){ 0 }, &err) ||
        !store_commit(world.store, &batch, &err))
        rules_fail("%s", err.text);
    batch_free(&batch);
    controller_start(NULL);
    job_vector kept = known_jobs(&arena);
    vector_each (job, &lost) {
        if (job->attempt > last_attempt(&kept, task_key(job)))
            map_put_id(&world.requeued_unseen, task_key(job), &world);
    }
}

/* There is one restore, of a backup that is some seconds old. */
void backups_strike(void)
{
    if (world.was_restored || draw(2))
        return;
    if (world.backup)
        restore();
    else
        back_up();
}

/* The operator first waits to hear from every node. */
void backups_release_jobs(void)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < MACHINE_COUNT; i++) {
        const struct sim_node *node = &world.nodes[i];
        if (core_node_may_have_newer_jobs(world.core, node->name) || !(node->settled || node->is_unused))
            return;
    }
    job_vector jobs = { 0 };
    for (uint64_t after = 0;
         core_list_jobs(world.core, &(struct job_filter){ 0 }, &after, SIZE_MAX / 2, &arena, &jobs);)
        ;
    vector_each (job, &jobs) {
        if (job->state == JOB_PENDING && job->hold)
            rules_allow_rerun(job);
    }
    core_release_restored_jobs(world.core, world.now_ms + world.controller_skew_ms);
    controller_command(VERB_RELEASE, 0);
}
