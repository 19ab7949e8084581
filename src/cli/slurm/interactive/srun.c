/* srun runs tasks as a step. Inside a job, the step belongs to that job. Outside a job, srun first makes a
 * job for the step. */
#include "base/text.h"
#include "cli/common/context.h"
#include "cli/slurm/interactive/broadcast.h"
#include "cli/slurm/interactive/interrupts.h"
#include "cli/slurm/interactive/launch_address.h"
#include "cli/slurm/interactive/launch_lines.h"
#include "cli/slurm/interactive/srun_parts.h"
#include "cli/slurm/interactive/step_streams.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/become_user.h"
#include "cli/slurm/submit/verbose.h"
#include "cli/slurm/submit/warnings.h"
#include "model/het_variables.h"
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

/* `job` is NULL unless srun has made the job. */
static int make_step(struct srun_part *part, struct attended_job *attended_job, const struct job *job)
{
    struct srun_plan *plan = &part->plan;
    struct step_request *step = &plan->step;
    struct granted_step *granted = &part->granted;
    *granted = attended_job->first_step;
    if (granted->grant)
        return 0;
    if (job)
        step_request_fill_job(step, job);
    /* A heterogeneous job has not succeeded just because the step of one part has. */
    step->is_whole_job &= !attended_job->later_parts.count;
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

static const struct job *own_job(const struct attended_job *attended_job, uint64_t id)
{
    const struct start_reply *start = attended_job->start;
    for (size_t i = 0; start && i < start->later_parts.count; i++) {
        if (start->later_parts.items[i].id == id)
            return &start->later_parts.items[i];
    }
    return start && start->job.id == id ? &start->job : NULL;
}

static int compare_jobs(const void *a, const void *b)
{
    const struct srun_plan *left = &(*(struct srun_part *const *)a)->plan,
                           *right = &(*(struct srun_part *const *)b)->plan;
    return COMPARE(left->step.job, right->step.job);
}

/* Steps are made in the order of their jobs, so that two sruns cannot each hold what the other waits for.
 * Parts in the same job are kept off each other's nodes. */
static int make_steps(const srun_part_vector *parts, struct attended_job *attended_job, run_id_vector *made)
{
    struct arena *arena = attended_job->cmd->arena;
    srun_part_vector sorted = { arena_copy(arena, parts->items, parts->count * sizeof(struct srun_part *)),
                                parts->count };
    bool share_job = parts->items[0]->plan.step.job == parts->items[parts->count - 1]->plan.step.job;
    string_vector taken = { 0 };
    if (!share_job)
        qsort(sorted.items, sorted.count, sizeof(struct srun_part *), compare_jobs);
    vector_each (part, &sorted) {
        struct step_request *step = &(*part)->plan.step;
        if (made->count) {
            step->joins = made->items->step;
            attended_job->step_key = 0;
        }
        if (taken.count)
            step->resources.exclude =
                arena_printf(arena, "%s%s%s", text_join(arena, &taken, ","),
                             step->resources.exclude ? "," : "", text_or(step->resources.exclude, ""));
        int status = make_step(*part, attended_job, own_job(attended_job, step->job));
        if (status)
            return status;
        const struct job_step *granted = &(*part)->granted.ticket->step;
        arena_push(arena, made, (struct run_id){ granted->job, granted->attempt, maybe_of(granted->id) });
        for (size_t i = 0; share_job && parts->count > 1 && i < granted->node_allocs.count; i++)
            arena_push(arena, &taken, granted->node_allocs.items[i].node);
    }
    return 0;
}

/* As in Slurm, the tasks of every part of a heterogeneous job see the first part's id. */
static void add_variables(struct srun_part *part, const struct attended_job *attended_job)
{
    struct arena *arena = attended_job->cmd->arena;
    struct step_launch *launch = &part->plan.launch;
    const struct job *job = &part->granted.ticket->job;
    environment_put(
        arena, &launch->context.environment,
        arena_printf(arena, "SLURM_LAUNCH_NODE_IPADDR=%s", launch_address_find(arena, part->granted.ticket)));
    struct variables overrides = { arena, launch->overrides },
                     environment = { arena, launch->context.environment };
    if (job->het_offset) {
        variables_set_number(&overrides, "SLURM_JOB_ID", job_het_id(job));
        variables_set_number(&overrides, "SLURM_JOBID", job_het_id(job));
    }
    if (job->het_size)
        het_variables_remove(&environment.entries);
    if (attended_job->start) {
        attended_job_describe_parts(attended_job, &environment);
    } else if (job->het_size && srun_parts_are_described(job_het_id(job))) {
        for (char **entry = environ; *entry; entry++) {
            if (het_variables_include(*entry))
                variables_put(&environment, *entry);
        }
    }
    launch->overrides = overrides.entries;
    launch->context.environment = environment.entries;
}

static int prepare_launch(struct srun_part *part, const struct attended_job *attended_job)
{
    const struct invocation *cmd = attended_job->cmd;
    const struct step_ticket *ticket = part->granted.ticket;
    struct srun_plan *plan = &part->plan;
    struct error err;
    if (!assign_tasks(cmd->arena, plan, &ticket->step, &err))
        return command_fail(cmd, warnings_error_status(), "%s", err.text);
    add_variables(part, attended_job);
    verbose_report_job(cmd, &plan->request.shared.job, &ticket->job);
    return plan->request.broadcast_path ? broadcast_program(plan, attended_job, &ticket->step) : 0;
}

/* Each part may have its own files for output. The input is the whole step's. */
static bool connect_streams(const srun_part_vector *parts, struct step_watch *watch, struct error *err)
{
    struct srun_plan *first = &parts->items[0]->plan;
    if (!step_streams_connect(&first->request, &first->launch, watch, err))
        return false;
    for (size_t i = 1; i < parts->count; i++) {
        struct srun_plan *plan = &parts->items[i]->plan;
        struct step_watch own = { watch->attended_job, watch->ticket };
        plan->request.input = "none";
        if (!step_streams_connect(&plan->request, &plan->launch, &own, err))
            return false;
        plan->launch.input = first->launch.input;
        plan->launch.input_rank = first->launch.input_rank;
        plan->launch.stdin_path = first->launch.stdin_path;
        own.out.fd = watch->terminal ? -1 : own.out.fd;
        own.errors.fd = watch->terminal ? -1 : own.errors.fd;
        arena_push(watch->attended_job->cmd->arena, &watch->later_outputs,
                   (struct part_outputs){ plan->launch.first_rank, own.out, own.errors });
    }
    return true;
}

static struct task_end launch(const srun_part_vector *parts, struct step_watch *watch)
{
    if (parts->count == 1)
        return step_watch_launch(watch, parts->items[0]->granted.grant, &parts->items[0]->plan.launch);
    struct step_parts message = { 0 };
    vector_each (part, parts)
        step_parts_add(watch->attended_job->cmd->arena, &message, (*part)->granted.grant,
                       &(*part)->plan.launch);
    return step_watch_launch_parts(watch, &message);
}

static struct task_end run_step(const srun_part_vector *parts, struct attended_job *attended_job,
                                bool *has_succeeded)
{
    const struct invocation *cmd = attended_job->cmd;
    const struct srun_request *request = &parts->items[0]->plan.request;
    struct step_watch watch = { attended_job, .on_interrupt = request->quit_on_interrupt ? INTERRUPT_STOPS
                                                              : request->disable_status  ? INTERRUPT_PASSES
                                                                                        : INTERRUPT_REPORTS };
    int status = make_steps(parts, attended_job, &watch.part_steps);
    for (size_t i = 0; !status && i < parts->count; i++)
        status = prepare_launch(parts->items[i], attended_job);
    if (status)
        return failure(status);
    struct joined_step joined = { 0 };
    if (parts->count > 1)
        srun_parts_join(cmd->arena, parts, &joined);
    watch.ticket = parts->count > 1 ? &joined.ticket : parts->items[0]->granted.ticket;
    struct error err;
    if (!connect_streams(parts, &watch, &err))
        return failure(command_fail(cmd, warnings_error_status(), "%s", err.text));

    vector_each (part, parts) {
        run_hook(cmd, (*part)->plan.request.prolog, &(*part)->plan.launch.words);
        if (request->shared.job.verbose)
            launch_lines_print(cmd, &(*part)->granted.ticket->step, &(*part)->plan.launch);
    }
    struct task_end end = launch(parts, &watch);
    *has_succeeded = !task_end_status(end) && !watch.was_stopped;
    vector_each (part, parts)
        run_hook(cmd, (*part)->plan.request.epilog, &(*part)->plan.launch.words);
    return end;
}

/* Whether srun runs inside a step of the job. The test uses rota's own variable, because tools often unset
 * Slurm's. */
static bool is_in_a_step_of(uint64_t job)
{
    return text_after(text_or(getenv("ROTA_RUN_STEP"), ""), short_text_printf("%" PRIu64 ".", job).text);
}

static int find_jobs(const srun_part_vector *parts, struct attended_job *attended_job)
{
    int status = 0;
    bool is_nested = false;
    for (size_t i = 0; !status && i < parts->count; i++) {
        struct srun_plan *plan = &parts->items[i]->plan;
        status = attended_job_find_job(attended_job, &plan->job, &plan->step.job);
        is_nested |= is_in_a_step_of(plan->step.job);
    }
    /* An srun inside a step must overlap, because otherwise it would wait for ever for the step that started
     * it. */
    vector_each (part, parts)
        (*part)->plan.step.overlap |= is_nested;
    return status;
}

static int obtain_job(const srun_part_vector *parts, struct attended_job *attended_job)
{
    struct srun_plan *first = &parts->items[0]->plan;
    int status = attended_job_obtain(attended_job, &first->submission,
                                     parts->count > 1 || first->task_hosts.count ? NULL : &first->step);
    for (size_t i = 0; !status && i < parts->count; i++)
        parts->items[i]->plan.step.job = attended_job->start->job.id + i;
    return status;
}

static int run_parts(const struct invocation *cmd, const srun_part_vector *parts)
{
    struct srun_plan *plan = &parts->items[0]->plan;
    AUTO_ATTENDED_JOB struct attended_job attended_job = { cmd, &plan->request.shared, .interrupts = -1 };
    for (size_t i = 1; !plan->in_job && i < parts->count; i++)
        arena_push(cmd->arena, &attended_job.later_parts, parts->items[i]->plan.submission);
    int status = attended_job_connect(&attended_job, &plan->request.ignored_signals);
    if (status)
        return status;
    if (plan->request.shared.job.test_only)
        return attended_job_try(&attended_job, &plan->submission);
    status = plan->in_job ? find_jobs(parts, &attended_job) : obtain_job(parts, &attended_job);
    if (status)
        return status;
    bool has_succeeded = false;
    struct task_end end = run_step(parts, &attended_job, &has_succeeded);
    /* The nodes report a step's success, so closing the connection is enough to end the job. srun must
     * release the job itself after a failure, or if it has lost its controller, because the next controller
     * may not know the step. No one step speaks for a heterogeneous job, so srun always releases that. */
    if (!has_succeeded || attended_job.attachment.was_away || parts->count > 1)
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
    word_lists lists;
    if (!het_options_split(&parser, &cmd->words, true, &lists, &err) ||
        !options_parse(&parser, lists.items, &err))
        return warnings_bad_request(cmd, &err);
    if (typed.shared.job.help)
        return command_help(
            cmd, "[OPTION]... COMMAND [ARGUMENT]... [: [OPTION]... COMMAND [ARGUMENT]...]...",
            "Run tasks on the cluster: as a step of the job that this is in, or as a job of their own.",
            &parser);
    if (typed.shared.job.version)
        return slurm_print_version();
    if (typed.list_mpi)
        return fputs(mpi_mode_list(), stdout) < 0;

    srun_part_vector parts;
    if (!srun_parts_plan(cmd, &lists, &typed, &parts, &err))
        return warnings_bad_request(cmd, &err);
    const struct srun_plan *plan = &parts.items[0]->plan;
    warnings_print(cmd, &plan->request.shared.job, &plan->request.shared.job.submission.spec.warnings);
    if (plan->in_job)
        become_user_permanently();
    return run_parts(cmd, &parts);
}
