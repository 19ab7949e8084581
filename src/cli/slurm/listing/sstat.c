/* sstat shows what running steps have used so far. Every call gets fresh figures from the nodes. */
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/listing/sacct_fields.h"
#include "cli/slurm/slurm.h"
#include "client/diagnosis.h"

struct sstat {
    struct listing_options shared;
    const struct invocation *cmd;
    step_ref_vector refs;
    string_vector fields;
    bool all_steps, help_fields;

    struct field_table table;
    struct layout layout;
    bool shows_pids;
};

static const char default_fields[] =
    "JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,"
    "MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AveCPUFreq,ReqCPUFreqMin,"
    "ReqCPUFreqMax,ReqCPUFreqGov,ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,"
    "MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,TRESUsageInAve,TRESUsageInMax,"
    "TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,"
    "TRESUsageInTot,"
    "TRESUsageOutAve,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,"
    "TRESUsageOutMinNode,TRESUsageOutMinTask,TRESUsageOutTot";

static bool add_jobs(const struct option_call *call, struct error *err)
{
    return step_refs_parse(call->arena, call->value, &((struct sstat *)call->target)->refs, err);
}

static bool add_pid_fields(const struct option_call *call, struct error *err)
{
    (void)err;
    arena_push(call->arena, &((struct sstat *)call->target)->fields, "JobID,NodeList,Pids");
    return true;
}

#define SETS(member) OPTION_SETS(sstat, member)

static const struct option_def options[] = {
    { "jobs", 'j', "IDS", .apply = add_jobs, .help = "show these jobs or steps, as in 12,13.batch" },
    { "allsteps", 'a', SETS(all_steps), .help = "show every step of a job, not only the first" },
    { "format", 'o', "FIELDS", SETS(fields), .help = "choose columns, as in JobID,MaxRSS%12" },
    { "fields", .arg = "FIELDS", SETS(fields) },
    { "pidformat", 'i', .apply = add_pid_fields, .help = "show the steps' processes" },
    { "noheader", 'n', SETS(shared.no_header), .help = "leave out the titles" },
    { "noconvert", SETS(shared.no_convert), .help = "give sizes in bytes" },
    { "parsable", 'p', SETS(shared.parsable), .help = "end each field with |" },
    { "parsable2", 'P', SETS(shared.parsable2), .help = "put | between fields" },
    { "helpformat", 'e', SETS(help_fields), .help = "list the fields" },
    { "help", 'h', SETS(shared.help), .help = "print this list" },
    { "usage", SETS(shared.help) },
    { "version", 'V', SETS(shared.version), .help = "print the version" },
    { "verbose", 'v', SETS(shared.verbose), .help = "list the options in force, and print any warnings" },
};

static FACT(pids, value_text(row->step->pids));

/* sstat has two fields of its own, followed by all of sacct's fields that apply to steps. */
static struct field_table make_table(struct arena *arena)
{
    VECTOR(struct field) fields = { 0 };
    arena_push(arena, &fields, { "Nodelist", .width = 20, .get = fact_nodes });
    arena_push(arena, &fields, { "Pids", .width = 20, .get = pids });
    for (size_t i = 0; i < sacct_fields.count; i++) {
        const struct field *field = &sacct_fields.fields[i];
        if (field->scope != FOR_JOBS && !text_equal(field->name, "NodeList"))
            arena_push(arena, &fields, *field);
    }
    return (struct field_table){ "job step", fields.items, fields.count, "" };
}

static bool describe(const void *target)
{
    const struct sstat *sstat = target;
    if (sstat->help_fields)
        format_print_help(&sstat->table, false);
    return sstat->help_fields;
}

static bool prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err)
{
    struct sstat *sstat = target;
    if (!step_refs_parse(arena, text_join(arena, operands, ","), &sstat->refs, err))
        return false;
    if (!sstat->refs.count)
        return error_set(err, ERR_INVALID, "You didn't give me any jobs to stat; name them with -j");
    const char *fields = sstat->fields.count ? text_join(arena, &sstat->fields, ",") : default_fields;
    if (!listing_make_sacct_style_layout(arena, &sstat->shared, &sstat->table, fields, &sstat->layout, err))
        return false;
    if (sstat->fields.count)
        listing_warn_of_empty_fields(arena, &sstat->shared, &sstat->layout);
    vector_each (column, &sstat->layout.columns)
        sstat->shows_pids |= column->field->get == pids;
    return true;
}

static bool is_part_of(const struct live_run *live, const struct step *step)
{
    if (step->record)
        return maybe_or(live->snapshot.step, -1) == step->record->id;
    return !live->snapshot.step.set && text_equal(live->node, step->allocation.node_allocs.items[0].node);
}

/* A running step has no outcome yet, so the row is given an outcome that sums what the step's nodes have
 * measured so far. */
static void add_row(const struct sstat *sstat, const struct usage_report *report, const struct row *row,
                    struct buffer *out)
{
    AUTO_BUFFER struct buffer pid_list = { 0 };
    struct outcome so_far = { 0 };
    struct task_spread spread = { 0 };
    so_far.usage.task_spread = &spread;
    struct step step = *row->step;
    step.as_job.allocation = &step.allocation;
    step.allocation.outcome = NULL;
    vector_each (live, &report->live) {
        if (!is_part_of(live, &step))
            continue;
        step.allocation.outcome = &so_far;
        usage_add_node(&so_far.usage, &live->snapshot.usage);
        task_spread_add(&spread, live->snapshot.usage.task_spread);
        vector_each (process, &live->snapshot.processes) {
            buffer_separate(&pid_list, ",");
            value_add_number(process->pid, &pid_list);
        }
    }
    step.pids = buffer_text(&pid_list);
    table_add_row(&sstat->layout, &(struct row){ row->view, &step.as_job, .step = &step }, out);
}

/* For a job id without a step, Slurm shows the first numbered step, or nothing if there is none. rota shows
 * the batch script in the second case. */
static row_vector choose_steps(const struct sstat *sstat, const step_ref_vector *ref, const struct row *job)
{
    row_vector rows = { 0 };
    steps_add_rows(job->view->arena, job, ref, &rows);
    if (sstat->all_steps || rows.count < 2)
        return rows;
    return (row_vector){ rows.items + !rows.items[0].step->record, 1, 0 };
}

static bool add_job(const struct sstat *sstat, struct client *client, const step_ref_vector *ref,
                    const struct row *job, struct buffer *out, struct error *err)
{
    struct usage_request request = { .run.job = job->job->id, .with_processes = sstat->shows_pids };
    const struct usage_report *report = client_get_usage(client, &request, job->view->arena, err);
    if (!report)
        return false;
    vector_each (gap, &report->gaps)
        command_warn(sstat->cmd, *gap);
    row_vector rows = choose_steps(sstat, ref, &(struct row){ job->view, .job = &report->job });
    vector_each (row, &rows)
        add_row(sstat, report, row, out);
    return true;
}

static const char *text_of(struct arena *arena, const struct step_ref *ref)
{
    AUTO_BUFFER struct buffer id = { 0 };
    job_ref_format(&ref->job, &id);
    return arena_printf(arena, "%s%s%s", id.data, ref->step ? "." : "", text_or(ref->step, ""));
}

static void report_absence(const struct sstat *sstat, struct arena *arena, const struct step_ref *ref)
{
    const char *what = ref->step ? arena_printf(arena, "StepId=%s not found running", text_of(arena, ref))
                                 : arena_printf(arena, "No steps running for job %s", text_of(arena, ref));
    command_fail(sstat->cmd, 0, "%s; sacct shows those that have ended", what);
}

/* As in Slurm, a job that is not running is reported, but does not make the command fail. */
static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct sstat *sstat = target;
    struct job_query query = { .filter.states = JOB_STATE_BIT(JOB_RUNNING) | JOB_STATE_BIT(JOB_SUSPENDED) };
    step_refs_narrow(view->arena, &sstat->refs, &query.filter);
    job_vector jobs;
    if (!listing_fetch_jobs(client, &query, view, &jobs, err))
        return false;
    view->padded_durations = true;
    AUTO_BUFFER struct buffer out = { 0 };
    if (!sstat->shared.no_header)
        table_add_header(&sstat->layout, &out);
    vector_each (ref, &sstat->refs) {
        bool found = false;
        step_ref_vector alone = { 0 };
        if (!step_refs_parse(view->arena, text_of(view->arena, ref), &alone, err))
            return false;
        vector_each (job, &jobs) {
            const struct row row = { view, .job = job };
            if (!choose_steps(sstat, &alone, &row).count)
                continue;
            found = true;
            if (!add_job(sstat, client, &alone, &row, &out, err))
                return false;
        }
        if (!found)
            report_absence(sstat, view->arena, ref);
    }
    table_flush(&out);
    return true;
}

int sstat_main(struct invocation *cmd)
{
    struct sstat sstat = { .cmd = cmd, .table = make_table(cmd->arena) };
    struct listing_command command = {
        .synopsis = "[OPTION]... -j JOB[.STEP]",
        .summary = "Show what running steps have used so far.",
        .parser = { &(struct option_table)OPTION_TABLE(options), 1, .target = &sstat },
        .prepare = prepare,
        .list = list,
        .describe = describe,
        .fields = { &sstat.table },
    };
    return listing_run(cmd, &command);
}
