/* Describes a job with the attributes that PBS's `qstat -f` shows. */
#include "base/duration.h"
#include "base/size.h"
#include "cli/common/show.h"
#include "cli/pbs/job_rows.h"
#include "model/output_path.h"
#include "model/qsub_slots.h"
#include "os/clock.h"

#include <string.h>

static void add_date(struct attributes *attributes, const char *name, int64_t when_ms)
{
    attributes_add(attributes, name, show_date(SHOW_LONG_DATE, when_ms).text);
}

static void add_usage(struct cluster_cache *cache, const struct job *job, struct attributes *attributes)
{
    struct usage usage = cluster_cache_job_usage(cache, job);
    attributes_add(attributes, "resources_used.cput",
                   show_clock((int64_t)usage_cpu_us(&usage) / 1000000).text);
    attributes_add(attributes, "resources_used.mem",
                   short_text_printf("%" PRIu64 "kb", usage.memory_peak_bytes / KIB).text);
    attributes_add_number(attributes, "resources_used.ncpus", qsub_slot_count(job));
    attributes_add(attributes, "resources_used.walltime",
                   show_clock(job_elapsed_ms(job, clock_wall_ms()) / 1000).text);
}

static void add_path(const struct pbs_row *row, const char *name, enum stream stream,
                     struct attributes *attributes)
{
    struct arena *arena = attributes->arena;
    struct job job = *row->job;
    job.task = row->index;
    const char *pattern = output_path_pattern(&job, stream),
               *index = row->members.count ? strstr(pattern, "%a") : NULL;
    if (index)
        pattern =
            arena_printf(arena, "%.*s^array_index^%s", (int)(index - pattern), pattern, index + strlen("%a"));
    const char *path = output_path_expand(arena, pattern, job.spec->work_dir, &job,
                                          &(struct path_facts){ show_user(arena, job.spec->uid) });
    attributes_add(attributes, name, arena_printf(arena, "%s:%s", text_or(job.spec->submit_host, ""), path));
}

/* Adds the job's total resources, and then the rest of the resources that -l named. */
static void add_resources(const struct job *job, struct attributes *attributes)
{
    if (job_memory_bytes(job))
        attributes_add(attributes, "Resource_List.mem", pbs_size_text(job_memory_bytes(job)).text);
    attributes_add_number(attributes, "Resource_List.ncpus", qsub_slot_count(job));
    if (job_gpu_count(job))
        attributes_add_number(attributes, "Resource_List.ngpus", job_gpu_count(job));
    attributes_add_number(attributes, "Resource_List.nodect",
                          job->allocation ? (int64_t)job->allocation->node_allocs.count : job->node_count);
    const struct qsub_spec *qsub = show_qsub(job);
    for (size_t i = 0; qsub->dialect == DIALECT_PBS && i < qsub->resources.count; i++) {
        char *value = arena_strdup(attributes->arena, qsub->resources.items[i]);
        const char *name = strsep(&value, "=");
        if (!text_list_has("mem,ncpus,ngpus,walltime", name))
            attributes_add(attributes, arena_printf(attributes->arena, "Resource_List.%s", name),
                           text_or(value, "True"));
    }
    if (job->time_limit_s < DURATION_UNLIMITED)
        attributes_add(attributes, "Resource_List.walltime", show_clock(job->time_limit_s).text);
}

static void add_array(struct cluster_cache *cache, const struct pbs_row *row, struct attributes *attributes)
{
    if (row->index.set) {
        attributes_add(attributes, "array_id", pbs_id(cache, row->job->array_id, ""));
        attributes_add_number(attributes, "array_index", row->index.value);
    }
    if (!row->members.count)
        return;
    AUTO_RANGES struct ranges waiting = { 0 };
    uint32_t running = 0, ended = 0;
    vector_each (job, &row->members) {
        AUTO_RANGES struct ranges tasks = qsub_tasks_of(job, NULL);
        if (job->state == JOB_PENDING)
            ranges_add_all(&waiting, &tasks);
        else
            *(job_state_is_final(job->state) ? &ended : &running) += ranges_count(&tasks);
    }
    const struct qsub_spec *qsub = show_qsub(row->job);
    attributes_add(attributes, "array", "True");
    attributes_add(attributes, "array_state_count",
                   arena_printf(attributes->arena, "Queued:%u Running:%u Exiting:0 Expired:%u",
                                ranges_count(&waiting), running, ended));
    if (qsub->task_step)
        attributes_add(attributes, "array_indices_submitted",
                       short_text_printf(qsub->task_step > 1 ? "%u-%u:%u" : "%u-%u", qsub->first_task,
                                         qsub->last_task, qsub->task_step)
                           .text);
    attributes_add(attributes, "array_indices_remaining",
                   ranges_empty(&waiting) ? "-" : ranges_text(attributes->arena, &waiting));
}

/* When PBS itself ends a job, the exit status is negative. For a job that died of a signal, the status is
 * 256 plus the signal. */
static int64_t exit_status_of(const struct job *job)
{
    enum {
        COULD_NOT_START = -1,
        NODE_LOST = -20,
        KILLED_FOR_MEMORY = -27,
        KILLED_FOR_TIME = -29,
    };
    const struct outcome *outcome = job->allocation->outcome;
    if (job->state == JOB_TIMEOUT || job->state == JOB_OUT_OF_MEMORY)
        return job->state == JOB_TIMEOUT ? KILLED_FOR_TIME : KILLED_FOR_MEMORY;
    if (!outcome || outcome->failure)
        return outcome ? COULD_NOT_START : NODE_LOST;
    return outcome->signal ? 256 + outcome->signal : outcome->exit_code;
}

static void add_ending(const struct pbs_row *row, struct attributes *attributes)
{
    if (!strchr("FX", row->state))
        return;
    add_date(attributes, "obittime", maybe_or(row->job->end_ms, 0));
    bool any_failed = false;
    vector_each (member, &row->members)
        any_failed |= member->state != JOB_COMPLETED;
    if (row->members.count || row->job->allocation)
        attributes_add_number(attributes, "Exit_status",
                              row->members.count ? any_failed : exit_status_of(row->job));
}

static void add_settings(const struct pbs_row *row, struct attributes *attributes)
{
    const struct job *job = row->job;
    const struct job_spec *spec = job->spec;
    const struct qsub_spec *qsub = show_qsub(job);
    add_path(row, "Error_Path", STREAM_ERR, attributes);
    attributes_add(attributes, "exec_host", pbs_row_hosts(attributes->arena, row));
    if (spec->begin_ms.set)
        add_date(attributes, "Execution_Time", spec->begin_ms.value);
    attributes_add(attributes, "Hold_Types",
                   job->hold == HOLD_USER   ? "u"
                   : job->hold != HOLD_NONE ? "o"
                   : job->dependency        ? "s"
                                            : "n");
    attributes_add(attributes, "Join_Path", text_or(qsub->join, spec->stderr_path ? "n" : "oe"));
    attributes_add(attributes, "Mail_Points",
                   spec->mail_events ? show_mail_events(spec->mail_events).text : "n");
    attributes_add(attributes, "Mail_Users", spec->mail_user);
    add_path(row, "Output_Path", STREAM_OUT, attributes);
    attributes_add_number(attributes, "Priority", qsub->priority);
    add_date(attributes, "qtime", job->submit_ms);
    attributes_add(attributes, "Rerunable", job->requeueable ? "True" : "False");
    add_resources(job, attributes);
    attributes_add(attributes, "Shell_Path_List", qsub->shell);
}

void pbs_row_describe(struct cluster_cache *cache, const struct pbs_row *row, struct attributes *attributes)
{
    struct arena *arena = attributes->arena;
    const struct job *job = row->job;
    const struct job_spec *spec = job->spec;
    const char *user = show_user(cache->arena, spec->uid), *host = text_or(spec->submit_host, "");
    attributes_add(attributes, "Job_Name", spec->name);
    attributes_add(attributes, "Job_Owner", arena_printf(arena, "%s@%s", user, host));
    if (job->allocation && !row->members.count)
        add_usage(cache, job, attributes);
    attributes_add(attributes, "job_state", (char[]){ row->state, '\0' });
    attributes_add(attributes, "queue", pbs_row_queue(cache, row));
    attributes_add(attributes, "server", pbs_server(cache));
    attributes_add(attributes, "Account_Name", spec->qsub ? spec->qsub->account : spec->account);
    add_date(attributes, "ctime", job->submit_ms);
    attributes_add(attributes, "depend",
                   qsub_dialect(spec->qsub) == DIALECT_PBS ? show_qsub(job)->predecessors : NULL);
    add_settings(row, attributes);
    if (job->allocation)
        add_date(attributes, "stime", job->allocation->start_ms);
    attributes_add(attributes, "jobdir", spec->work_dir);
    attributes_add(attributes, VARIABLE_LIST "PBS_O_WORKDIR", spec->submit_dir);
    attributes_add(attributes, VARIABLE_LIST "PBS_O_HOST", host);
    attributes_add(attributes, "euser", user);
    attributes_add_number(attributes, "run_count", job->attempt - !job->allocation);
    add_ending(row, attributes);
    attributes_add(attributes, "Submit_arguments", text_after(text_or(spec->submit_line, ""), "qsub "));
    add_array(cache, row, attributes);
    attributes_add(attributes, "project", text_or(show_qsub(job)->project, "_pbs_project_default"));
}
