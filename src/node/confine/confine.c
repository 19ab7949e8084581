#include "node/confine/confinement.h"
#include "os/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOP_TIMEOUT_MS = 3000,
    /* A brief script that stays below its shepherd's size shows that size, which must therefore be small. */
    MAX_INHERITED_BYTES = 4 << 20,
};

static void unmap_shared(struct shared_state *shared)
{
    if (shared)
        munmap(shared, sizeof *shared);
}

/* Returns zeroed memory, or NULL. A spare has had no steps, so its `cpu_holders` are still zero. */
static struct shared_state *take_shared(struct confine_spares *spares)
{
    void *shared = spares->shared;
    spares->shared = NULL;
    if (shared)
        return memset(shared, 0, offsetof(struct shared_state, cpu_holders));
    shared =
        mmap(NULL, sizeof(struct shared_state), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return shared == MAP_FAILED ? NULL : shared;
}

void confine_free_spares(struct confine_spares *spares)
{
    spare_group_remove(&spares->group);
    unmap_shared(spares->shared);
    spares->shared = NULL;
}

static void discard(struct confinement *confinement)
{
    unmap_shared(confinement->shared);
    meter_free(&confinement->meter);
    gpu_meter_free(&confinement->gpu_meter);
    arena_free(&confinement->arena);
    free(confinement);
}

struct confinement *confine_open_job(const struct spool *spool, struct run_id run,
                                     const struct confine_plan *plan, struct confine_spares *spares,
                                     struct error *err)
{
    struct confinement *job = xmalloc(sizeof *job);
    *job = (struct confinement){ .spool = spool, .run = run, .spares = spares };
    job->plan = plan =
        record_copy(&job->arena, &confine_plan_type, plan ? plan : &(struct confine_plan){ 0 });
    job->cpus = plan->cpus;
    job->gpus = plan->gpus;
    u64_vector denied = gpus_denied_files(&job->arena, plan);
    job->hides_gpus = denied.count;
    job->shared = take_shared(spares);
    if (!job->shared) {
        error_fill_errno(err, "cannot prepare to confine the job");
    } else if (cgroup_make_job(&job->group, &job->arena, cgroup_name(&job->arena, spool->id, run), plan,
                               &denied, &spares->group, err)) {
        job->shared->node_jobs = plan->node_jobs;
        job->shared->kernel_limit = (struct memory_limit){ MEMORY_LIMIT_REQUEST, plan->memory_bytes };
        binding_open_job(job);
        sampling_open(job);
        return job;
    }
    discard(job);
    return NULL;
}

struct confinement *confine_open_step(struct confinement *job, const struct confine_step *step,
                                      struct error *err)
{
    struct confinement *own = job;
    own->shared->had_steps = true;
    if (!cgroup_make_step(&own->group, &own->arena, step->id, step->alloc->tasks, err)) {
        discard(own);
        return NULL;
    }
    own->run.step = maybe_of(step->id);
    own->step = *step;
    own->gpus = step->alloc->gpus;
    own->is_rebinding = own->freeze_by_ms.set = false;
    const char *whole = variables_get(&(struct variables){ .entries = step->launch->context.environment },
                                      "SLURM_OOM_KILL_STEP");
    own->dies_whole = whole && !text_equal(whole, "0");
    binding_take_cpus(own);
    meter_free(&own->meter);
    sampling_open(own);
    return own;
}

static void enter(const struct confinement *confinement)
{
    binding_enter(confinement);
    memory_limit_enter(confinement);
}

pid_t confine_fork(struct confinement *confinement, uint32_t rank)
{
    if (!confinement->meter.tasks.count)
        /* The clock is restarted, because a Prolog or a hold may have delayed the start. */
        sampling_start_clock(confinement);
    pid_t child = cgroup_fork(&confinement->group);
    if (child == 0)
        enter(confinement);
    else if (child > 0)
        meter_add_task(&confinement->meter, child, rank);
    return child;
}

pid_t confine_fork_exempt(struct confinement *confinement)
{
    /* A group that is made later takes in no exempt process. */
    if (!confinement->meter.tasks.count)
        cgroup_complete(&confinement->group);
    pid_t child = cgroup_fork(&confinement->group);
    if (child == 0)
        enter(confinement);
    confine_exempt(confinement, child);
    return child;
}

struct confined_plan {
    const struct confinement *job;
    const struct vfork_plan *inner;
};

static bool prepare_confined(const void *context)
{
    const struct confined_plan *plan = context;
    if (!cgroup_join_v1(&plan->job->group))
        return false;
    enter(plan->job);
    return plan->inner->prepare(plan->inner->context);
}

pid_t confine_vfork(struct confinement *job, const struct vfork_plan *plan)
{
    uint64_t inherited_bytes = job->group.memory_path ? vfork_inherited_bytes() : UINT64_MAX;
    if (inherited_bytes > MAX_INHERITED_BYTES)
        return -1;
    sampling_start_clock(job);
    struct confined_plan confined = { job, plan };
    pid_t child =
        vfork_exec(&(struct vfork_plan){ prepare_confined, &confined, plan->words, plan->environment },
                   job->group.unified_fd);
    if (child > 0) {
        meter_add_task(&job->meter, child, 0);
        job->meter.inherited_bytes = inherited_bytes;
    }
    return child;
}

void confine_exempt(struct confinement *confinement, pid_t child)
{
    if (child > 0)
        meter_exempt(&confinement->meter, child);
}

void confine_signal(struct confinement *confinement, int signal, pid_t first_group)
{
    idleness_note_signal(&confinement->idleness, &confinement->meter, signal, confinement->spool->node,
                         &confinement->arena);
    /* Forking cannot outrun cgroup.kill. But in a job's group it would also kill the job's steps, so it is
     * used there only while there are none. */
    if (signal == SIGKILL && (confinement->group.is_step || !confinement->meter.exempt.count))
        cgroup_kill(&confinement->group);
    processes_signal_all_but(&confinement->meter.exempt, signal, first_group);
}

/* SIGSTOP comes first, because people and `ps` expect to see stopped processes. The freezer then holds any
 * process that escapes the signal, or that its owner wakes. */
void confine_freeze(struct confinement *confinement, bool frozen)
{
    int64_t now_ms = clock_steady_ms();
    confinement->freeze_by_ms.set = false;
    idleness_note_freeze(&confinement->idleness, frozen);
    if (!frozen) {
        cgroup_freeze(&confinement->group, false);
        confine_signal(confinement, SIGCONT, 0);
        return;
    }
    /* The second round catches a process that left its group during the first. */
    confine_signal(confinement, SIGSTOP, 0);
    confine_signal(confinement, SIGSTOP, 0);
    if (confinement->group.paths.unified || confinement->group.deferred_path) {
        confinement->freeze_by_ms = maybe_of(now_ms + STOP_TIMEOUT_MS);
        sampling_schedule_soon(confinement, now_ms);
    }
}

void confine_set_frozen_ms(struct confinement *confinement, uint64_t frozen_ms)
{
    confinement->meter.usage.frozen_ms = frozen_ms;
}

bool confine_catches_signal(const struct confinement *confinement, int signal)
{
    vector_each (entry, &confinement->meter.tree.processes) {
        if (process_catches(&entry->process, signal))
            return true;
    }
    return false;
}

pid_t confine_reap(struct confinement *confinement, int *status)
{
    siginfo_t ended = { 0 };
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0)
        return -1;
    if (!ended.si_pid)
        return 0;
    struct meter *meter = &confinement->meter;
    bool was_killed = ended.si_code == CLD_KILLED && ended.si_status == SIGKILL;
    if (was_killed)
        oom_note_killed(&confinement->oom, &meter->tree, ended.si_pid);
    meter_reap(meter, ended.si_pid, status);
    if (was_killed || (confinement->group.is_step && *status))
        sampling_look_for_kills(confinement);
    return ended.si_pid;
}

bool confine_ran_out_of_memory(const struct confinement *confinement)
{
    return confinement->oom.kills || confine_passed_gpu_share(confinement);
}

static void resize(struct confinement *job, const struct confine_update *update)
{
    struct confine_plan plan = *job->plan;
    plan.cpus = update->cpus;
    plan.memory_bytes = update->memory_bytes;
    plan.loan.count = 0;
    job->plan = record_copy(&job->arena, &confine_plan_type, &plan);
    job->cpus = job->plan->cpus;
    if (job->cpus.count)
        binding_revise(job, &job->plan->loan);
    if (!plan.memory_bytes)
        return;
    if (cgroup_change_memory(&job->group, plan.memory_bytes))
        job->shared->kernel_limit.bytes = plan.memory_bytes;
    if (job->oom.limit.bytes)
        job->oom.limit.bytes = plan.memory_bytes;
}

void confine_update(struct confinement *confinement, const struct confine_update *update)
{
    int64_t now_ms = clock_steady_ms();
    if (update->node_jobs)
        confinement->shared->node_jobs = update->node_jobs;
    if (update->resized)
        resize(confinement, update);
    memory_limit_update(confinement, update);
    if (update->has_loan && confinement->plan->borrows)
        binding_revise(confinement, &update->loan);
    if (confinement->is_rebinding)
        sampling_schedule_soon(confinement, now_ms);
    if (update->gpus.count)
        gpu_meter_take_readings(confinement, &update->gpus);
}

/* Nobody would remove a deferred group that one of the job's steps has made. */
static bool may_leave_group(const struct confinement *confinement)
{
    const struct cgroup *group = &confinement->group;
    if (group->is_step || confinement->has_outsiders)
        return false;
    return !confinement->shared->had_steps || !group->deferred_path || access(group->deferred_path, F_OK) < 0;
}

void confine_close(struct confinement *confinement, struct arena *arena, struct usage *usage,
                   const struct usage_series **series)
{
    sampling_finish(confinement, arena, usage, series);
    if (confinement->group.is_step)
        binding_return_cpus(confinement);
    struct shared_state *shared = confinement->shared;
    if (!may_leave_group(confinement) || !spare_group_keep(&confinement->spares->group, &confinement->group,
                                                           shared->kernel_limit.bytes, usage))
        cgroup_remove(&confinement->group);
    if (!shared->had_steps && !confinement->has_outsiders) {
        confinement->spares->shared = shared;
        confinement->shared = NULL;
    }
    discard(confinement);
}
