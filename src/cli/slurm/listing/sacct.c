/* sacct lists past and present jobs, and their steps, from the history. */
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/printout.h"
#include "cli/slurm/listing/sacct_facts.h"
#include "cli/slurm/listing/sacct_fields.h"
#include "cli/slurm/listing/sacct_json.h"
#include "cli/slurm/listing/sacct_options.h"
#include "cli/slurm/listing/sacct_payload.h"
#include "cli/slurm/slurm.h"

#include <string.h>

static bool within(struct span span, int64_t number)
{
    return number >= span.min && number <= span.max;
}

static bool has_constraints(const struct sacct *sacct, const struct job *job)
{
    vector_each (feature, &sacct->constraints) {
        if (!strstr(text_or(job->spec->resources.constraint, ""), *feature))
            return false;
    }
    return true;
}

static bool has_reason(const struct sacct *sacct, const struct job *job)
{
    vector_each (reason, &sacct->reasons) {
        if (text_equal_nocase(*reason, job_reason_name(job->reason)))
            return true;
    }
    return !sacct->reasons.count;
}

/* Applies the filters that the controller's own filter does not cover. */
static bool admits(const struct sacct *sacct, const struct row *row)
{
    const struct job *job = row->job;
    if (sacct->states ? !window_holds_in_states(sacct->window, job, sacct->states)
                      : !sacct->refs.count && !window_holds(sacct->window, job))
        return false;
    if (job->het_offset && !maybe_or(sacct->whole_het_jobs, 1) && sacct->refs.count &&
        !job_names_find(&sacct->refs.jobs, job->id))
        return false;
    struct span limits = { maybe_or(sacct->min_limit_s, 0),
                           maybe_or(sacct->max_limit_s, maybe_or(sacct->min_limit_s, INT64_MAX)) };
    return within(limits, job->time_limit_s) && within(sacct->nodes, fact_node_count(row).number) &&
           within(sacct->cpus, job_cpu_count(job)) && has_constraints(sacct, job) && has_reason(sacct, job);
}

/* Adjusts the job to what sacct shows. Returns false if the job is to be left out. */
static bool shape_job(const struct sacct *sacct, struct view *view, struct job *job)
{
    if (job->state == JOB_COMPLETING) {
        job->state = JOB_RUNNING;
        job->end_ms.set = false;
    }
    if (!admits(sacct, &(struct row){ view, .job = job }))
        return false;
    step_refs_cut_block(view->arena, &sacct->refs, job);
    if (sacct->truncate)
        window_truncate(view->arena, sacct->window, job, view->now_ms);
    return true;
}

static void add_lines(struct printout *printout, const struct row *row, struct buffer *out)
{
    const struct sacct *sacct = printout->context;
    AUTO_ARENA struct arena arena = { 0 };
    row_vector steps = { 0 };
    if (!sacct->no_steps)
        steps_add_rows(&arena, row, &sacct->refs, &steps);
    if (sacct->no_steps || step_refs_name(&sacct->refs, row->job, NULL))
        table_add_next_row(&printout->memo, &sacct->layout, row, out);
    vector_each (step, &steps)
        table_add_next_row(&printout->memo, &sacct->layout, step, out);
}

static bool print_payloads(const struct sacct *sacct, struct client *client, const struct job_query *query,
                           struct view *view, struct error *err)
{
    job_vector jobs;
    if (!listing_fetch_jobs(client, query, view, &jobs, err) ||
        !listing_check_cluster(&sacct->shared, view, err))
        return false;
    uint64_t printed_id = 0;
    vector_each (job, &jobs) {
        if (job->id == printed_id || !shape_job(sacct, view, job))
            continue;
        printed_id = job->id;
        if (!sacct_print_payload(sacct, client, &(struct row){ view, .job = job }, err))
            return false;
    }
    return true;
}

/* Tools poll with -X, so with -X the steps are not fetched unless a column or the JSON is made from them. */
static bool needs_steps(const struct sacct *sacct)
{
    vector_each (column, &sacct->layout.columns) {
        if (column->field->get == sacct_worst_step_status)
            return true;
    }
    return !sacct->no_steps || sacct->shared.json;
}

static void take_page(struct printout *printout, job_vector *jobs)
{
    vector_each (job, jobs) {
        struct row row = { printout->view, .job = job };
        if (shape_job(printout->context, printout->view, job))
            printout_add(printout, job, &(row_vector){ &row, 1, 0 });
    }
}

/* For --whole-hetjob, also names the whole job of each part that is named. */
static bool name_whole_jobs(struct sacct *sacct, struct client *client, struct arena *arena,
                            struct error *err)
{
    struct job_listing named;
    AUTO_BUFFER struct buffer ids = { 0 };
    if (!client_list_jobs(client, &(struct job_query){ { .jobs = sacct->filter.jobs }, REACH_HISTORY }, arena,
                          &named, err))
        return false;
    vector_each (job, &named.jobs) {
        if (job->het_size)
            buffer_printf(&ids, "%" PRIu64 ",", job_het_id(job));
    }
    if (!step_refs_parse(arena, buffer_text(&ids), &sacct->refs, err))
        return false;
    step_refs_narrow(arena, &sacct->refs, &sacct->filter);
    return true;
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    struct sacct *sacct = arena_copy(view->arena, target, sizeof *sacct);
    if (maybe_or(sacct->whole_het_jobs, 0) && sacct->refs.count &&
        !name_whole_jobs(sacct, client, view->arena, err))
        return false;
    struct job_query query = { sacct->filter, REACH_HISTORY, maybe_of(sacct->window.since_ms),
                               .until_ms = { sacct->window.until_ms != INT64_MAX, sacct->window.until_ms } };
    view->padded_durations = view->het_step_ids = true;
    view->unit = sacct->unit;
    if (sacct->script || sacct->environment)
        return print_payloads(sacct, client, &query, view, err);
    AUTO_PRINTOUT struct printout printout = {
        .view = view,
        .order = { &(struct sort_key){ .get = fact_id }, 1, 0 },
        .every_attempt = sacct->duplicates,
        .unfold = sacct->unfold,
        .json_key = sacct->shared.json ? "jobs" : NULL,
        .json_fields = &sacct_json_job,
        .context = sacct,
        .take_page = take_page,
        .complete_page = needs_steps(sacct) ? steps_fetch_ended : NULL,
        .add_lines = add_lines,
    };
    if (!printout_fetch(&printout, client, &query, err) || !listing_check_cluster(&sacct->shared, view, err))
        return false;
    AUTO_BUFFER struct buffer out = { 0 };
    if (!sacct->shared.json && !sacct->shared.no_header)
        table_add_header(&sacct->layout, &out);
    return printout_write(&printout, &out, err);
}

int sacct_main(struct invocation *cmd)
{
    struct sacct sacct = { .nodes.max = INT64_MAX, .cpus.max = INT64_MAX };
    const struct option_table tables[] = { sacct_options, listing_common_options };
    struct listing_command command = {
        .synopsis = "[OPTION]...",
        .summary = "List past and present jobs, and their steps.",
        .parser = { tables, COUNT_OF(tables), .target = &sacct },
        .prepare = sacct_prepare,
        .list = list,
        .describe = sacct_describe,
        .fields = { &sacct_fields },
        .report = sacct_report_window,
    };
    return listing_run(cmd, &command);
}
