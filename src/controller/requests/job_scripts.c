#include "controller/requests/job_scripts.h"

#include "controller/loop/worker.h"
#include "core/site_scripts.h"
#include "model/slurm_variables.h"
#include "os/captured.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"
#include "os/spawn.h"
#include "os/users.h"

#include <stdatomic.h>

enum {
    THREADS = 16,
    THREADS_PER_USER = 8,
    MAX_OUTPUT_BYTES = 2048,
    UNWANTED_CHECK_MS = 200,
    CLOSING_GRACE_MS = 10000, /* A stopping controller gives the epilogs this long, all together. */
};

struct script_call {
    struct work_item work;
    struct arena arena;
    struct controller *controller;
    bool is_prolog;
    atomic_bool is_abandoned; /* The attempt has ended without waiting for this prolog. */
    const struct job *job;
    const char *program, *cluster_name, *dir;
    uint32_t timeout_s;
    bool has_succeeded;
};

struct job_scripts {
    /* Each kind has threads of its own, so that slow epilogs keep no job from starting. */
    struct worker *prolog_worker, *epilog_worker;
    struct map prologs;                   /* The calls that have not finished, by job id. */
    VECTOR(struct script_call *) epilogs; /* These wait for the commit that ends their attempts. */
    _Atomic int64_t closing_ms;           /* When the controller began to stop, or 0. */
};

/* Nothing of the job's own environment reaches the script. */
static const char **environment_of(struct script_call *call)
{
    struct arena *arena = &call->arena;
    const struct job *job = call->job;
    struct variables variables = { arena };
    slurm_variables_add_job(&variables,
                            &(struct job_description){ job, .user = user_name(arena, job->spec->uid),
                                                       .cluster_name = call->cluster_name });
    /* A job's record does not hold the bounds of its array. */
    string_vector unknown = text_split(arena, "COUNT,MIN,MAX,STEP", ",");
    vector_each (name, &unknown)
        variables_unset(&variables, arena_printf(arena, "SLURM_ARRAY_TASK_%s", *name));
    variables_set(&variables, "PATH",
                  arena_printf(arena, "%s:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                               program_commands_folder(arena)));
    variables_set(&variables, "ROTA_DIR", call->dir);
    variables_set(&variables, "SLURM_JOB_GROUP", group_name(arena, job->spec->gid));
    variables_set(&variables, "SLURM_JOB_WORK_DIR", job->spec->work_dir);
    variables_set(&variables, "SLURM_JOB_COMMENT", job->spec->comment);
    variables_set(&variables, "SLURM_JOB_CONSTRAINTS", job->spec->resources.constraint);
    variables_set_number(&variables, "SLURM_JOB_RESTART_COUNT", job->attempt - 1);
    variables_set(&variables, "SLURM_SCRIPT_CONTEXT",
                  call->is_prolog ? "prolog_slurmctld" : "epilog_slurmctld");
    if (!call->is_prolog) {
        const struct outcome *outcome =
            job->allocation->outcome ? job->allocation->outcome : &(struct outcome){ 0 };
        variables_set_number(&variables, "SLURM_JOB_EXIT_CODE", job_wait_status(job));
        variables_set(&variables, "SLURM_JOB_EXIT_CODE2",
                      arena_printf(arena, "%u:%u", outcome->exit_code, outcome->signal));
    }
    return variables_finish(&variables);
}

static bool is_unwanted(const struct script_call *call)
{
    int64_t closing_ms = call->controller->job_scripts->closing_ms;
    if (call->is_prolog)
        return closing_ms || call->is_abandoned;
    return closing_ms && clock_steady_ms() >= closing_ms + CLOSING_GRACE_MS;
}

static bool run_program(struct script_call *call, int output, struct error *err)
{
    const char *words[] = { call->program, NULL };
    pid_t pid = spawn(&(struct spawn){ words, environment_of(call), SPAWN_FDS(SPAWN_DEV_NULL, output, output),
                                       .close_other_fds = true, .work_dir = "/", .group = SPAWN_NEW_SESSION },
                      err);
    if (pid < 0)
        return false;
    int64_t deadline_ms = call->timeout_s ? clock_steady_ms() + INT64_C(1000) * call->timeout_s : INT64_MAX;
    int status = 0;
    while (
        !captured_await(pid, UNWANTED_CHECK_MS, (const int[]){ output, output }, MAX_OUTPUT_BYTES, &status)) {
        if (is_unwanted(call) || clock_steady_ms() >= deadline_ms) {
            spawn_kill(pid, NULL);
            return error_set(err, ERR_TIMEOUT, "%s did not finish within %u s", call->program,
                             call->timeout_s);
        }
    }
    return !status || error_set(err, ERR_HOOK, "%s failed", call->program);
}

static void run(struct work_item *work)
{
    struct script_call *call = CONTAINER_OF(work, struct script_call, work);
    AUTO_CLOSE int output = captured_open();
    struct error err;
    call->has_succeeded = !is_unwanted(call) && run_program(call, output, &err);
    const char *said = captured_read(&call->arena, output, MAX_OUTPUT_BYTES);
    if (*said)
        log_info("job %" PRIu64 ": %s says: %s", call->job->id, call->program, said);
    if (call->has_succeeded)
        return;
    if (!is_unwanted(call))
        log_warning("job %" PRIu64 ": %s error: %s", call->job->id,
                    call->is_prolog ? "PrologSlurmctld" : "EpilogSlurmctld", err.text);
    else if (!call->is_prolog)
        log_warning("job %" PRIu64 ": EpilogSlurmctld error: the controller stopped before it had finished",
                    call->job->id);
}

static void discard(struct work_item *work)
{
    struct script_call *call = CONTAINER_OF(work, struct script_call, work);
    arena_free(&call->arena);
    free(call);
}

static struct script_call *call_new(struct controller *controller, const struct job *job, const char *program)
{
    const struct config *config = core_config(controller->core);
    struct script_call *call = xmalloc(sizeof *call);
    *call = (struct script_call){ { .run = run, .finish = discard, .uid = job->spec->uid },
                                  .controller = controller,
                                  .dir = controller->dir,
                                  .timeout_s = config->prolog_epilog_timeout_s };
    call->job = record_copy(&call->arena, &job_type, job);
    call->program = arena_strdup(&call->arena, program);
    call->cluster_name = arena_strdup(&call->arena, config->cluster_name);
    return call;
}

static void finish_prolog(struct work_item *work);

static void start_prolog_if_awaited(struct controller *controller, uint64_t id)
{
    struct job_scripts *scripts = controller->job_scripts;
    AUTO_ARENA struct arena arena = { 0 };
    const struct job *job = core_find_job(controller->core, id, &arena);
    if (!job || !core_awaits_prolog(job) || map_get_id(&scripts->prologs, id))
        return;
    /* The key may have been removed since the job started. */
    struct script_call *call =
        call_new(controller, job, text_or(core_config(controller->core)->controller_prolog, "true"));
    call->is_prolog = true;
    call->work.finish = finish_prolog;
    map_put_id(&scripts->prologs, id, call);
    worker_submit(scripts->prolog_worker, &call->work);
}

static void finish_prolog(struct work_item *work)
{
    const struct script_call *call = CONTAINER_OF(work, struct script_call, work);
    struct controller *controller = call->controller;
    struct run_id id = { call->job->id, call->job->attempt };
    map_put_id(&controller->job_scripts->prologs, id.job, NULL);
    if (!is_unwanted(call))
        core_controller_prolog_ended(controller->core, clock_wall_ms(), &id, call->has_succeeded);
    if (!controller->job_scripts->closing_ms)
        start_prolog_if_awaited(controller, id.job); /* A later attempt may have started meanwhile. */
    discard(work);
}

static void drop_waiting_epilogs(struct job_scripts *scripts)
{
    vector_each (call, &scripts->epilogs)
        discard(&(*call)->work);
    vector_free(&scripts->epilogs);
}

void job_scripts_on_new_core(struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    drop_waiting_epilogs(controller->job_scripts);
    u64_vector ids = core_list_awaiting_prolog(controller->core, &arena);
    vector_each (id, &ids)
        start_prolog_if_awaited(controller, *id);
}

void job_scripts_on_collected(struct controller *controller, const struct changes *changes)
{
    struct job_scripts *scripts = controller->job_scripts;
    const char *program = core_config(controller->core)->controller_epilog;
    vector_each (job, &changes->ended) {
        struct script_call *prolog = map_get_id(&scripts->prologs, job->id);
        if (prolog && prolog->job->attempt == job->attempt)
            prolog->is_abandoned = true;
        if (program && job->allocation)
            vector_push(&scripts->epilogs, call_new(controller, job, program));
    }
}

void job_scripts_on_durable(struct controller *controller, const struct changes *changes)
{
    struct job_scripts *scripts = controller->job_scripts;
    vector_each (call, &scripts->epilogs)
        worker_submit(scripts->epilog_worker, &(*call)->work);
    scripts->epilogs.count = 0;
    vector_each (effect, &changes->effects) {
        if (effect->kind == EFFECT_LAUNCH && effect->launch.alloc == 0 &&
            effect->launch.desired.awaits_prolog)
            start_prolog_if_awaited(controller, effect->launch.desired.run.job);
    }
}

void job_scripts_open(struct controller *controller)
{
    struct job_scripts *scripts = xcalloc(1, sizeof *scripts);
    scripts->prolog_worker = worker_new_shared(controller->base, THREADS, THREADS_PER_USER);
    scripts->epilog_worker = worker_new_shared(controller->base, THREADS, THREADS_PER_USER);
    controller->job_scripts = scripts;
}

void job_scripts_close(struct controller *controller)
{
    struct job_scripts *scripts = controller->job_scripts;
    scripts->closing_ms = clock_steady_ms();
    worker_free(scripts->prolog_worker);
    worker_free(scripts->epilog_worker);
    drop_waiting_epilogs(scripts);
    map_free(&scripts->prologs, NULL);
    free(scripts);
}
