/* Prints the lists of jobs and queues for Grid Engine's qstat -xml. */
#include "cli/common/show.h"
#include "cli/sge/qstat.h"
#include "cli/sge/xml.h"
#include "model/machine_load.h"
#include "model/qsub_slots.h"

#include <string.h>

/* Prints an element for each NAME=VALUE. The name is the element's first attribute, and `more` holds any
 * further attributes. */
static void print_settings(struct arena *arena, const struct xml *xml, const char *tag, const char *more,
                           const string_vector *settings)
{
    vector_each (setting, settings) {
        char *value = arena_strdup(arena, *setting);
        const char *name = xml_escape(arena, strsep(&value, "="));
        xml_element(xml, arena_printf(arena, "%s name=\"%s\"%s", tag, name, more), "%s", text_or(value, ""));
    }
}

static void print_each(struct arena *arena, const struct xml *xml, const char *tag, const char *list)
{
    string_vector items = text_split(arena, list, ",");
    vector_each (item, &items)
        xml_element(xml, tag, "%s", *item);
}

static void print_requests(struct arena *arena, const struct xml *xml, const struct job *job)
{
    const struct qsub_spec *qsub = show_qsub(job);
    xml_element(xml, "full_job_name", "%s", job->spec->name);
    if (qsub->parallel_environment) {
        const char *name = xml_escape(arena, qsub->parallel_environment);
        xml_element(xml, arena_printf(arena, "requested_pe name=\"%s\"", name), "%s", qsub->slot_range);
        if (job->allocation)
            xml_element(xml, arena_printf(arena, "granted_pe name=\"%s\"", name), "%u", qsub_slot_count(job));
    }
    string_vector resources = sge_job_resources(arena, job);
    print_settings(arena, xml, "hard_request", " resource_contribution=\"0.000000\"", &resources);
    print_settings(arena, xml, "soft_request", "", &qsub->soft_resources);
    print_each(arena, xml, "hard_req_queue", qsub->queues);
    print_each(arena, xml, "predecessor_jobs_req", qsub->predecessors);
    print_each(arena, xml, "predecessor_jobs", sge_job_predecessors(arena, job));
    xml_element(xml, "binding", "NONE");
}

/* rota has neither tickets nor urgency, so their figures are 0. */
static void print_priority_parts(const struct qstat_view *view, const struct xml *xml, const struct job *job)
{
    if (view->extended || view->with_priority)
        xml_element(xml, "JAT_ntix", "0.00000");
    if (view->with_priority)
        xml_element(xml, "JB_nppri", "%.5f", qstat_normalized_priority(job));
    if (view->with_urgency || view->with_priority)
        xml_element(xml, "JB_nurg", "0.00000");
    if (view->with_urgency) {
        xml_element(xml, "JB_rrcontr", "0");
        xml_element(xml, "JB_wtcontr", "0");
        xml_element(xml, "JB_dlcontr", "0");
    }
    if (view->with_priority)
        xml_element(xml, "JB_priority", "%d", show_qsub(job)->priority);
}

static void print_tickets(const struct xml *xml)
{
    static const char *const tags[] = { "tickets",     "JB_override_tickets",
                                        "JB_jobshare", "otickets",
                                        "ftickets",    "stickets" };
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        xml_element(xml, tags[i], "0");
    xml_element(xml, "JAT_share", "0.00000");
}

static void print_job(const struct qstat_view *view, struct xml *xml, const struct sge_row *row,
                      const struct node_alloc *alloc)
{
    const struct job *job = row->job;
    bool started = sge_row_has_started(row);
    xml_open(xml, started ? "job_list state=\"running\"" : "job_list state=\"pending\"");
    xml_element(xml, "JB_job_number", "%" PRIu64, job_family(job));
    xml_element(xml, "JAT_prio", "%.5f", sge_row_priority(row));
    print_priority_parts(view, xml, job);
    xml_element(xml, "JB_name", "%s", job->spec->name);
    xml_element(xml, "JB_owner", "%s", show_user(view->arena, job->spec->uid));
    if (view->extended) {
        xml_element(xml, "JB_project", "%s", text_or(job->spec->account, ""));
        xml_element(xml, "JB_department", "defaultdepartment");
    }
    xml_element(xml, "state", "%s", row->state);
    xml_element(xml, started ? "JAT_start_time" : "JB_submission_time", "%s",
                show_date("%FT%T", started ? job->allocation->start_ms : job->submit_ms).text);
    if (view->extended)
        print_tickets(xml);
    if (!view->full)
        xml_element(xml, "queue_name", "%s", sge_row_instance(view->arena, row));
    xml_element(xml, "slots", "%u", alloc ? qsub_alloc_slots(job, alloc) : qsub_slot_count(job));
    if (row->tasks)
        xml_element(xml, "tasks", "%s", row->tasks);
    if (view->with_requests)
        print_requests(view->arena, xml, job);
    xml_close(xml, "job_list");
}

static void print_resources(const struct qstat_view *view, const struct xml *xml, const struct node *host)
{
    string_vector lines = sge_host_resources(view->arena, view->cluster, host, view->resource_names);
    vector_each (line, &lines) {
        const char *setting = strchr(*line, ':') + 1;
        print_settings(view->arena, xml, "resource", arena_printf(view->arena, " type=\"%.2s\"", *line),
                       &(string_vector){ &setting, 1 });
    }
}

static void print_instance(const struct qstat_view *view, struct xml *xml, const struct instance *instance)
{
    const struct node *host = instance->host;
    sge_row_vector rows = qstat_rows_in(view, instance);
    if (view->no_empty && !rows.count)
        return;
    xml_open(xml, "Queue-List");
    xml_element(xml, "name", "%s", instance->name);
    xml_element(xml, "qtype", "BIP");
    xml_element(xml, "slots_used", "%u", host->used_cpus);
    xml_element(xml, "slots_resv", "0");
    xml_element(xml, "slots_total", "%u", host->hardware.cpus);
    if (host->load)
        xml_element(xml, "load_avg", "%.5f", machine_load_average(host->load));
    xml_element(xml, "arch", "%s", sge_host_architecture(view->arena, host));
    if (*instance->states)
        xml_element(xml, "state", "%s", instance->states);
    if (view->with_resources)
        print_resources(view, xml, host);
    vector_each (row, &rows)
        print_job(view, xml, row, instance_alloc(view->cluster, instance, row->job));
    xml_close(xml, "Queue-List");
}

static void print_queues(const struct qstat_view *view, struct xml *xml)
{
    for (size_t index = 0; index < view->instances.count;) {
        struct queue_summary queue = qstat_summarize(view, &index);
        xml_open(xml, "cluster_queue_summary");
        xml_element(xml, "name", "%s", queue.name);
        xml_element(xml, "load", "%.5f", queue.load / (double)MAX(queue.total, 1));
        xml_element(xml, "used", "%" PRIu64, queue.used);
        xml_element(xml, "resv", "0");
        xml_element(xml, "available", "%" PRIu64, queue.available);
        xml_element(xml, "total", "%" PRIu64, queue.total);
        xml_element(xml, "temp_disabled", "0");
        xml_element(xml, "manual_intervention", "%" PRIu64, queue.unusable);
        xml_close(xml, "cluster_queue_summary");
    }
}

static void print_jobs(const struct qstat_view *view, struct xml *xml, bool started)
{
    vector_each (row, &view->rows) {
        if (sge_row_has_started(row) == started)
            print_job(view, xml, row, NULL);
    }
}

void qstat_print_xml(const struct qstat_view *view)
{
    struct xml xml = { 0 };
    xml_begin(&xml, "job_info", "qstat/qstat.xsd");
    if (view->by_queue) {
        print_queues(view, &xml);
    } else {
        xml_open(&xml, "queue_info");
        for (size_t i = 0; view->full && i < view->instances.count; i++)
            print_instance(view, &xml, &view->instances.items[i]);
        if (!view->full)
            print_jobs(view, &xml, true);
        xml_close(&xml, "queue_info");
        xml_open(&xml, "job_info");
        print_jobs(view, &xml, false);
        xml_close(&xml, "job_info");
    }
    xml_close(&xml, "job_info");
}
