/* sattach joins the input and output of a running step. The step goes on when sattach leaves. */
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/interactive/step_watch.h"
#include "cli/slurm/job_ids.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/submit/verbose.h"
#include "cli/slurm/submit/warnings.h"
#include "model/step_layout.h"

#include <unistd.h>

struct sattach {
    struct attended_request shared;
    struct maybe output_rank, error_rank;
    bool label, layout, pty;
};

static bool set_filter(const struct option_call *call, struct error *err)
{
    struct sattach *sattach = call->target;
    uint32_t rank;
    if (!number_parse_u32(call->value, &rank))
        return job_option_expected(call, "a task's rank", err);
    *(text_equal(call->option->name, "error-filter") ? &sattach->error_rank : &sattach->output_rank) =
        maybe_of(rank);
    return true;
}

#define SETS(member) OPTION_SETS(sattach, member)

/* clang-format off */
static const struct option_def options[] = {
    { "label", 'l', SETS(label), .help = "start each line with its task's rank" },
    { "output-filter", .arg = "RANK", .apply = set_filter, .help = "show only this task's output" },
    { "error-filter", .arg = "RANK", .apply = set_filter, .help = "show only this task's errors" },
    { "pty", SETS(pty), .help = "join the terminal of a step that has one" },
    { "layout", SETS(layout), .help = "print which tasks run on which node, and exit" },
    { "quiet", 'Q', SETS(shared.job.quiet), .help = "print only errors" },
    { "verbose", 'v', SETS(shared.job.verbose), .help = "name the step's nodes first" },
    { "help", 'h', SETS(shared.job.help), .help = "print this text" },
    { "usage", 'u', SETS(shared.job.help) },
    { "version", 'V', SETS(shared.job.version), .help = "print the version" },
    { "input-filter", .arg = "RANK",
      REFUSED("input goes to the tasks that srun's own --input chose") },
};
/* clang-format on */

static int print_layout(const struct invocation *cmd, const struct job_step *step)
{
    u32_vector node_of_rank;
    struct error err;
    if (step->distribution == DISTRIBUTION_ARBITRARY)
        return command_fail(
            cmd, 1, "the step was laid out from a host list, which only its srun has; read that list");
    if (!step_layout(cmd->arena, step, &(u32_vector){ 0 }, &node_of_rank, &err))
        return command_fail(cmd, 1, "%s", err.text);
    string_vector names = step_node_names(cmd->arena, step);
    AUTO_BUFFER struct buffer nodes = { 0 };
    hostlist_fold(&names, &nodes);
    printf("Job step layout:\n\t%zu tasks, %zu nodes (%s)\n\n", node_of_rank.count, names.count,
           buffer_text(&nodes));
    for (uint32_t node = 0; node < names.count; node++) {
        u32_vector ranks = step_layout_ranks_on(cmd->arena, &node_of_rank, node);
        printf("\tNode %u (%s), %zu task(s): ", node, names.items[node], ranks.count);
        vector_each (rank, &ranks)
            printf("%u ", *rank);
        putchar('\n');
    }
    return 0;
}

static int attach(const struct sattach *sattach, struct attended_job *attended_job,
                  const struct granted_step *step)
{
    struct terminal terminal;
    if (sattach->pty && !terminal_find(STDIN_FILENO, &terminal))
        return command_fail(attended_job->cmd, 1, "--pty needs a terminal on stdin; leave it out");
    verbose_report_attaching(attended_job->cmd, &sattach->shared.job, &step->ticket->step);
    int label_width = sattach->label ? task_output_label_width(step_task_count(&step->ticket->step)) : 0;
    struct step_watch watch = {
        attended_job,
        step->ticket,
        STDIN_FILENO,
        .out = { STDOUT_FILENO, label_width, sattach->pty ? maybe_of(0) : sattach->output_rank },
        .errors = { STDERR_FILENO, label_width, sattach->pty ? maybe_of(0) : sattach->error_rank },
        .terminal = sattach->pty ? &terminal : NULL,
        .on_interrupt = INTERRUPT_STOPS
    };
    return task_end_status(step_watch_attach(&watch, step->grant));
}

int sattach_main(struct invocation *cmd)
{
    struct sattach sattach = { 0 };
    struct option_parser parser = { &(struct option_table)OPTION_TABLE(options), 1, &sattach, cmd->arena };
    struct error err;
    input_variables_add(&parser, "sattach");
    if (!options_read_environment(&parser, &err) || !options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, warnings_error_status(), "%s", err.text);
    if (sattach.shared.job.help)
        return command_help(cmd, "[OPTION]... JOB.STEP", "Join the input and output of a step that runs.",
                            &parser);
    if (sattach.shared.job.version)
        return slurm_print_version();
    struct job_ref ref;
    if (parser.operands.count != 1 || !job_ids_parse(cmd->arena, parser.operands.items[0], &ref, &err) ||
        !ref.step.set)
        return command_fail(
            cmd, warnings_error_status(),
            "Failed to parse stepid from command line options; give one such as 12.0, from `squeue -s`");

    warnings_print(cmd, &sattach.shared.job, &parser.warnings);
    AUTO_ATTENDED_JOB struct attended_job attended_job = { cmd, &sattach.shared, .interrupts = -1 };
    struct granted_step step;
    int status = attended_job_connect(&attended_job, NULL);
    if (status || (status = attended_job_join_step(&attended_job, &ref, &step)))
        return status;
    return sattach.layout ? print_layout(cmd, &step.ticket->step) : attach(&sattach, &attended_job, &step);
}
