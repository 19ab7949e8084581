/* PBS's qstat: its options, the choice of jobs, and the tables of jobs. queues.c prints the queues and the
 * server. */
#include "base/duration.h"
#include "cli/common/show.h"
#include "cli/pbs/job_rows.h"
#include "cli/pbs/queues.h"
#include "model/qsub_slots.h"
#include "os/clock.h"

#include <ctype.h>
#include <string.h>

enum {
    /* Each comment costs a request to the controller, and tools poll `qstat -f` over whole queues, so
     * longer listings have no comments. */
    MAX_COMMENTS = 100
};

struct request {
    bool full, ended_too, only_ended, subjobs, only_arrays, only_waiting, only_running;
    bool sorted, alternate, with_hosts, with_comments, one_line, wide;
    bool limits, queues, server, as_json;
    const char *format;
    string_vector users;
};

#define SETS(member) OPTION_SETS(request, member)

/* clang-format off */
static const struct option_def options[] = {
    { NULL, 'f', SETS(full), .help = "show everything, with one line for each attribute" },
    { NULL, 'F', "json", SETS(format), .help = "the same in JSON" },
    { NULL, 'x', SETS(ended_too), .help = "also jobs that have ended" },
    { NULL, 'H', SETS(only_ended), .help = "only those" },
    { NULL, 't', SETS(subjobs), .help = "also the subjobs of arrays" },
    { NULL, 'J', SETS(only_arrays), .help = "only arrays, or with -t, only their subjobs" },
    { NULL, 'E', SETS(sorted), .help = "list the named jobs in order of id" },
    { NULL, 'u', "USER,...", SETS(users), .help = "only these users' jobs" },
    { NULL, 'i', SETS(only_waiting), .help = "only jobs that wait" },
    { NULL, 'r', SETS(only_running), .help = "only jobs that have started" },
    { NULL, 'a', SETS(alternate), .help = "show what each job asks for" },
    { NULL, 'n', SETS(with_hosts), .help = "the same, with its hosts" },
    { NULL, 's', SETS(with_comments), .help = "the same, with the reason why it waits" },
    { NULL, '1', SETS(one_line), .help = "keep those on the job's line" },
    { NULL, 'w', SETS(wide), .help = "widen the names" },
    { NULL, 'q', SETS(limits), .help = "list the queues with their limits" },
    { NULL, 'Q', SETS(queues), .help = "list the queues with their jobs' states" },
    { NULL, 'B', SETS(server), .help = "show the server" },
    { NULL, 'T', REFUSED("`squeue --start` shows the expected starts") },
    { NULL, 'p', REFUSED("`qstat -f` counts an array's subjobs by state") },
    { NULL, 'G', REFUSED("sizes come with their units") },
    { NULL, 'M', REFUSED("sizes come with their units") },
    { "help" },
    { "version" },
};
/* clang-format on */

static struct option_parser parser_for(struct arena *arena, struct request *request)
{
    return pbs_parser(arena, &(struct option_table)OPTION_TABLE(options), request);
}

bool pbs_qstat_accepts(const struct invocation *cmd)
{
    struct request request = { 0 };
    struct option_parser parser = parser_for(cmd->arena, &request);
    struct error unused;
    return options_parse(&parser, &cmd->words, &unused) &&
           report_read_format(request.format, &request.as_json, &unused);
}

static bool is_wanted_kind(const struct request *request, const struct pbs_row *row)
{
    return !request->only_arrays || (row->job->array_id && !(request->subjobs && row->members.count));
}

/* This filter is not applied to a job that is named, which is listed whatever its owner and state. */
static bool is_wanted(const struct request *request, const u32_vector *uids, const struct pbs_row *row)
{
    bool owned = !uids->count;
    vector_each (uid, uids)
        owned |= *uid == row->job->spec->uid;
    return owned && (!request->only_ended || row->state == 'F') &&
           (!request->only_waiting || strchr("QHW", row->state)) &&
           (!request->only_running || strchr("RSB", row->state));
}

/* Tools match ids against what qsub printed, so the column is widened and no id is cut. */
static int id_width(const pbs_row_vector *rows, int min)
{
    vector_each (row, rows)
        min = MAX(min, (int)strlen(row->id));
    return min;
}

static void print_rules(const int *widths)
{
    for (; *widths; widths++) {
        for (int i = 0; i < *widths; i++)
            putchar('-');
        putchar(widths[1] ? ' ' : '\n');
    }
}

static void print_default(struct cluster_cache *cache, const struct request *request,
                          const pbs_row_vector *rows)
{
    struct arena *arena = cache->arena;
    int ids = id_width(rows, 16), names = request->wide ? 30 : 16;
    printf("%-*s %-*s %-16s %8s S Queue\n", ids, "Job id", names, "Name", "User", "Time Use");
    print_rules((int[]){ ids, names, 16, 8, 1, 5, 0 });
    vector_each (row, rows) {
        const struct job *job = row->job;
        bool has_run = job->allocation && !row->members.count;
        struct usage usage = has_run ? cluster_cache_job_usage(cache, job) : (struct usage){ 0 };
        show_line(stdout, "%-*s %-*s %-16s %8s %c %s", ids, row->id, names,
                  show_word(arena, job->spec->name, (size_t)names),
                  show_word(arena, show_user(arena, job->spec->uid), 16),
                  has_run ? show_clock((int64_t)usage_cpu_us(&usage) / 1000000).text : "0", row->state,
                  pbs_row_queue(cache, row));
    }
}

static struct short_text hours_and_minutes(bool known, int64_t seconds)
{
    return known ? short_text_printf("%02" PRId64 ":%02" PRId64, seconds / 3600, seconds / 60 % 60)
                 : (struct short_text){ "-- " };
}

static void print_alternate_row(struct cluster_cache *cache, const struct request *request,
                                const struct pbs_row *row, int ids, int names)
{
    struct arena *arena = cache->arena;
    const struct job *job = row->job;
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(
        &line, "%-*s %-8s %-8s %-*s    --  %3u %3u %6s %5s %c %5s", ids, row->id,
        show_word(arena, show_user(arena, job->spec->uid), request->wide ? 32 : 8),
        show_word(arena, pbs_row_queue(cache, row), request->wide ? 32 : 8), names,
        show_word(arena, job->spec->name, (size_t)names),
        job->allocation ? (uint32_t)job->allocation->node_allocs.count : job->node_count,
        qsub_slot_count(job), job_memory_bytes(job) ? pbs_size_text(job_memory_bytes(job)).text : "-- ",
        hours_and_minutes(job->time_limit_s < DURATION_UNLIMITED, job->time_limit_s).text, row->state,
        hours_and_minutes(job->allocation && !row->members.count, job_elapsed_ms(job, clock_wall_ms()) / 1000)
            .text);
    const char *more[] = { request->with_hosts ? text_or(pbs_row_hosts(arena, row), "--") : NULL,
                           request->with_comments ? text_or(pbs_row_comment(cache, row), "--") : NULL };
    for (size_t i = 0; i < COUNT_OF(more); i++) {
        if (more[i] && !request->one_line) {
            show_line(stdout, "%s", line.data);
            buffer_resize(&line, 0);
            buffer_add(&line, "  ");
        }
        if (more[i])
            buffer_printf(&line, " %s", more[i]);
    }
    show_line(stdout, "%s", line.data);
}

static void print_alternate(struct cluster_cache *cache, const struct request *request,
                            const pbs_row_vector *rows)
{
    int ids = id_width(rows, 15), names = request->wide ? 30 : 10;
    printf("\n%s: \n%*sReq'd  Req'd   Elap\n", pbs_server(cache), ids + names + 35, "");
    printf("%-*s Username Queue    %-*s SessID NDS TSK Memory Time  S Time\n", ids, "Job ID", names,
           "Jobname");
    print_rules((int[]){ ids, 8, 8, names, 6, 3, 3, 6, 5, 1, 5, 0 });
    vector_each (row, rows)
        print_alternate_row(cache, request, row, ids, names);
}

static void print_jobs(struct cluster_cache *cache, const struct request *request, const pbs_row_vector *rows)
{
    if (request->full) {
        struct report report = { cache, request->as_json, "Jobs", "Job Id: " };
        vector_each (row, rows) {
            AUTO_ARENA struct arena arena = { 0 };
            struct attributes attributes = { &arena };
            pbs_row_describe(cache, row, &attributes);
            attributes_add(&attributes, "comment",
                           rows->count <= MAX_COMMENTS ? pbs_row_comment(cache, row) : NULL);
            report_add(&report, row->id, &attributes);
        }
        report_end(&report);
    } else if (rows->count) {
        bool alternate = request->alternate || request->with_hosts || request->with_comments ||
                         request->users.count || request->only_ended || request->only_waiting ||
                         request->only_running;
        (alternate ? print_alternate : print_default)(cache, request, rows);
    }
}

static int compare_selectors(const void *a, const void *b)
{
    return COMPARE(((const struct selector *)a)->ref.id, ((const struct selector *)b)->ref.id);
}

/* Adds the rows of the jobs in `ids`. Returns the exit status for the last id that was not found, or 0. */
static int add_named(const struct invocation *cmd, struct cluster_cache *cache, const struct request *request,
                     const string_vector *ids, pbs_row_vector *rows)
{
    struct error err;
    selector_vector selectors = { 0 };
    if (!pbs_find(cache, ids, &selectors, &err))
        return pbs_fail(cmd, &err);
    if (request->sorted)
        vector_sort(&selectors, compare_selectors);
    int status = 0;
    vector_each (selector, &selectors) {
        if (pbs_check_found(cache, selector, request->ended_too, &err)) {
            pbs_rows_add(cache, &selector->jobs, request->subjobs, selector->ref.tasks, rows);
            continue;
        }
        /* Kaldi recognizes a lost job only by `qstat -t ID` exiting with exactly 1. */
        status = pbs_fail(cmd, &err);
        status = request->subjobs ? 1 : status;
    }
    return status;
}

static int list_jobs(const struct invocation *cmd, struct cluster_cache *cache, const struct request *request,
                     const string_vector *operands)
{
    struct error err;
    struct job_filter filter = { 0 };
    string_vector ids = { 0 };
    qsub_read_users(cmd->arena, &request->users, &filter.uids);
    vector_each (operand, operands) {
        const char *queue = arena_copy(cmd->arena, *operand, strcspn(*operand, "@"));
        if (isdigit((unsigned char)**operand))
            arena_push(cmd->arena, &ids, *operand);
        else if (*queue && !pbs_check_queue(cache, queue, &err))
            return pbs_fail(cmd, &err);
        else if (*queue)
            arena_push(cmd->arena, &filter.partitions, queue);
    }
    pbs_row_vector found = { 0 }, rows = { 0 };
    int status = ids.count ? add_named(cmd, cache, request, &ids, &found) : 0;
    size_t named = found.count;
    if ((!ids.count || ids.count < operands->count) &&
        !pbs_rows_list(cache, filter, request->ended_too, request->subjobs, &found, &err))
        return pbs_fail(cmd, &err);
    vector_each (row, &found) {
        if (is_wanted_kind(request, row) &&
            (row < found.items + named || is_wanted(request, &filter.uids, row)))
            arena_push(cmd->arena, &rows, *row);
    }
    print_jobs(cache, request, &rows);
    return status;
}

int pbs_qstat(struct invocation *cmd, struct cluster_cache *cache)
{
    struct request request = { 0 };
    struct option_parser parser = parser_for(cmd->arena, &request);
    struct error err;
    int status;
    if (!pbs_parse(cmd, &parser, "[OPTION]... [JOB | QUEUE]...", "List jobs and queues as PBS does.",
                   &status))
        return status;
    if (!report_read_format(request.format, &request.as_json, &err))
        return pbs_fail(cmd, &err);
    request.full |= request.as_json;
    request.ended_too |= request.only_ended;
    if (!request.limits && !request.queues && !request.server)
        return list_jobs(cmd, cache, &request, &parser.operands);
    struct report report = { cache, request.as_json, request.server ? "Server" : "Queue",
                             request.server ? "Server: " : "Queue: " };
    enum queue_layout layout = request.server   ? QUEUES_SERVER
                               : request.queues ? QUEUES_STATES
                                                : QUEUES_LIMITS;
    if (!pbs_print_queues(cache, layout, &parser.operands, request.full ? &report : NULL, &err))
        return pbs_fail(cmd, &err);
    report_end(&report);
    return 0;
}
