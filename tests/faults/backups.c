/* Backups, restores from them, and the operator who then releases the jobs that the restore has held. */
#include "world.h"

#include "controller/copies/restore.h"
#include "core/node_events.h"
#include "core/restore.h"
#include "os/clock.h"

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
    /* A user who still awaits an answer is told that the job may or may not be queued, and does not try
     * again. */
    for (struct user_request *request = world.requests; request < world.requests + SUBMISSION_COUNT;
         request++)
        request->is_lost |= request->was_sent && !request->is_backed_up;
    controller_kill();
    store_close(world.store);
    world.store = world.backup;
    world.backup = NULL;
    world.was_restored = true;
    world.host = CONTROLLER_HOST;
    struct batch batch = { 0 };
    struct error err;
    if (!store_lead(world.store, &(uint64_t){ 0 }, &err) ||
        !restore_plan(world.store, clock_wall_ms(), 0, &batch, &(struct restore_summary){ 0 }, &err) ||
        !store_commit(world.store, &batch, &err))
        rules_fail("%s", err.text);
    batch_free(&batch);
    controller_start(NULL);
    users_confirm_restore();
    job_vector kept = known_jobs(&arena);
    vector_each (job, &lost) {
        if (job->attempt > last_attempt(&kept, task_key(job)))
            map_put_id(&world.requeued_unseen, task_key(job), &world);
    }
}

/* A seed has at most one restore, from a backup that is some seconds old. */
void backups_inject_fault(void)
{
    if (world.was_restored || draw(2))
        return;
    if (world.backup)
        restore();
    else
        back_up();
}

/* The operator releases the held jobs only after every node has connected. */
void backups_release_jobs(void)
{
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < MACHINE_COUNT; i++) {
        const struct sim_node *node = &world.nodes[i];
        if (core_node_may_have_newer_jobs(world.controller->core, node->name) ||
            !(node->is_welcomed || node->is_unused))
            return;
    }
    job_vector jobs = { 0 };
    for (uint64_t after = 0; core_list_jobs(world.controller->core, &(struct job_filter){ 0 }, &after,
                                            SIZE_MAX / 2, &arena, &jobs);)
        ;
    vector_each (job, &jobs) {
        if (job->state == JOB_PENDING && job->hold)
            rules_allow_rerun(job);
    }
    /* The core is called directly, so that no job can be held or started between the check above and the
     * release. */
    world.host = CONTROLLER_HOST;
    core_release_restored_jobs(world.controller->core, clock_wall_ms());
    core_change_jobs(world.controller->core, clock_wall_ms(), &(struct caller){ .is_operator = true },
                     &(struct job_command){ VERB_RELEASE }, &(struct ended_jobs){ 0 }, &arena);
}
