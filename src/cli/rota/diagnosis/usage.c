/* rota usage: shows what a job has used, in figures and charts. */
#include "cli/rota/diagnosis/array_view.h"
#include "cli/rota/diagnosis/verbs.h"
#include "cli/rota/diagnosis/views.h"
#include "client/diagnosis_json.h"
#include "client/items.h"
#include "client/json_print.h"
#include "core/explain/format.h"

enum {
    MAX_ROWS_BY_DEFAULT = 20
};

struct request {
    bool json, processes, tasks;
    uint32_t attempt;
};

static const struct option_def options[] = {
    { .name = "attempt",
      .arg = "NUMBER",
      OPTION_SETS(request, attempt),
      .help = "an earlier attempt, from 1" },
    { .name = "processes",
      .letter = 'p',
      OPTION_SETS(request, processes),
      .help = "also the cores and processes of a job that runs" },
    { .name = "tasks", OPTION_SETS(request, tasks), .help = "a line for each task, however large the array" },
    { .name = "json", OPTION_SETS(request, json), .help = "an object for one job, and a list for an array" },
};

static void show_job(struct page *page, const struct usage_report *report, bool with_processes)
{
    view_headline(page, &report->job, NULL, report->now_ms);
    if (!report->job.allocation)
        return;
    page_break(page);
    view_figures(page, report);
    view_charts(page, report);
    view_steps(page, report);
    if (with_processes) {
        view_nodes_load(page, report);
        view_processes(page, report);
    }
    view_gaps(page, &report->gaps);
}

static void add_task_row(struct page *page, enum style style, const char *const cells[])
{
    static const int columns[] = { 18, 14, -12, -12, -10, -10 };
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        page_cell(page, style, columns[i], cells[i]);
}

static void show_task(struct page *page, const struct usage_report *report, bool is_first)
{
    const struct job *job = &report->job;
    int64_t elapsed_ms = job_elapsed_ms(job, report->now_ms),
            cpu_ms = (int64_t)usage_cpu_us(&report->usage) / 1000;
    bool measured = report->usage.source != USAGE_NONE;
    struct short_text busy = format_percent((double)cpu_ms / (double)MAX(elapsed_ms * job_cpu_count(job), 1));
    if (is_first)
        add_task_row(page, STYLE_STRONG,
                     (const char *[]){ job->het_size ? "PART" : "TASK", "STATE", "TIME", "CPU TIME", "BUSY",
                                       "MEMORY" });
    page_break(page);
    add_task_row(page, STYLE_PLAIN,
                 (const char *[]){ format_job(job).text, job_state_name(job->state),
                                   job->allocation ? format_span(elapsed_ms).text : "",
                                   measured ? format_span(cpu_ms).text : "", measured ? busy.text : "",
                                   measured ? format_size(report->usage.memory_peak_bytes).text : "" });
}

static int compare_tasks(const void *left, const void *right)
{
    const struct job *a = left, *b = right;
    if (a->het_size)
        return COMPARE(a->id, b->id);
    return COMPARE(maybe_or(a->task, INT64_MAX), maybe_or(b->task, INT64_MAX));
}

static bool show_all(struct client *client, const struct job_listing *listing, const struct request *request,
                     json_t *list, struct error *err)
{
    bool several = listing->jobs.count > 1;
    vector_each (job, &listing->jobs) {
        AUTO_ARENA struct arena arena = { 0 };
        struct usage_request asked = { { job->id, request->attempt }, request->processes };
        const struct usage_report *report = &(struct usage_report){ *job, listing->now_ms, job_usage(job) };
        /* The row of an array task that has ended needs no request, because the listing has all of its
         * figures. */
        if (!several || request->json || request->attempt ||
            (job->allocation && !job_state_is_final(job->state)))
            report = client_get_usage(client, &asked, &arena, err);
        if (!report)
            return false;
        struct page page = page_for(stdout, &arena);
        if (request->json)
            json_array_append_new(list, usage_report_json(report));
        else if (several)
            show_task(&page, report, job == listing->jobs.items);
        else
            show_job(&page, report, request->processes);
        page_print(&page, stdout);
    }
    return true;
}

static void show_summary(struct arena *arena, struct client *client, const struct job_listing *listing,
                         bool has_rows)
{
    /* Other users may see the figures, but not the lines of --each. */
    string_vector items;
    client_get_items(client, listing->jobs.items, arena, &items, &(struct error){ 0 });
    struct page page = page_for(stdout, arena);
    if (has_rows)
        page_break(&page);
    view_array_summary(&page, listing, &items);
    if (!has_rows) {
        page_break(&page);
        page_break(&page);
        page_put(&page, STYLE_FAINT, "--tasks adds a line for each task.");
    }
    page_print(&page, stdout);
}

int rota_usage(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Show what a job has used, while it runs or afterwards. An array gets a summary of its tasks.",
        OPTION_TABLE(options), "JOB"
    };
    struct request request = { 0 };
    struct job_ref ref;
    struct job_listing listing;
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (cmd->words.count != 1)
        return command_fail(cmd, VERB_MISUSED,
                            "name one job, such as 12 or 12_3; `rota report` adds up many");
    if (!job_ref_parse(cmd->arena, cmd->words.items[0], &ref, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    if (!client || !client_find_jobs(client, &ref, cmd->arena, &listing, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    vector_sort(&listing.jobs, compare_tasks);
    json_t *list = json_array();
    bool has_parts = listing.jobs.items->het_size;
    bool has_rows = has_parts || request.json || request.tasks || request.attempt ||
                    listing.jobs.count <= MAX_ROWS_BY_DEFAULT;
    bool shown = !has_rows || show_all(client, &listing, &request, list, &err);
    if (shown && listing.jobs.count > 1 && !has_parts && !request.json && !request.attempt)
        show_summary(cmd->arena, client, &listing, has_rows);
    if (shown && request.json)
        json_print_document(stdout, json_incref(listing.jobs.count > 1 ? list : json_array_get(list, 0)));
    json_decref(list);
    return shown ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}
