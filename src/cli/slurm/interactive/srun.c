/* srun: runs tasks as a step, in the job that it finds itself in or in one that it makes. */
#include "base/text.h"
#include "cli/context.h"
#include "cli/slurm/interactive/broadcast.h"
#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/interactive/launch_address.h"
#include "cli/slurm/interactive/srun_plan.h"
#include "cli/slurm/interactive/step_streams.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/become_user.h"
#include "cli/slurm/submit/job_notices.h"
#include "model/step_layout.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct task_end failure(int status)
{
    return (struct task_end){ (uint32_t)status };
}

/* As in Slurm, it gets the step's command as its arguments, and its status changes nothing. */
static void run_hook(const struct invocation *run, const char *program, const string_vector *command)
{
    if (!program || !*program || text_equal_nocase(program, "none"))
        return;
    string_vector words = { 0 };
    arena_push(run->arena, &words, program);
    vector_each (word, command)
        arena_push(run->arena, &words, *word);
    struct error err;
    pid_t pid = interrupts_spawn(run->arena, &words, (const char *const *)environ, &err);
    if (pid < 0)
        command_fail(run, 1, "%s", err.text);
    else
        waitpid(pid, NULL, 0);
}

/* Leaves the launch running the copy. */
static int broadcast_program(struct srun_plan *plan, const struct allocation *allocation,
                             const struct job_step *step)
{
    struct arena *arena = allocation->run->arena;
    const char *path = plan->request.broadcast_path;
    if (!*path || path[strlen(path) - 1] == '/')
        path = arena_printf(arena, "%sslurm_bcast_%" PRIu64 ".%u", path, step->job, step->id);
    string_vector nodes = step_node_names(arena, step);
    struct broadcast broadcast = { step->job, text_join(arena, &nodes, ","), plan->launch.words.items[0],
                                   context_path_under(arena, plan->launch.work_dir, path), .replace = true };
    plan->launch.words.items[0] = broadcast.destination;
    return broadcast_file(allocation, &broadcast);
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

static int make_step(struct srun_plan *plan, struct allocation *allocation, struct granted_step *granted)
{
    struct step_request *step = &plan->step;
    *granted = allocation->first_step;
    if (granted->grant)
        return 0;
    if (allocation->start)
        step_request_fill_job(step, &allocation->start->job);
    if (plan->task_hosts.count) {
        struct resources *shape = &step->resources;
        shape->min_nodes = shape->max_nodes = shape->tasks_per_node = 0;
        shape->tasks = (uint32_t)plan->task_hosts.count;
        shape->nodelist = text_join(allocation->run->arena, &plan->task_hosts, ",");
    }
    /* Slurm has passed a job's --cpus-per-task on to its steps in some releases and not in others, and
     * scripts rely on either. */
    struct step_request smaller = *step;
    smaller.resources.cpus_per_task = 0;
    return allocation_make_step(allocation, step, plan->inherits_cpus ? &smaller : NULL, granted);
}

static struct task_end run_step(struct srun_plan *plan, struct allocation *allocation, bool *has_succeeded)
{
    const struct invocation *run = allocation->run;
    const struct srun_request *request = &plan->request;
    struct granted_step granted;
    int status = make_step(plan, allocation, &granted);
    if (status)
        return failure(status);
    struct step_watch watch = { allocation, granted.ticket,
                                .on_interrupt = request->quit_on_interrupt ? INTERRUPT_STOPS
                                                : request->disable_status  ? INTERRUPT_PASSES
                                                                           : INTERRUPT_REPORTS };
    struct error err;
    if (!assign_tasks(run->arena, plan, &granted.ticket->step, &err) ||
        !step_streams_connect(request, &plan->launch, &watch, &err))
        return failure(command_fail(run, job_notice_error_status(), "%s", err.text));
    if (request->broadcast_path && (status = broadcast_program(plan, allocation, &granted.ticket->step)))
        return failure(status);
    environment_put(run->arena, &plan->launch.context.environment,
                    arena_printf(run->arena, "SLURM_LAUNCH_NODE_IPADDR=%s",
                                 launch_address_find(run->arena, granted.ticket)));

    run_hook(run, request->prolog, &plan->launch.words);
    struct task_end end = step_watch_launch(&watch, granted.grant, &plan->launch);
    *has_succeeded = !task_end_status(end) && !watch.was_stopped;
    run_hook(run, request->epilog, &plan->launch.words);
    return end;
}

/* By rota's own mark, since tools often unset Slurm's variables. */
static bool is_in_a_step_of(uint64_t job)
{
    return text_after(text_or(getenv("ROTA_RUN_STEP"), ""), short_text_printf("%" PRIu64 ".", job).text);
}

static int carry_out(const struct invocation *run, struct srun_plan *plan)
{
    AUTO_ALLOCATION struct allocation allocation = { run, &plan->request.shared, .interrupts = -1 };
    int status = allocation_connect(&allocation, &plan->request.ignored_signals);
    if (status)
        return status;
    if (plan->request.shared.job.test_only)
        return allocation_try(&allocation, &plan->submission);
    status = plan->in_job ? allocation_find_job(&allocation, &plan->job, &plan->step.job)
                          : allocation_obtain(&allocation, &plan->submission,
                                              plan->task_hosts.count ? NULL : &plan->step);
    if (status)
        return status;
    /* A step that waited for the step that started it would wait for ever. */
    plan->step.overlap |= plan->in_job && is_in_a_step_of(plan->step.job);
    bool has_succeeded = false;
    struct task_end end = run_step(plan, &allocation, &has_succeeded);
    /* The nodes report a success, so hanging up is enough, if there is a controller to notice it. */
    if (!has_succeeded || allocation.attendance.away)
        allocation_release(&allocation, end.exit_code, end.signal);
    return task_end_status(end);
}

int srun_main(struct invocation *run)
{
    /* The command line is read alone first, because in a job it matters what was typed and what inherited. */
    struct srun_request typed = { 0 };
    struct option_parser parser = attended_request_parser(run->arena, &srun_options, &typed);
    struct error err;
    if (!options_parse(&parser, &run->words, &err))
        return job_notice_bad_request(run, &err);
    if (typed.shared.job.help)
        return command_help(
            run, "[OPTION]... COMMAND [ARGUMENT]...",
            "Run tasks on the cluster: as a step of the job that this is in, or as a job of their own.",
            &parser);
    if (typed.shared.job.version)
        return slurm_print_version();
    if (typed.list_mpi)
        return fputs(mpi_mode_list(), stdout) < 0;

    struct srun_plan plan = { 0 };
    if (!srun_plan_make(run, &typed, &plan, &err))
        return job_notice_bad_request(run, &err);
    job_notice_warnings(run, &plan.request.shared.job, &plan.request.shared.job.submission.spec.warnings);
    if (plan.in_job)
        become_user_for_good();
    return carry_out(run, &plan);
}
