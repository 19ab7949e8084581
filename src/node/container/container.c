#include "node/container/container.h"

#include "node/confine/process_tree.h"
#include "node/container/folder.h"
#include "node/container/holder.h"
#include "node/container/join.h"
#include "os/clock.h"
#include "os/files.h"

#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REMOVAL_TIMEOUT_MS = 60 * 1000,
    SAVE_TIMEOUT_MS = 30 * 60 * 1000,
    QUIET_WAIT_S = 3,
    LOG_BYTES = 64 * 1024,
};

/* What a shepherd shares with the keeper and the tasks. */
struct container_report {
    /* This is 0 until the keeper has finished, and is -1 after a failure. The tasks wait on it as a futex,
     * because they keep no descriptor of their shepherd's. */
    _Atomic pid_t holder;
    struct error failure;
    atomic_flag is_log_shown;
    char log[LOG_BYTES];
};

struct container {
    struct arena arena;
    const struct job_place *place;
    struct confinement *confinement;
    struct container_plan plan;
    struct container_report *report;
    pid_t helper; /* The keeper, and later the closer. This is 0 while neither runs. */
    struct maybe closing_since_ms;
    bool saves; /* A step is saved only by its first node, because the nodes may share the path. */
};

static void publish(struct container_report *report, pid_t holder)
{
    report->holder = holder;
    syscall(SYS_futex, &report->holder, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static const char *absolute(struct arena *arena, const char *folder, const char *path)
{
    return !path || *path == '/'
               ? path
               : arena_printf(arena, "%s/%s", folder, text_or(text_after(path, "./"), path));
}

static void resolve_paths(struct container_plan *plan, const char *work_dir)
{
    struct container_spec *spec = &plan->spec;
    if (spec->image && container_image_is_path(spec->image))
        spec->image = absolute(plan->arena, work_dir, spec->image);
    spec->save_path = absolute(plan->arena, work_dir, spec->save_path);
    vector_each (mount, &spec->mounts) {
        if (mount->kind == MOUNT_BIND)
            mount->source = absolute(plan->arena, work_dir, mount->source);
        mount->target = absolute(plan->arena, "", mount->target);
    }
}

static bool has_gpus(const struct variables *environment, const char *variable, const char *driver)
{
    return *text_or(variables_get(environment, variable), "") && access(driver, F_OK) == 0;
}

static void describe_node(struct container *container, const struct container_request *request)
{
    struct container_plan *plan = &container->plan;
    const struct job_place *place = container->place;
    struct environment_facts facts = child_environment_facts(place, request->context, plan->arena);
    struct variables *environment = &plan->environment;
    *environment = request->task ? environment_for_task(plan->arena, &facts, request->task)
                                 : environment_for_script(plan->arena, &facts);
    confine_name_gpus(container->confinement, environment);
    plan->has_nvidia_gpus = has_gpus(environment, "CUDA_VISIBLE_DEVICES", "/dev/nvidiactl");
    plan->has_amd_gpus = has_gpus(environment, "ROCR_VISIBLE_DEVICES", "/dev/kfd");
    plan->is_root = getuid() == 0;
    plan->home = text_or(variables_get(environment, "HOME"), text_or(place->owner->home, "/"));
    variables_set(environment, "HOME", plan->home);
    if (!variables_get(environment, "PATH"))
        variables_set(environment, "PATH", getenv("PATH"));
    /* The submitter's login session may not exist on this node, and a runtime must not use its bus to leave
     * the job. */
    if (access(text_or(variables_get(environment, "XDG_RUNTIME_DIR"), ""), W_OK) < 0)
        variables_unset(environment, "XDG_RUNTIME_DIR");
    variables_unset(environment, "DBUS_SESSION_BUS_ADDRESS");
    /* These two may name files that only the image has. */
    variables_unset(environment, "LD_PRELOAD");
    if (access(text_or(variables_get(environment, "TMPDIR"), ""), W_OK) < 0)
        variables_unset(environment, "TMPDIR");
}

static bool become_owner(const struct job_place *place, struct error *err)
{
    setpgid(0, 0);
    child_keep_only((int[]){ STDIN_FILENO, STDIN_FILENO, STDIN_FILENO }, 3);
    return child_become_owner(place, place->context, err);
}

/* As a subreaper, the keeper stays above a runtime's helpers that leave their parents. */
static _Noreturn void keep(struct container *container, const struct container_request *request)
{
    struct container_plan *plan = &container->plan;
    struct container_report *report = container->report;
    struct buffer log = { 0 };
    pid_t holder = -1;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (become_owner(container->place, &report->failure) &&
        (chdir(request->work_dir) == 0 || chdir("/") == 0)) {
        describe_node(container, request);
        const char *site_runtime = container->place->cluster->container_runtime;
        const char *wanted =
            text_or(variables_get(&plan->environment, "ROTA_CONTAINER_RUNTIME"), site_runtime);
        holder = holder_obtain(plan, wanted && *wanted ? wanted : NULL, &log, &report->failure);
    }
    if (holder > 0 && plan->spec.shows_entrypoint_log)
        snprintf(report->log, sizeof report->log, "%s", buffer_text(&log));
    publish(report, holder);
    while (holder > 0 && wait(NULL) > 0)
        continue;
    _exit(0);
}

static struct container *container_new(const struct job_place *place, struct confinement *confinement,
                                       struct error *err)
{
    void *report = mmap(NULL, sizeof(struct container_report), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED) {
        error_fill_errno(err, "cannot prepare to start the container");
        return NULL;
    }
    struct container *container = xmalloc(sizeof *container);
    *container = (struct container){
        .place = place, .confinement = confinement, .plan.arena = &container->arena, .report = report
    };
    return container;
}

static void container_free(struct container *container)
{
    munmap(container->report, sizeof *container->report);
    arena_free(&container->arena);
    free(container);
}

static bool make_plan(struct container *container, const struct container_request *request, struct error *err)
{
    struct arena *arena = &container->arena;
    const struct job_place *place = container->place;
    const struct task_description *task = request->task;
    string_vector environment = { 0 }; /* The container may outlive the context. */
    vector_each (entry, &request->context->environment)
        arena_push(arena, &environment, arena_strdup(arena, *entry));
    struct container_spec spec;
    if (!container_spec_parse(arena, &environment, &spec, err))
        return false;
    const char *folder = container_folder_choose(arena, place->spool, place->record_name,
                                                 place->cluster->container_folder, err);
    if (!folder)
        return false;
    const char *subfolder = spec.name ? arena_printf(arena, "named-%s", spec.name)
                            : task    ? arena_printf(arena, "step-%u", task->step->id)
                                      : "script";
    container->plan = container_folder_plan(arena, folder, subfolder);
    if (!task)
        arena_push(arena, &spec.mounts,
                   (struct container_mount){ MOUNT_BIND, place->script_path, place->script_path, "ro" });
    container->plan.spec = spec;
    container->saves = spec.save_path && (!task || task->node == 0);
    resolve_paths(&container->plan, request->work_dir);
    return true;
}

static bool start_keeper(struct container *container, const struct container_request *request,
                         struct error *err)
{
    container->helper = confine_fork_exempt(container->confinement);
    if (container->helper == 0)
        keep(container, request);
    return container->helper > 0 || error_errno(err, "cannot fork");
}

bool container_open(const struct container_request *request, struct container **opened, struct error *err)
{
    *opened = NULL;
    if (!request->context || !container_spec_is_wanted(&request->context->environment))
        return true;
    struct container *container = container_new(request->place, request->confinement, err);
    if (container && make_plan(container, request, err) && start_keeper(container, request, err))
        *opened = container;
    else if (container)
        container_free(container);
    return *opened;
}

/* Fetching an image can take minutes, so a person at a terminal is told why nothing happens. */
static void await_keeper(const struct container *container)
{
    _Atomic pid_t *holder = &container->report->holder;
    if (!*holder && isatty(STDERR_FILENO))
        syscall(SYS_futex, holder, FUTEX_WAIT, 0, &(struct timespec){ .tv_sec = QUIET_WAIT_S }, NULL, 0);
    if (!*holder && isatty(STDERR_FILENO))
        dprintf(STDERR_FILENO, "rota: preparing the container on %s\n", container->place->spool->node);
    while (!*holder)
        syscall(SYS_futex, holder, FUTEX_WAIT, 0, NULL, NULL, 0);
}

bool container_enter(const struct container *container, struct variables *environment, struct error *err)
{
    if (!container)
        return true;
    struct container_report *report = container->report;
    const struct container_spec *spec = &container->plan.spec;
    await_keeper(container);
    if (!atomic_flag_test_and_set(&report->is_log_shown))
        fd_write_all(STDERR_FILENO, report->log, strnlen(report->log, sizeof report->log));
    *err = report->failure;
    return (report->holder > 0 && container_join(report->holder, spec, environment, err)) ||
           error_wrap(err, "cannot start the container %.200s", text_or(spec->name, spec->image));
}

pid_t container_keeper(const struct container *container)
{
    return container ? container->helper : 0;
}

bool container_is_all_that_runs(const struct container *container)
{
    uint32_t keeper = (uint32_t)container_keeper(container);
    return keeper && !process_tree_has_others(&(u32_vector){ &keeper, 1 });
}

void container_note_exit(struct container *container, pid_t child)
{
    if (!container || child != container->helper)
        return;
    container->helper = 0;
    if (container->report->holder)
        return;
    error_fill(&container->report->failure, ERR_SYSTEM,
               "its preparation was killed; it may need more memory");
    publish(container->report, -1);
}

void container_kill(const struct container *container)
{
    if (container_keeper(container))
        kill(container->helper, SIGKILL);
}

/* The image is written under another name first, so that a failure leaves an earlier image whole. */
static bool save(struct container_plan plan, struct error *err)
{
    const char *path = plan.spec.save_path;
    const char *unfinished = arena_printf(plan.arena, "%s.%d.part", path, getpid());
    if (!container_folder_recall(&plan))
        return error_set(err, ERR_SYSTEM, "its folder %s has gone", plan.folder);
    bool is_saved = plan.runtime->save(&plan, unfinished, err) &&
                    (rename(unfinished, path) == 0 || error_errno(err, "cannot rename the new file"));
    unlink(unfinished);
    return is_saved;
}

/* `job_folder` is NULL for a step. */
static _Noreturn void become_closer(const struct container *container, const char *job_folder)
{
    struct container_plan plan = container->plan;
    struct error *failure = &container->report->failure;
    if (!become_owner(container->place, failure))
        _exit(1);
    if (container->saves && save(plan, failure))
        failure->code = ERR_NONE;
    if (job_folder)
        container_folder_remove_all(job_folder);
    else if (!plan.spec.name)
        container_folder_remove(plan);
    _exit(0);
}

static bool start_closer(struct container *container, const char *job_folder, bool was_stopped)
{
    container->closing_since_ms = maybe_of(clock_steady_ms());
    container->saves &= container->report->holder > 0 && !was_stopped;
    error_fill(&container->report->failure, ERR_TIMEOUT, "the runtime did not finish");
    container->helper = confine_fork_exempt(container->confinement);
    if (container->helper == 0)
        become_closer(container, job_folder);
    container->helper = MAX(container->helper, 0);
    return container->helper;
}

bool container_start_closing_step(struct container *container, bool was_stopped)
{
    return container && !container->closing_since_ms.set && start_closer(container, NULL, was_stopped);
}

bool container_start_closing_job(const struct job_place *place, struct container **script, bool was_stopped)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *folder =
        place->confinement ? container_folder_find(&arena, place->spool, place->record_name) : NULL;
    if (!folder)
        return false;
    container_folder_forget(place->spool, place->record_name);
    if (!*script)
        *script = container_new(place, place->confinement, &(struct error){ 0 });
    return *script && start_closer(*script, folder, was_stopped);
}

struct maybe container_closing_until_ms(const struct container *container, bool is_stopped)
{
    if (!container || !container->closing_since_ms.set || !container->helper)
        return (struct maybe){ 0 };
    int64_t until_ms = container->closing_since_ms.value +
                       (container->saves && !is_stopped ? SAVE_TIMEOUT_MS : REMOVAL_TIMEOUT_MS);
    return clock_steady_ms() < until_ms ? maybe_of(until_ms) : (struct maybe){ 0 };
}

bool container_close(struct container *container, struct error *err)
{
    if (!container)
        return true;
    const struct error *failure = &container->report->failure;
    bool is_done = !container->saves || failure->code == ERR_NONE ||
                   error_set(err, ERR_SYSTEM, "cannot save the container as %.200s: %.500s",
                             container->plan.spec.save_path, failure->text);
    container_free(container);
    return is_done;
}

void container_remove_abandoned(const struct spool *spool, const char *record_name, uint32_t uid,
                                uint32_t gid)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *folder = container_folder_find(&arena, spool, record_name);
    if (!folder)
        return;
    container_folder_forget(spool, record_name);
    scratch_remove_abandoned(folder, uid, gid);
}
