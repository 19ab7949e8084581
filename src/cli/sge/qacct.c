/* Grid Engine's qacct, which lists the jobs that have ended, or adds up their usage. */
#include "base/map.h"
#include "base/pattern.h"
#include "base/size.h"
#include "cli/common/show.h"
#include "cli/sge/sge.h"
#include "client/attempts.h"
#include "client/counted_use.h"
#include "model/qsub_slots.h"
#include "os/clock.h"

#include <string.h>

/* The traits by which jobs can be chosen and added up, in the order of the summary's columns. */
enum trait {
    BY_HOST,
    BY_QUEUE,
    BY_GROUP,
    BY_OWNER,
    BY_PROJECT,
    BY_ENVIRONMENT,
    BY_SLOTS,
    TRAIT_COUNT,
};

static const struct {
    const char *option, *heading;
} traits[TRAIT_COUNT] = {
    { "h", "HOST" },    { "q", "CLUSTER QUEUE" }, { "g", "GROUP" },     { "o", "OWNER" },
    { "P", "PROJECT" }, { "pe", "PE" },           { "slots", "SLOTS" },
};

struct request {
    const char *wanted[TRAIT_COUNT]; /* Each is a pattern, or NULL if its option was not given. */
    const char *job, *tasks, *account;
    struct maybe since_ms, until_ms; /* These limit the time at which a job started. */
};

static bool set_pattern(const struct option_call *call, struct error *err)
{
    (void)err;
    struct request *request = call->target;
    size_t trait = 0;
    while (trait < TRAIT_COUNT && !text_equal(traits[trait].option, call->option->name))
        trait++;
    *(trait < TRAIT_COUNT ? &request->wanted[trait] : &request->job) = text_or(call->value, "*");
    return true;
}

static bool set_time(const struct option_call *call, struct error *err)
{
    struct request *request = call->target;
    return qsub_read_time(call, *call->option->name == 'b' ? &request->since_ms : &request->until_ms, err);
}

static bool set_days(const struct option_call *call, struct error *err)
{
    uint32_t days;
    if (!number_parse_u32(call->value, &days))
        return error_set(err, ERR_SYNTAX, "invalid option argument \"-d %.40s\"; give a number of days",
                         call->value);
    ((struct request *)call->target)->since_ms = maybe_of(MAX(clock_wall_ms() - days * INT64_C(86400000), 0));
    return true;
}

#define PATTERN(name) .arg = (name), .arg_optional = true, .apply = set_pattern

/* clang-format off */
static const struct option_def options[] = {
    { "j", PATTERN("JOB"), .help = "list each job that has ended, or those with this id, name or pattern" },
    { "t", .arg = "FIRST[-LAST[:STEP]]", OPTION_SETS(request, tasks), .help = "with -j, only these tasks" },
    { "o", PATTERN("USER"), .help = "add up by owner, or take only this one" },
    { "g", PATTERN("GROUP"), .help = "the same for groups" },
    { "q", PATTERN("QUEUE"), .help = "the same for queues" },
    { "h", PATTERN("HOST"), .help = "the same for hosts" },
    { "P", PATTERN("PROJECT"), .help = "the same for projects" },
    { "pe", PATTERN("NAME"), .help = "the same for parallel environments" },
    { "slots", PATTERN("N"), .help = "the same for numbers of slots" },
    { "A", .arg = "ACCOUNT", OPTION_SETS(request, account), .help = "only jobs of this account" },
    { "b", .arg = "[[CC]YY]MMDDhhmm[.SS]", .apply = set_time, .help = "only jobs that started after this" },
    { "e", .arg = "[[CC]YY]MMDDhhmm[.SS]", .apply = set_time, .help = "only jobs that started before this" },
    { "d", .arg = "DAYS", .apply = set_days, .help = "only jobs that started in these last days" },
    { "f", .arg = "FILE", REFUSED("the history is in the controller, not in a file") },
    { "l", .arg = "NAME=VALUE,...", REFUSED("choose by queue or by host") },
    { "D", PATTERN("DEPARTMENT"), REFUSED("there are no departments; use -P") },
};
/* clang-format on */

static const char *trait_of(struct arena *arena, const struct job *job, enum trait trait)
{
    switch (trait) {
    case BY_HOST:
        /* The counted part of a job that has given back all of the site's nodes has no host. */
        return job->allocation->node_allocs.count ? job->allocation->node_allocs.items[0].node : "NONE";
    case BY_QUEUE:
        return job->allocation->partition;
    case BY_GROUP:
        return show_group(arena, job->spec->gid);
    case BY_OWNER:
        return show_user(arena, job->spec->uid);
    case BY_PROJECT:
        return text_or(job->spec->qsub ? job->spec->qsub->project : job->spec->account, "NONE");
    case BY_ENVIRONMENT:
        return text_or(show_qsub(job)->parallel_environment, "NONE");
    case BY_SLOTS:
    case TRAIT_COUNT:
        break;
    }
    return arena_printf(arena, "%u", qsub_slot_count(job));
}

static bool is_wanted(struct arena *arena, const struct request *request, const struct job *job)
{
    if (!job->allocation || !job_state_is_final(job->state) ||
        job->allocation->start_ms < maybe_or(request->since_ms, 0) ||
        job->allocation->start_ms > maybe_or(request->until_ms, INT64_MAX) ||
        (request->account &&
         !text_equal(request->account, text_or(show_qsub(job)->account, job->spec->account))))
        return false;
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (request->wanted[trait] && !pattern_matches(request->wanted[trait], trait_of(arena, job, trait)))
            return false;
    }
    return true;
}

static const char *failure_of(const struct job *job)
{
    const struct outcome *outcome = job->allocation->outcome;
    if (job->state == JOB_TIMEOUT || job->state == JOB_OUT_OF_MEMORY)
        return "37  : qmaster enforced h_rt, h_cpu, or h_vmem limit";
    if (outcome && outcome->failure)
        return "26  : opening input/output file";
    if (job->state == JOB_REQUEUED)
        return outcome && outcome->exit_code == 100 ? "30  : application error returned"
                                                    : "25  : rescheduling";
    return !outcome || outcome->signal ? "100 : assumedly after job" : "0    ";
}

static void text_line(const char *label, const char *value)
{
    show_line(stdout, "%-12s %-20s", label, value);
}

static void number_line(const char *label, int64_t value)
{
    printf("%-12s %-20" PRId64 "\n", label, value);
}

static void print_usage(const struct job *job)
{
    struct usage usage = job_usage(job);
    printf("ru_wallclock %" PRId64 "s\n", job_elapsed_ms(job, 0) / 1000);
    printf("ru_utime     %.3fs\nru_stime     %.3fs\n", (double)usage.user_us / 1e6,
           (double)usage.system_us / 1e6);
    printf("ru_maxrss    %sB\n", sge_size_text(usage.max_rss_bytes, 3).text);
    number_line("ru_majflt", (int64_t)usage.major_faults);
    number_line("ru_inblock", (int64_t)usage.disk_read_bytes / 512);
    number_line("ru_oublock", (int64_t)usage.disk_write_bytes / 512);
    printf("cpu          %.3fs\n", (double)usage_cpu_us(&usage) / 1e6);
    printf("mem          %sBs\n",
           sge_size_text(usage.memory_peak_bytes * (usage_cpu_us(&usage) / 1000) / 1000, 3).text);
    printf("io           %sB\n", sge_size_text(usage.read_bytes + usage.write_bytes, 3).text);
    printf("iow          %.3fs\n", (double)usage.io_wait_us / 1e6);
    printf("maxvmem      %sB\n", sge_size_text(usage.memory_peak_bytes, 3).text);
}

static void print_record(struct arena *arena, const struct job *job)
{
    show_rule('=', 62);
    text_line("qname", trait_of(arena, job, BY_QUEUE));
    text_line("hostname", trait_of(arena, job, BY_HOST));
    text_line("group", trait_of(arena, job, BY_GROUP));
    text_line("owner", trait_of(arena, job, BY_OWNER));
    text_line("project", trait_of(arena, job, BY_PROJECT));
    text_line("department", "defaultdepartment");
    text_line("jobname", job->spec->name);
    number_line("jobnumber", (int64_t)job_family(job));
    if (job->task.set)
        number_line("taskid", job->task.value);
    else
        puts("taskid       undefined");
    text_line("account", text_or(show_qsub(job)->account, "sge"));
    number_line("priority", show_qsub(job)->priority);
    printf("qsub_time    %s\n", show_date(SHOW_LONG_DATE, job->submit_ms).text);
    printf("start_time   %s\n", show_date(SHOW_LONG_DATE, job->allocation->start_ms).text);
    printf("end_time     %s\n", show_date(SHOW_LONG_DATE, maybe_or(job->end_ms, 0)).text);
    text_line("granted_pe", trait_of(arena, job, BY_ENVIRONMENT));
    text_line("slots", trait_of(arena, job, BY_SLOTS));
    printf("failed       %s\n", failure_of(job));
    number_line("exit_status", sge_exit_status(job));
    print_usage(job);
    puts("arid         undefined");
}

struct total {
    const char *label; /* The traits that these jobs share, laid out in columns. */
    double wall_s, user_s, system_s, memory_gib_s, io_gib, io_wait_s;
};

static int compare_totals(const void *a, const void *b)
{
    return strcmp((*(struct total *const *)a)->label, (*(struct total *const *)b)->label);
}

/* If `job` is NULL, returns the headings of the columns. */
static const char *label_of(struct arena *arena, const struct request *request, const struct job *job)
{
    const char *label = "";
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++) {
        if (request->wanted[trait])
            label = arena_printf(arena, "%s%-13s ", label,
                                 job ? trait_of(arena, job, trait) : traits[trait].heading);
    }
    return label;
}

static void add_to(struct total *total, const struct job *job)
{
    struct usage usage = job_usage(job);
    total->wall_s += (double)job_elapsed_ms(job, 0) / 1e3;
    total->user_s += (double)usage.user_us / 1e6;
    total->system_s += (double)usage.system_us / 1e6;
    total->memory_gib_s += (double)usage.memory_peak_bytes / (double)GIB * (double)usage_cpu_us(&usage) / 1e6;
    total->io_gib += (double)(usage.read_bytes + usage.write_bytes) / (double)GIB;
    total->io_wait_s += (double)usage.io_wait_us / 1e6;
}

typedef VECTOR(struct total *) total_vector;

static bool add_up(struct cluster_cache *cache, const struct request *request, total_vector *totals,
                   struct error *err)
{
    struct client *client = cluster_cache_client(cache, err);
    if (!client)
        return false;
    struct map by_label = { 0 };
    struct attempts attempts =
        attempts_open(client, &(struct job_query){ .reach = REACH_HISTORY, .since_ms = request->since_ms });
    for (const struct job *whole; (whole = attempts_next(&attempts, err));) {
        AUTO_ARENA struct arena scratch = { 0 };
        const struct job *job =
            is_wanted(&scratch, request, whole) ? job_counted_part(&scratch, whole) : NULL;
        if (!job)
            continue;
        const char *label = label_of(&scratch, request, job);
        struct total *total = map_get_text(&by_label, label);
        if (!total) {
            total =
                arena_copy(cache->arena, &(struct total){ arena_strdup(cache->arena, label) }, sizeof *total);
            map_put_text(&by_label, label, total);
            arena_push(cache->arena, totals, total);
        }
        add_to(total, job);
    }
    map_free(&by_label, NULL);
    return attempts_close(&attempts);
}

static void print_summary(struct arena *arena, const struct request *request, total_vector totals)
{
    vector_sort(&totals, compare_totals);
    const char *headings = label_of(arena, request, NULL);
    if (!*headings)
        puts("Total System Usage");
    int width = printf("%s%13s %13s %13s %13s %18s %18s %18s\n", headings, "WALLCLOCK", "UTIME", "STIME",
                       "CPU", "MEMORY", "IO", "IOW");
    show_rule('=', (size_t)width - 1);
    vector_each (each, &totals) {
        const struct total *total = *each;
        show_line(stdout, "%s%13.0f %13.3f %13.3f %13.3f %18.3f %18.3f %18.3f", total->label, total->wall_s,
                  total->user_s, total->system_s, total->user_s + total->system_s, total->memory_gib_s,
                  total->io_gib, total->io_wait_s);
    }
}

static bool print_records(struct cluster_cache *cache, const struct request *request, size_t *count,
                          struct error *err)
{
    selector_vector selectors = { 0 };
    sge_read_selectors(cache->arena, request->job, &selectors);
    vector_each (selector, &selectors)
        selector->ref.tasks = text_or(request->tasks, selector->ref.tasks);
    struct selector_scope scope = { .reach = REACH_HISTORY, .since_ms = request->since_ms };
    if (!selectors_find(cache, &selectors, scope, err))
        return false;
    vector_each (selector, &selectors) {
        vector_each (job, &selector->jobs) {
            AUTO_ARENA struct arena scratch = { 0 };
            if (!is_wanted(&scratch, request, job))
                continue;
            print_record(&scratch, job);
            ++*count;
        }
    }
    return true;
}

int qacct_main(struct invocation *cmd)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct request request = { 0 };
    struct option_parser parser =
        sge_parser(cmd->arena, &(struct option_table)OPTION_TABLE(options), &request);
    struct error err;
    int status;
    if (!sge_parse(cmd, &parser, "[OPTION]...", "Report on jobs that have ended, as Grid Engine does.",
                   &status))
        return status;
    if (parser.operands.count)
        return show_failure(1, "error: invalid option argument \"%.60s\"; name a job with -j",
                            parser.operands.items[0]);
    if (!request.job) {
        total_vector totals = { 0 };
        if (!add_up(&cache, &request, &totals, &err))
            return sge_fail(cmd, &err);
        print_summary(cmd->arena, &request, totals);
        return 0;
    }
    size_t count = 0;
    if (!print_records(&cache, &request, &count, &err))
        return sge_fail(cmd, &err);
    if (!count && !text_equal(request.job, "*"))
        return show_failure(1, "error: job %s %.200s not found",
                            number_parse_u64(request.job, &(uint64_t){ 0 }) ? "id" : "name", request.job);
    return 0;
}
