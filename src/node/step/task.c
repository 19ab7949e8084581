#include "node/step/task.h"

#include "model/container_guard.h"
#include "model/step_layout.h"
#include "node/exec/streams.h"
#include "node/exec/user_program.h"
#include "node/step/task_hooks.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PMI_FD = 3,
    GATE_EXIT_FD,
    GATE_ENTRY_FD,
    DESCRIPTOR_COUNT,
};

/* The task's process never returns from this file, so it frees nothing. */
static struct arena arena;

static uint32_t rank_of(const struct task *task)
{
    return task->description.ranks.items[task->description.local_id];
}

/* The line has Slurm's prefix, which tools look for. */
static void print_error(const char *text)
{
    AUTO_BUFFER struct buffer line = { 0 };
    text_append_printable(&line, text);
    dprintf(STDERR_FILENO, "slurmstepd: error: %s\n", buffer_text(&line));
}

static _Noreturn void give_up(const struct task *task, const struct error *cause, int status)
{
    if (!atomic_flag_test_and_set(&task->failure->is_claimed)) {
        task->failure->cause = *cause;
        task->failure->is_written = true;
    }
    print_error(cause->text);
    _exit(status);
}

static const char *fill_in(const char *word, uint32_t rank, size_t offset)
{
    AUTO_BUFFER struct buffer text = { 0 };
    for (const char *at = word; *at; at++) {
        if (at[0] == '%' && (at[1] == 't' || at[1] == 'o'))
            buffer_printf(&text, "%zu", *++at == 't' ? rank : offset);
        else
            buffer_append(&text, at, 1);
    }
    return arena_strdup(&arena, buffer_text(&text));
}

/* Returns the rank's command: the launch's, or else the rank's line of --multi-prog with %t and %o filled
 * in. */
static string_vector command_of(const struct step_launch *launch, uint32_t rank)
{
    vector_each (program, &launch->programs) {
        for (size_t offset = 0; offset < program->ranks.count; offset++) {
            if (program->ranks.items[offset] != rank)
                continue;
            string_vector words = { 0 };
            vector_each (word, &program->words)
                arena_push(&arena, &words, fill_in(*word, rank, offset));
            return words;
        }
    }
    return (string_vector){ launch->words.items, launch->words.count, 0 };
}

static void settle_descriptors(const struct task *task)
{
    /* A missing stream gets the shepherd's stdin, which is /dev/null open for reading and writing. Until the
     * task has opened its own error file, its errors go to its output. */
    int in = MAX(task->streams[STREAM_IN], STDIN_FILENO), out = MAX(task->streams[STREAM_OUT], STDIN_FILENO);
    int errors = task->streams[STREAM_ERR] >= 0 ? task->streams[STREAM_ERR] : out;
    child_keep_only((int[]){ in, out, errors, task->pmi_fd, task->gate[0], task->gate[1] }, DESCRIPTOR_COUNT);
}

static bool has_terminal(const struct task *task)
{
    return task->launch->terminal && rank_of(task) == 0;
}

static const char *enter_work_dir(const char *folder)
{
    if (chdir(folder) == 0)
        return folder;
    print_error(
        arena_printf(&arena, "couldn't chdir to `%s': %s: going to /tmp instead", folder, strerror(errno)));
    return chdir("/tmp") == 0 ? "/tmp" : "/";
}

static const char *locate(const struct task *task, const char *pattern)
{
    const struct job_place *place = task->place;
    struct path_facts facts = { place->owner->name, place->spool->node, task->step.step,
                                task->launch->first_node + task->description.node, rank_of(task) };
    return pattern ? output_path_expand(&arena, pattern, task->launch->work_dir, &place->launch->job, &facts)
                   : NULL;
}

static bool open_output(const struct task *task, const char *pattern, int stream_fd, struct error *err)
{
    struct output_target target = { locate(task, pattern), pattern, &task->place->launch->job,
                                    !task->launch->append };
    return !pattern || streams_open_output(&target, stream_fd, err);
}

static bool open_files(const struct task *task, struct error *err)
{
    const struct step_launch *launch = task->launch;
    const char *in = locate(task, launch->stdin_path);
    return has_terminal(task) || (open_output(task, launch->stdout_path, STDOUT_FILENO, err) &&
                                  open_output(task, launch->stderr_path, STDERR_FILENO, err) &&
                                  (!in || streams_open_input(in, err)));
}

static void pass_gate(void)
{
    char nothing;
    close(GATE_ENTRY_FD);
    while (read(GATE_EXIT_FD, &nothing, 1) < 0 && errno == EINTR)
        continue;
    close(GATE_EXIT_FD);
}

static void add_defaults(struct variables *environment, const string_vector *defaults)
{
    vector_each (entry, defaults) {
        if (!variables_get(environment, arena_copy(&arena, *entry, strcspn(*entry, "="))))
            variables_put(environment, *entry);
    }
}

static struct variables make_environment(const struct task *task, const struct job_context *context,
                                         const char *folder)
{
    struct environment_facts facts = child_environment_facts(task->place, context, &arena);
    facts.allocation = task->allocation;
    struct task_description description = task->description;
    description.pid = facts.script_pid;
    struct variables environment = task->launch->as_script
                                       ? environment_for_script(&arena, &facts)
                                       : environment_for_task(&arena, &facts, &description);
    if (task->launch->first_node)
        variables_set_number(&environment, "SLURM_NODEID", task->launch->first_node + description.node);
    variables_put_all(&environment, &task->launch->overrides);
    variables_set(&environment, "PWD", folder);
    variables_put(&environment, spool_run_mark(&arena, task->place->record_name, task->step));
    if (task->provision) {
        variables_put_all(&environment, &task->provision->variables);
        add_defaults(&environment, &task->provision->defaults);
    }
    if (task->pmi_fd >= 0)
        variables_set_number(&environment, "PMI_FD", PMI_FD);
    return environment;
}

static _Noreturn void exec_program(const struct task *task, const struct variables *environment)
{
    string_vector words = container_guard_remove(command_of(task->launch, rank_of(task)));
    if (task->launch->runs_helper && words.count)
        words.items[0] =
            arena_printf(&arena, "%s/../libexec/%s", task->place->commands_folder, words.items[0]);
    int cause = user_program_exec(
        &(struct user_program){ words, variables_finish(environment), .searches_path = true });
    struct error err;
    error_fill(&err, ERR_SYSTEM, "execve(): %s: %s", words.count ? words.items[0] : "", strerror(cause));
    give_up(task, &err, cause);
}

static bool prepare(const struct task *task, struct variables *environment, struct error *err)
{
    const struct step_launch *launch = task->launch;
    const struct job_place *place = task->place;
    if (!has_terminal(task))
        setpgid(0, 0);
    else if (setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
        return error_errno(err, "cannot take the terminal");
    const struct job_context *job_context = place->context;
    if (!child_become_owner(place, job_context, err))
        return false;
    const struct job_context *context =
        launch->as_script && place->launch->job.spec->kind == JOB_BATCH ? job_context : &launch->context;
    umask(context->umask);
    /* The script or an earlier task may have made the scratch folder already, so a failure is ignored. */
    scratch_make(&place->scratch, &place->launch->job, &(struct error){ 0 });
    if (!open_files(task, err))
        return false;
    if (task->gate[0] >= 0)
        pass_gate();
    *environment = make_environment(task, context, enter_work_dir(launch->work_dir));
    if (!confine_bind_task(task->confinement, task->description.local_id, rank_of(task), environment, err))
        return false;
    confine_name_gpus(task->confinement, environment);
    child_apply_limits(place, job_context, context);

    bool labels = launch->label_files && !has_terminal(task);
    /* What the site's scripts print would damage the streams of rota's own steps, such as those of ssh. */
    bool is_internal = task->description.step->id >= FIRST_INTERNAL_STEP;
    struct task_monitoring monitoring = { launch->task_epilog,
                                          { labels && launch->stdout_path, labels && launch->stderr_path },
                                          has_terminal(task) };
    monitoring.site_epilog = is_internal ? NULL : place->cluster->task_epilog;
    if (labels)
        monitoring.label = task_label(rank_of(task), step_task_count(task->description.step));
    return task_hooks_monitor(&monitoring, environment, err) &&
           task_hooks_run_prolog(is_internal ? NULL : place->cluster->task_prolog, environment, err) &&
           task_hooks_run_prolog(launch->task_prolog, environment, err);
}

_Noreturn void task_become(const struct task *task)
{
    struct variables environment;
    struct error err;
    settle_descriptors(task);
    if (prepare(task, &environment, &err) && container_enter(task->container, &environment, &err))
        exec_program(task, &environment);
    give_up(task, &err, EXIT_FAILURE);
}
