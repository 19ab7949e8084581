/* Grid Engine's qstat -j, which prints everything about a job. The "scheduling info" is what `rota why`
 * would say. */
#include "base/size.h"
#include "cli/common/show.h"
#include "cli/sge/qstat.h"
#include "cli/sge/xml.h"
#include "client/diagnosis.h"
#include "os/clock.h"

#include <string.h>

static void field(const char *label, const char *value)
{
    if (value && *value)
        show_line(stdout, "%-27s %s", label, value);
}

static void number_field(const char *label, int64_t value)
{
    field(label, short_text_printf("%" PRId64, value).text);
}

static void path_field(struct arena *arena, const char *label, const char *path)
{
    field(label, path ? arena_printf(arena, "NONE:NONE:%s", path) : NULL);
}

static void print_origin(struct arena *arena, const struct job *job)
{
    const struct job_spec *spec = job->spec;
    show_rule('=', 62);
    number_field("job_number:", (int64_t)job_family(job));
    field("exec_file:", short_text_printf("job_scripts/%" PRIu64, job_family(job)).text);
    field("submission_time:", show_date(SHOW_LONG_DATE, job->submit_ms).text);
    field("owner:", show_user(arena, spec->uid));
    number_field("uid:", spec->uid);
    field("group:", show_group(arena, spec->gid));
    number_field("gid:", spec->gid);
    field("sge_o_workdir:", spec->submit_dir);
    field("sge_o_host:", spec->submit_host);
    if (spec->begin_ms.set)
        field("execution_time:", show_date(SHOW_LONG_DATE, spec->begin_ms.value).text);
    field("account:", text_or(show_qsub(job)->account, "sge"));
    field("cwd:", !spec->qsub || spec->qsub->chose_work_dir ? spec->work_dir : NULL);
}

static void print_request(struct arena *arena, const struct job *job)
{
    const struct job_spec *spec = job->spec;
    const struct qsub_spec *qsub = show_qsub(job);
    string_vector resources = sge_job_resources(arena, job);
    path_field(arena, "stderr_path_list:", spec->qsub ? qsub->stderr_path : spec->stderr_path);
    field("merge:", spec->stderr_path ? NULL : "y");
    field("hard resource_list:", text_join(arena, &resources, ","));
    field("soft resource_list:", text_join(arena, &qsub->soft_resources, ","));
    field("mail_options:", show_mail_events(spec->mail_events).text);
    field("mail_list:", text_or(spec->mail_user, show_user(arena, spec->uid)));
    field("notify:", qsub->notify ? "TRUE" : "FALSE");
    field("job_name:", spec->name);
    path_field(arena, "stdout_path_list:", spec->qsub ? qsub->stdout_path : spec->stdout_path);
    path_field(arena, "stdin_path_list:", spec->qsub ? qsub->stdin_path : spec->stdin_path);
    if (qsub->priority)
        number_field("priority:", qsub->priority);
    field("jobshare:", "0");
    field("hard_queue_list:", spec->qsub ? qsub->queues : spec->partition);
    field("restart:", !spec->requeue.set ? NULL : spec->requeue.value ? "y" : "n");
    field("shell_list:", qsub->shell ? arena_printf(arena, "NONE:%s", qsub->shell) : NULL);
    field("job_args:", text_join(arena, &spec->arguments, ","));
    field("script_file:", spec->command);
    if (qsub->parallel_environment)
        show_line(stdout, "parallel environment:  %s range: %s", qsub->parallel_environment,
                  qsub->slot_range);
    field("jid_predecessor_list (req):", qsub->predecessors);
    field("jid_predecessor_list:", sge_job_predecessors(arena, job));
    field("ja_ad_predecessor_list (req):", qsub->array_predecessors);
    field("project:", qsub->project);
    if (qsub->task_step)
        field("job-array tasks:",
              short_text_printf("%u-%u:%u", qsub->first_task, qsub->last_task, qsub->task_step).text);
    if (job->throttle)
        number_field("maximum concurrency:", job->throttle);
    field("context:", text_join(arena, &qsub->context, ","));
    field("binding:", "NONE");
}

static void print_usage(struct cluster_cache *cache, const struct job *job)
{
    struct usage usage = cluster_cache_job_usage(cache, job);
    if (usage.source == USAGE_NONE)
        return;
    struct short_text peak = sge_size_text(usage.memory_peak_bytes, 3);
    double cpu_s = (double)usage_cpu_us(&usage) / 1e6;
    printf("usage %9" PRId64 ":            cpu=%s, mem=%.5f GB s, io=%.5f GB, vmem=%s, maxvmem=%s\n",
           maybe_or(job->task, 1), show_clock((int64_t)cpu_s).text,
           (double)usage.memory_peak_bytes / (double)GIB * cpu_s,
           (double)(usage.read_bytes + usage.write_bytes) / (double)GIB, peak.text, peak.text);
}

static void print_error(const struct job *job, const struct job *earlier)
{
    const struct outcome *outcome = earlier && earlier->allocation ? earlier->allocation->outcome : NULL;
    if (job->hold != HOLD_AFTER_EXIT || !outcome)
        return;
    show_line(stdout, "error reason %10" PRId64 ":      %s [%u]: %s", maybe_or(job->task, 1),
              show_date("%m/%d/%Y %H:%M:%S", maybe_or(earlier->end_ms, 0)).text, job->spec->uid,
              text_or(outcome->failure,
                      short_text_printf("exit_status of job start = %u", outcome->exit_code).text));
}

/* Returns the findings about the waiting members of a job or array. If they cannot be fetched, the error
 * takes their place, and the rest of the answer is still printed. */
static string_vector scheduling_info(struct cluster_cache *cache, const job_vector *family)
{
    struct arena *arena = cache->arena;
    struct job_listing waiting = { .now_ms = clock_wall_ms() };
    vector_each (job, family) {
        if (!job->allocation)
            arena_push(arena, &waiting.jobs, *job);
    }
    struct error err;
    explanation_group_vector explanations = { 0 };
    string_vector lines = { 0 };
    if (waiting.jobs.count && !client_explain_listed(cache->client, &waiting, arena, &explanations, &err))
        arena_push(arena, &lines, arena_strdup(arena, err.text));
    vector_each (explained, &explanations) {
        const char *which =
            explanations.count > 1 ? arena_printf(arena, "tasks %s: ", text_or(explained->tasks, "")) : "";
        vector_each (finding, &explained->explanation.findings) {
            arena_push(arena, &lines, arena_printf(arena, "%s%s", which, finding->text));
            if (finding->advice)
                arena_push(arena, &lines, finding->advice);
        }
    }
    return lines;
}

static void print_family(struct cluster_cache *cache, const job_vector *family, const struct map *earlier)
{
    print_origin(cache->arena, family->items);
    print_request(cache->arena, family->items);
    vector_each (job, family)
        print_usage(cache, job);
    vector_each (job, family)
        print_error(job, map_get_id(earlier, job->id));
    string_vector lines = scheduling_info(cache, family);
    vector_each (line, &lines)
        field(line == lines.items ? "scheduling info:" : "", *line);
}

static bool print_text(struct cluster_cache *cache, const selector_vector *families, struct error *err)
{
    job_vector in_error = { 0 };
    vector_each (family, families) {
        vector_each (job, &family->jobs) {
            if (job->hold == HOLD_AFTER_EXIT)
                arena_push(cache->arena, &in_error, *job);
        }
    }
    struct map earlier = { 0 };
    if (!sge_find_earlier_attempts(cache, &in_error, &earlier, err))
        return false;
    vector_each (family, families)
        print_family(cache, &family->jobs, &earlier);
    map_free(&earlier, NULL);
    return true;
}

static void print_xml_resources(struct arena *arena, struct xml *xml, const struct job *job)
{
    string_vector resources = sge_job_resources(arena, job);
    xml_open(xml, "JB_hard_resource_list");
    vector_each (resource, &resources) {
        char *value = arena_strdup(arena, *resource);
        xml_open(xml, "qstat_l_requests");
        xml_element(xml, "CE_name", "%s", strsep(&value, "="));
        xml_element(xml, "CE_stringval", "%s", text_or(value, ""));
        xml_close(xml, "qstat_l_requests");
    }
    xml_close(xml, "JB_hard_resource_list");
}

static void print_xml_tasks(struct xml *xml, const job_vector *family)
{
    xml_open(xml, "JB_ja_tasks");
    vector_each (job, family) {
        if (!job->allocation)
            continue;
        xml_open(xml, "ulong_sublist");
        xml_element(xml, "JAT_status", "128"); /* 128 means running. */
        xml_element(xml, "JAT_task_number", "%" PRId64, maybe_or(job->task, 1));
        xml_element(xml, "JAT_start_time", "%" PRId64, job->allocation->start_ms / 1000);
        xml_close(xml, "ulong_sublist");
    }
    xml_close(xml, "JB_ja_tasks");
}

static void print_xml_job(struct arena *arena, struct xml *xml, const job_vector *family)
{
    const struct job *job = family->items;
    const struct job_spec *spec = job->spec;
    xml_open(xml, "element");
    xml_element(xml, "JB_job_number", "%" PRIu64, job_family(job));
    xml_element(xml, "JB_submission_time", "%" PRId64, job->submit_ms / 1000);
    xml_element(xml, "JB_owner", "%s", show_user(arena, spec->uid));
    xml_element(xml, "JB_uid", "%u", spec->uid);
    xml_element(xml, "JB_group", "%s", show_group(arena, spec->gid));
    xml_element(xml, "JB_gid", "%u", spec->gid);
    xml_element(xml, "JB_account", "%s", text_or(show_qsub(job)->account, "sge"));
    xml_element(xml, "JB_merge_stderr", "%s", spec->stderr_path ? "false" : "true");
    xml_element(xml, "JB_job_name", "%s", spec->name);
    print_xml_resources(arena, xml, job);
    xml_element(xml, "JB_script_file", "%s", text_or(spec->command, ""));
    print_xml_tasks(xml, family);
    xml_element(xml, "JB_cwd", "%s", spec->work_dir);
    if (show_qsub(job)->parallel_environment)
        xml_element(xml, "JB_pe", "%s", spec->qsub->parallel_environment);
    xml_close(xml, "element");
}

static void print_xml(struct cluster_cache *cache, const selector_vector *families)
{
    struct xml xml = { 0 };
    xml_begin(&xml, "detailed_job_info", "qstat/detailed_job_info.xsd");
    xml_open(&xml, "djob_info");
    vector_each (family, families)
        print_xml_job(cache->arena, &xml, &family->jobs);
    xml_close(&xml, "djob_info");
    xml_open(&xml, "messages");
    vector_each (family, families) {
        string_vector lines = scheduling_info(cache, &family->jobs);
        vector_each (line, &lines)
            xml_element(&xml, "MES_message", "%s", *line);
    }
    xml_close(&xml, "messages");
    xml_close(&xml, "detailed_job_info");
}

static int report_unknown(struct arena *arena, const char *list, bool as_xml)
{
    string_vector names = text_split(arena, list, ",");
    if (!as_xml) {
        show_failure(1, "Following jobs do not exist: ");
        return show_failure(1, "%s", text_join(arena, &names, ", "));
    }
    struct xml xml = { 0 };
    xml_begin(&xml, "unknown_jobs", NULL);
    vector_each (name, &names)
        xml_element(&xml, "ST_name", "%s", *name);
    xml_close(&xml, "unknown_jobs");
    return 0;
}

static void print_reasons(struct cluster_cache *cache, const struct selector *family)
{
    string_vector lines = scheduling_info(cache, &family->jobs);
    vector_each (line, &lines)
        show_line(stdout, "%s", *line);
    if (lines.count)
        printf("\t%" PRIu64 "\n\n", family->ref.id);
}

int qstat_describe(const struct invocation *cmd, struct cluster_cache *cache, const char *list,
                   const u32_vector *uids, bool as_xml)
{
    struct error err;
    selector_vector selectors = { 0 }, families = { 0 };
    sge_read_selectors(cmd->arena, text_or(list, "*"), &selectors);
    if (!selectors_find(cache, &selectors,
                        (struct selector_scope){ REACH_LIVE, list ? (u32_vector){ 0 } : *uids }, &err))
        return sge_fail(cmd, &err);
    vector_each (selector, &selectors) {
        selector_vector found = selectors_by_family(cmd->arena, selector);
        vector_each (family, &found)
            arena_push(cmd->arena, &families, *family);
    }
    if (list && !families.count)
        return report_unknown(cmd->arena, list, as_xml);
    if (as_xml) {
        print_xml(cache, &families);
        return 0;
    }
    if (list)
        return print_text(cache, &families, &err) ? 0 : sge_fail(cmd, &err);
    vector_each (family, &families)
        print_reasons(cache, family);
    return 0;
}
