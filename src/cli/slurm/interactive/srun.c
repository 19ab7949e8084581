/* srun runs tasks as a step. Inside a job, the step belongs to that job. Outside a job, srun first makes a
 * job for the step. */
#include "base/text.h"
#include "cli/common/context.h"
#include "cli/slurm/interactive/broadcast.h"
#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/interactive/launch_address.h"
#include "cli/slurm/interactive/srun_plan.h"
#include "cli/slurm/interactive/step_streams.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/become_user.h"
#include "cli/slurm/submit/verbose.h"
#include "cli/slurm/submit/warnings.h"
#include "model/step_layout.h"
#include "os/spawn.h"

#include <string.h>
#include <unistd.h>

static struct task_end failure(int status)
{
    return (struct task_end){ (uint32_t)status };
}

/* Runs the program of --prolog or --epilog on this host. As in Slurm, the program gets the step's command as
 * its arguments, and its exit status is ignored. */
static void run_hook(const struct invocation *cmd, const char *program, const string_vector *command)
{
    if (!program || !*program || text_equal_nocase(program, "none"))
        return;
    string_vector words = { 0 };
    arena_push(cmd->arena, &words, program);
    vector_each (word, command)
        arena_push(cmd->arena, &words, *word);
    struct error err;
    pid_t pid = interrupts_spawn(cmd->arena, &words, (const char *const *)environ, &err);
    if (pid < 0)
        command_fail(cmd, 1, "%s", err.text);
    else
        spawn_await(pid, SPAWN_NO_TIMEOUT, NULL);
}

/* Copies the program to the step's nodes for --bcast, and changes the launch to run the copy. */
static int broadcast_program(struct srun_plan *plan, const struct attended_job *attended_job,
                             const struct job_step *step)
{
    struct arena *arena = attended_job->cmd->arena;
    const char *path = plan->request.broadcast_path;
    if (!*path || path[strlen(path) - 1] == '/')
        path = arena_printf(arena, "%sslurm_bcast_%" PRIu64 ".%u", path, step->job, step->id);
    string_vector nodes = step_node_names(arena, step);
    struct broadcast broadcast = { step->job, text_join(arena, &nodes, ","), plan->launch.words.items[0],
                                   context_path_under(arena, plan->launch.work_dir, path), .replace = true };
    plan->launch.words.items[0] = broadcast.destination;
    return broadcast_file(attended_job, &broadcast);
}

static bool assign_tasks(struct arena *arena, struct srun_plan *plan, const struct job_step *step,
                         struct error *err)
{
    vector_each (host, &plan->task_hosts) {
        uint32_t node;
        if (!step_find_node(step, *host, &node))
            return error_set(err, ERR_INVALID,
                             "node %.80s is not one of the step's; choose from $SLURM_JOB_NODELIST", *host);
        arena_push(arena, &plan->launch.task_nodes, node);
    }
    return !plan->request.multi_prog ||
           multi_prog_assign(arena, &plan->programs, (uint32_t)step_task_count(step), &plan->launch, err) ||
           error_wrap(err, "%s", plan->launch.words.items[0]);
}

static int make_step(struct srun_plan *plan, struct attended_job *attended_job, struct granted_step *granted)
{
    struct step_request *step = &plan->step;
    *granted = attended_job->first_step;
    if (granted->grant)
        return 0;
    if (attended_job->start)
        step_request_fill_job(step, &attended_job->start->job);
    if (plan->task_hosts.count) {
        struct resources *shape = &step->resources;
        shape->min_nodes = shape->max_nodes = shape->tasks_per_node = 0;
        shape->tasks = (uint32_t)plan->task_hosts.count;
        shape->nodelist = text_join(attended_job->cmd->arena, &plan->task_hosts, ",");
    }
    /* Some releases of Slurm pass a job's --cpus-per-task on to its steps and others do not, and scripts rely
     * on either behaviour. So a step that does not fit with the inherited value is tried again without it. */
    struct step_request smaller = *step;
    smaller.resources.cpus_per_task = 0;
    return attended_job_make_step(attended_job, step, plan->inherits_cpus ? &smaller : NULL, granted);
}

static struct task_end run_step(struct srun_plan *plan, struct attended_job *attended_job,
                                bool *has_succeeded)
{
    const struct invocation *cmd = attended_job->cmd;
    const struct srun_request *request = &plan->request;
    struct granted_step granted;
    int status = make_step(plan, attended_job, &granted);
    if (status)
        return failure(status);
    struct step_watch watch = { attended_job, granted.ticket,
                                .on_interrupt = request->quit_on_interrupt ? INTERRUPT_STOPS
                                                : request->disable_status  ? INTERRUPT_PASSES
                                                                           : INTERRUPT_REPORTS };
    struct error err;
    if (!assign_tasks(cmd->arena, plan, &granted.ticket->step, &err) ||
        !step_streams_connect(request, &plan->launch, &watch, &err))
        return failure(command_fail(cmd, warnings_error_status(), "%s", err.text));
    if (request->broadcast_path && (status = broadcast_program(plan, attended_job, &granted.ticket->step)))
        return failure(status);
    environment_put(cmd->arena, &plan->launch.context.environment,
                    arena_printf(cmd->arena, "SLURM_LAUNCH_NODE_IPADDR=%s",
                                 launch_address_find(cmd->arena, granted.ticket)));

    verbose_report_job(cmd, &request->shared.job, &granted.ticket->job);
    verbose_report_step(cmd, &request->shared.job, "launching", &granted.ticket->step);
    run_hook(cmd, request->prolog, &plan->launch.words);
    struct task_end end = step_watch_launch(&watch, granted.grant, &plan->launch);
    *has_succeeded = !task_end_status(end) && !watch.was_stopped;
    run_hook(cmd, request->epilog, &plan->launch.words);
    return end;
}

/* Whether srun runs inside a step of the job. The test uses rota's own variable, because tools often unset
 * Slurm's. */
static bool is_in_a_step_of(uint64_t job)
{
    return text_after(text_or(getenv("ROTA_RUN_STEP"), ""), short_text_printf("%" PRIu64 ".", job).text);
}

static int run_plan(const struct invocation *cmd, struct srun_plan *plan)
{
    AUTO_ATTENDED_JOB struct attended_job attended_job = { cmd, &plan->request.shared, .interrupts = -1 };
    int status = attended_job_connect(&attended_job, &plan->request.ignored_signals);
    if (status)
        return status;
    if (plan->request.shared.job.test_only)
        return attended_job_try(&attended_job, &plan->submission);
    status = plan->in_job ? attended_job_find_job(&attended_job, &plan->job, &plan->step.job)
                          : attended_job_obtain(&attended_job, &plan->submission,
                                                plan->task_hosts.count ? NULL : &plan->step);
    if (status)
        return status;
    /* An srun inside a step must overlap, because otherwise it would wait for ever for the step that started
     * it. */
    plan->step.overlap |= plan->in_job && is_in_a_step_of(plan->step.job);
    bool has_succeeded = false;
    struct task_end end = run_step(plan, &attended_job, &has_succeeded);
    /* The nodes report a step's success, so closing the connection is enough to end the job. srun must
     * release the job itself after a failure, or if it has lost its controller, because the next controller
     * may not know the step. */
    if (!has_succeeded || attended_job.attachment.was_away)
        attended_job_release(&attended_job, end.exit_code, end.signal);
    return task_end_status(end);
}

int srun_main(struct invocation *cmd)
{
    /* The command line is first read without the environment. Inside a job, an option that was typed is
     * treated differently from an option that was inherited. */
    struct srun_request typed = { 0 };
    struct option_parser parser = attended_request_parser(cmd->arena, &srun_options, &typed);
    struct error err;
    if (!options_parse(&parser, &cmd->words, &err))
        return warnings_bad_request(cmd, &err);
    if (typed.shared.job.help)
        return command_help(
            cmd, "[OPTION]... COMMAND [ARGUMENT]...",
            "Run tasks on the cluster: as a step of the job that this is in, or as a job of their own.",
            &parser);
    if (typed.shared.job.version)
        return slurm_print_version();
    if (typed.list_mpi)
        return fputs(mpi_mode_list(), stdout) < 0;

    struct srun_plan plan = { 0 };
    if (!srun_plan_make(cmd, &typed, &plan, &err))
        return warnings_bad_request(cmd, &err);
    warnings_print(cmd, &plan.request.shared.job, &plan.request.shared.job.submission.spec.warnings);
    if (plan.in_job)
        become_user_permanently();
    return run_plan(cmd, &plan);
}
