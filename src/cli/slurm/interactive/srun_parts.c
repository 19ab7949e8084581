#include "cli/slurm/interactive/srun_parts.h"

#include "model/het_variables.h"
#include "model/limits.h"
#include "model/slurm_variables.h"
#include "model/step_layout.h"

#include <unistd.h>

/* The words between two colons, with the options that they take over and a command. */
struct segment {
    struct invocation cmd;
    struct srun_request typed;
    string_vector command;
};

struct planning {
    struct arena *arena;
    bool is_in_own_job; /* The variables describe the job that gets the steps. */
    uint32_t het_size;  /* How many parts that job has, or 0 if it is not heterogeneous. */
    srun_part_vector *parts;
    u32_vector groups; /* The groups that have a part so far. */
};

static bool read_segments(const struct invocation *cmd, const word_lists *lists, struct segment *segments,
                          struct error *err)
{
    struct option_parser parser = { .arena = cmd->arena };
    for (size_t i = 0; i < lists->count; i++) {
        struct segment *segment = &segments[i];
        segment->cmd = *cmd;
        segment->cmd.words = het_options_inherited(&parser, &lists->items[i]);
        vector_each (word, &lists->items[i])
            arena_push(cmd->arena, &segment->cmd.words, *word);
        parser = attended_request_parser(cmd->arena, &srun_options, &segment->typed);
        if (!options_parse(&parser, &segment->cmd.words, err))
            return false;
        segment->command = parser.operands;
    }
    return true;
}

/* A segment without a command runs that of the next segment that has one, or else that of the last before it.
 */
static void share_commands(struct segment *segments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t from = i;
        while (from < count && !segments[from].command.count)
            from++;
        if (from == i || (from == count && !i))
            continue;
        segments[i].command = segments[from < count ? from : i - 1].command;
        vector_each (word, &segments[i].command)
            arena_push(segments[i].cmd.arena, &segments[i].cmd.words, *word);
    }
}

bool srun_parts_are_described(uint64_t het_id)
{
    return text_equal(getenv("SLURM_JOB_ID_HET_GROUP_0"), short_text_printf("%" PRIu64, het_id).text);
}

static struct planning survey(struct arena *arena, const struct srun_request *typed)
{
    const char *own = getenv("SLURM_JOB_ID");
    struct planning planning = { arena, own && *own && text_equal(text_or(typed->job_id, own), own) };
    if (planning.is_in_own_job && srun_parts_are_described(strtoull(own, NULL, 10)))
        number_parse_u32(text_or(getenv(HET_SIZE_VARIABLE), ""), &planning.het_size);
    return planning;
}

/* srun reads its defaults, and its tasks' environment, from the variables. So a later part of a heterogeneous
 * job is planned with that part's values in them. Parts in an ordinary job divide its nodes, so none takes
 * the job's size. */
static char **environment_for(const struct planning *planning, uint32_t group)
{
    static const char *const sizes[] = { "SLURM_NNODES", "SLURM_JOB_NUM_NODES", "SLURM_NTASKS",
                                         "SLURM_NPROCS" };
    struct variables variables = { planning->arena };
    for (char **entry = environ; *entry; entry++)
        variables_put(&variables, *entry);
    if (planning->het_size && group) {
        het_variables_select(&variables, group);
        variables_set(&variables, "SLURM_JOB_ID", getenv("SLURM_JOB_ID"));
    }
    for (size_t i = 0; planning->is_in_own_job && !planning->het_size && i < COUNT_OF(sizes); i++)
        variables_unset(&variables, sizes[i]);
    return (char **)variables_finish(&variables);
}

static bool check_group(const struct planning *planning, const struct segment *segment, uint32_t group,
                        struct error *err)
{
    if (planning->het_size && group >= planning->het_size)
        return error_set(err, ERR_INVALID, "there is no part %u, since the job has %u; number them from 0",
                         group, planning->het_size);
    if (group >= LIMIT_HET_PARTS ||
        (planning->is_in_own_job && !planning->het_size && segment->typed.het_groups && group))
        return error_set(err, ERR_INVALID,
                         "there is no part %u, since the job has no such parts; leave --het-group out",
                         group);
    return !u32s_contain(&planning->groups, group) ||
           error_set(err, ERR_INVALID, "part %u is named twice; give it one command, or use --multi-prog",
                     group);
}

static bool plan_part(struct planning *planning, const struct segment *segment, uint32_t group, bool is_alone,
                      struct error *err)
{
    if (!check_group(planning, segment, group, err))
        return false;
    struct srun_part *part = arena_new(planning->arena, struct srun_part);
    struct srun_plan *plan = &part->plan;
    char **usual = environ;
    if (group || !is_alone)
        environ = environment_for(planning, group);
    bool is_planned = srun_plan_make(&segment->cmd, &segment->typed, plan, err);
    environ = usual;
    if (!is_planned)
        return false;
    if (!plan->in_job && segment->typed.het_groups)
        return error_set(err, ERR_INVALID,
                         "--het-group names parts of a job that exists; run srun in one, or separate the "
                         "parts of a new one with :");
    if (plan->job.tasks || plan->job.het_offset.set)
        return error_set(err, ERR_INVALID,
                         "--jobid must name a whole heterogeneous job here, as in --jobid=12");
    if (plan->in_job && (planning->het_size || !planning->is_in_own_job)) {
        plan->job.id += group;
        /* A reference with an offset is looked up, which the job's own variables make needless. */
        plan->job.het_offset = (struct maybe){ !planning->het_size, group };
    }
    arena_push(planning->arena, &planning->groups, group);
    arena_push(planning->arena, planning->parts, part);
    return true;
}

static bool plan_segment(struct planning *planning, const struct segment *segment, bool is_alone,
                         struct error *err)
{
    AUTO_RANGES struct ranges groups = { 0 };
    if (!segment->typed.het_groups)
        ranges_add(&groups,
                   planning->groups.count ? planning->groups.items[planning->groups.count - 1] + 1 : 0);
    else if (!ranges_parse(&groups, segment->typed.het_groups, err))
        return error_wrap(err, "Invalid --het-group specification");
    for (uint32_t group = ranges_first(&groups); group <= ranges_last(&groups); group++) {
        if (ranges_contain(&groups, group) &&
            !plan_part(planning, segment, group, is_alone && ranges_count(&groups) == 1, err))
            return false;
    }
    return true;
}

static bool merge_into_first(struct arena *arena, struct srun_plan *later, struct srun_plan *first,
                             struct error *err)
{
    const struct srun_request *request = &later->request;
    if (request->terminal_fd.set && !first->request.terminal_fd.set)
        return error_set(err, ERR_INVALID, "--pty is for rank 0, so give it before the first :");
    if (!text_equal(request->input, first->request.input) || later->launch.mpi != first->launch.mpi)
        return error_set(err, ERR_INVALID,
                         "--input and --mpi are for the whole step, so give them before the first :");
    later->request.terminal_fd.set = false;
    first->launch.kill_on_bad_exit |= later->launch.kill_on_bad_exit;
    first->launch.wait_s = MAX(first->launch.wait_s, later->launch.wait_s);
    first->request.shared.timeout_s = MAX(first->request.shared.timeout_s, request->shared.timeout_s);
    first->request.shared.job.quiet |= request->shared.job.quiet;
    first->request.shared.job.test_only |= request->shared.job.test_only;
    het_options_move_warnings(arena, &later->request.shared.job.submission.spec,
                              &first->request.shared.job.submission.spec);
    return later->in_job == first->in_job ||
           error_set(err, ERR_INVALID,
                     "--jobid and --test-only are for the whole step, so give them before the first :");
}

bool srun_parts_plan(const struct invocation *cmd, const word_lists *lists, const struct srun_request *typed,
                     srun_part_vector *parts, struct error *err)
{
    *parts = (srun_part_vector){ 0 };
    if (lists->count == 1 && !typed->het_groups) {
        arena_push(cmd->arena, parts, arena_new(cmd->arena, struct srun_part));
        return srun_plan_make(cmd, typed, &parts->items[0]->plan, err);
    }
    struct segment *segments = arena_alloc(cmd->arena, lists->count * sizeof *segments);
    struct planning planning = survey(cmd->arena, typed);
    planning.parts = parts;
    if (!read_segments(cmd, lists, segments, err))
        return false;
    share_commands(segments, lists->count);
    for (size_t i = 0; i < lists->count; i++) {
        if (!plan_segment(&planning, &segments[i], lists->count == 1, err))
            return false;
    }
    for (size_t i = 1; i < parts->count; i++) {
        if (!merge_into_first(cmd->arena, &parts->items[i]->plan, &parts->items[0]->plan, err))
            return false;
    }
    return true;
}

/* Launchers take the first node of these lists for rank 0's, and compare the counts with the size of their
 * world. */
static string_vector describe_whole(struct arena *arena, const struct step_ticket *ticket)
{
    static const struct {
        const char *name, *source;
    } copies[] = {
        { "SLURM_NTASKS" },
        { "SLURM_NPROCS" },
        { "SLURM_NNODES" },
        { "SLURM_TASKS_PER_NODE" },
        { "SLURM_STEP_ID" },
        { "SLURM_STEPID" },
        { "SLURM_STEP_NODELIST" },
        { "SLURM_STEP_NUM_NODES" },
        { "SLURM_STEP_NUM_TASKS" },
        { "SLURM_STEP_TASKS_PER_NODE" },
        { "SLURM_NODELIST", "SLURM_STEP_NODELIST" },
        { "SLURM_JOB_NODELIST", "SLURM_STEP_NODELIST" },
        { "SLURM_JOB_NUM_NODES", "SLURM_STEP_NUM_NODES" },
    };
    struct variables of_task = { arena }, whole = { arena };
    slurm_variables_add_task(&of_task,
                             &(struct task_description){ &ticket->step, .ranks = { (uint32_t[]){ 0 }, 1 } });
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        variables_set(&whole, copies[i].name,
                      variables_get(&of_task, text_or(copies[i].source, copies[i].name)));
    return whole.entries;
}

void srun_parts_join(struct arena *arena, const srun_part_vector *parts, struct joined_step *joined)
{
    vector_each (part, parts) {
        struct step_launch *launch = &(*part)->plan.launch;
        launch->first_rank = (uint32_t)step_task_count(&joined->ticket.step);
        launch->first_node = (uint32_t)joined->part_of_node.count;
        vector_each (program, &launch->programs) {
            vector_each (rank, &program->ranks)
                *rank += launch->first_rank;
        }
        joined_step_add(arena, joined, (*part)->granted.ticket);
    }
    const string_vector whole = describe_whole(arena, &joined->ticket);
    vector_each (part, parts) {
        struct variables overrides = { arena };
        variables_put_all(&overrides, &whole);
        variables_put_all(&overrides, &(*part)->plan.launch.overrides);
        (*part)->plan.launch.overrides = overrides.entries;
    }
}
