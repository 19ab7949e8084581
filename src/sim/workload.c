#include "sim/workload.h"

#include "base/duration.h"
#include "base/size.h"
#include "client/client.h"
#include "wire/policy_requests.h"

#include <math.h>
#include <string.h>

/* The format numbers the fields of a line from 1. */
enum {
    SWF_SUBMIT = 2,
    SWF_RUN = 4,
    SWF_ALLOCATED = 5,
    SWF_REQUESTED = 8,
    SWF_LIMIT = 9,
    SWF_USER = 12,
    SWF_FIELDS = 18,
};

/* A value up to this size fits a count of processors, a user's id or a time in seconds. */
#define LARGEST_FIELD 4e9
#define BLANKS " \t\r"

static int compare_submissions(const void *a, const void *b)
{
    const struct workload_job *left = *(const struct workload_job *const *)a,
                              *right = *(const struct workload_job *const *)b;
    return left->submit_ms != right->submit_ms ? COMPARE(left->submit_ms, right->submit_ms)
                                               : COMPARE(left, right);
}

/* Jobs that were submitted at the same moment keep their order. */
static void sort_jobs(struct workload *workload)
{
    VECTOR(const struct workload_job *) order = { 0 };
    __typeof__(workload->jobs) sorted = { 0 };
    vector_each (job, &workload->jobs)
        vector_push(&order, job);
    vector_sort(&order, compare_submissions);
    vector_each (job, &order)
        vector_push(&sorted, **job);
    vector_free(&order);
    vector_free(&workload->jobs);
    workload->jobs = sorted;
}

static bool read_fields(const char *line, double fields[SWF_FIELDS + 1], struct error *err)
{
    int count = 0;
    for (line += strspn(line, BLANKS); *line; line += strspn(line, BLANKS)) {
        size_t length = strcspn(line, BLANKS);
        char *end;
        double value = strtod(line, &end);
        if (end != line + length || !isfinite(value))
            return error_set(err, ERR_SYNTAX,
                             "field %d is \"%.*s\", which is no number; -1 stands for unknown", count + 1,
                             (int)MIN(length, 40), line);
        if (++count <= SWF_FIELDS)
            fields[count] = value;
        line = end;
    }
    return count == SWF_FIELDS ||
           error_set(err, ERR_SYNTAX, "a job has %d fields, and this line has %d", SWF_FIELDS, count);
}

static bool read_job(struct workload *workload, const char *line, struct error *err)
{
    static const int used[] = { SWF_SUBMIT, SWF_RUN, SWF_ALLOCATED, SWF_REQUESTED, SWF_LIMIT, SWF_USER };
    double fields[SWF_FIELDS + 1];
    if (!read_fields(line, fields, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        if (fields[used[i]] > LARGEST_FIELD || (used[i] == SWF_SUBMIT && fields[SWF_SUBMIT] < 0))
            return error_set(err, ERR_SYNTAX, "field %d is %g, which is out of range", used[i],
                             fields[used[i]]);
    }
    double cpus = fields[SWF_REQUESTED] >= 1 ? fields[SWF_REQUESTED] : fields[SWF_ALLOCATED];
    if (cpus < 1 || fields[SWF_RUN] <= 0) {
        workload->skipped++;
        return true;
    }
    vector_push(&workload->jobs,
                (struct workload_job){
                    .submit_ms = llround(1000 * fields[SWF_SUBMIT]),
                    .run_ms = llround(1000 * fields[SWF_RUN]),
                    .uid = (uint32_t)MAX(fields[SWF_USER], 0),
                    .cpus = (uint32_t)cpus,
                    .limit_s = { fields[SWF_LIMIT] > 0, (int64_t)ceil(MAX(fields[SWF_LIMIT], 0)) } });
    return true;
}

static bool read_header(const char *comment, uint64_t *processors, struct error *err)
{
    const char *value = text_after_nocase(comment + strspn(comment, ";" BLANKS), "MaxProcs:");
    if (!value)
        return true;
    value += strspn(value, BLANKS);
    return (number_scan(&value, UINT32_MAX, processors) && *processors) ||
           error_set(err, ERR_SYNTAX, "MaxProcs must be a number of processors, above 0");
}

bool workload_read_trace(struct workload *workload, const char *name, struct bytes text, struct error *err)
{
    AUTO_BUFFER struct buffer line = { 0 };
    uint64_t processors = 0;
    for (size_t at = 0, number = 1; at < text.size; at += line.size + 1, number++) {
        const char *end = memchr(text.data + at, '\n', text.size - at);
        buffer_resize(&line, 0);
        buffer_append(&line, text.data + at, end ? (size_t)(end - text.data) - at : text.size - at);
        const char *start = buffer_text(&line) + strspn(buffer_text(&line), BLANKS);
        if (strlen(buffer_text(&line)) < line.size)
            return error_set(err, ERR_SYNTAX, "%s:%zu: this is not text; unpack the trace first", name,
                             number);
        if (*start &&
            !(*start == ';' ? read_header(start, &processors, err) : read_job(workload, start, err)))
            return error_wrap(err, "%s:%zu: line %zu is malformed", name, number, number);
    }
    if (processors)
        arena_push(&workload->arena, &workload->nodes,
                   (struct node){ "machine", .hardware = { .cpus = (uint32_t)processors,
                                                           .memory_bytes = processors * GIB } });
    sort_jobs(workload);
    return true;
}

/* A job arrives in the replay when it became free to start, because holds, dependencies and begin times are
 * not replayed. */
static void add_past_job(struct workload *workload, const struct job *job)
{
    if (!job->end_ms.set)
        return;
    if (!job->allocation) {
        workload->skipped++;
        return;
    }
    struct job_spec spec = *job->spec;
    spec.kind = JOB_BATCH;
    spec.begin_ms = spec.deadline_ms = (struct maybe){ 0 };
    spec.reservation = NULL;
    spec.mail_events = spec.retries = 0;
    int64_t run_ms = MAX(job_elapsed_ms(job, job->end_ms.value), 1);
    vector_push(&workload->jobs,
                (struct workload_job){
                    MIN(maybe_or(job->eligible_ms, job->submit_ms), job->allocation->start_ms), run_ms,
                    arena_copy(&workload->arena, &spec, sizeof spec),
                    .recorded = { maybe_of(job->allocation->start_ms), run_ms, job_cpu_count(job) } });
}

bool workload_read_history(struct workload *workload, const char *dir, struct maybe since_ms,
                           struct maybe until_ms, struct error *err)
{
    struct arena *arena = &workload->arena;
    const struct job_query query = { .reach = REACH_HISTORY, .since_ms = since_ms, .until_ms = until_ms };
    struct job_listing listing;
    AUTO_CLIENT struct client *client = client_open(dir, err);
    const struct status_reply *status =
        client ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, arena, err) : NULL;
    const struct account_listing *accounts =
        status ? client_call(client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, arena, err) : NULL;
    const struct cluster_page *cluster = accounts ? client_list_cluster(client, arena, err) : NULL;
    if (!cluster || !client_list_jobs(client, &query, arena, &listing, err))
        return false;
    vector_each (job, &listing.jobs)
        add_past_job(workload, job);
    sort_jobs(workload);
    workload->is_history = true;
    workload->config_path = status->config_path;
    workload->nodes = cluster->nodes;
    workload->associations = accounts->associations;
    workload->qos = accounts->qos;
    return true;
}

void workload_free(struct workload *workload)
{
    vector_free(&workload->jobs);
    arena_free(&workload->arena);
}
