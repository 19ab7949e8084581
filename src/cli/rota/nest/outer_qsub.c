/* Handles an outer job of Grid Engine or PBS. The first node is started directly on this host, and each
 * other node by a remote command of its own. */
#include "cli/rota/nest/outer_job.h"

#include "base/duration.h"
#include "base/size.h"
#include "cli/common/shell_word.h"
#include "cli/rota/daemons.h"
#include "cli/rota/nest/child_processes.h"
#include "cli/sge/complexes.h"
#include "os/clock.h"
#include "os/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_lines(struct arena *arena, const char *path, string_vector *lines, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!file_read(path, 64 * MIB, &text, err))
        return false;
    *lines = text_split(arena, text.data, "\n");
    return true;
}

/* Neither scheduler says when a job began, but both create `made_at_start`, a file or folder, at that
 * time. */
static void set_end(struct outer *outer, const char *made_at_start, int64_t limit_s)
{
    struct statx status;
    int64_t start_s = clock_wall_ms() / 1000;
    if (made_at_start && statx(AT_FDCWD, made_at_start, 0, STATX_BTIME | STATX_MTIME, &status) == 0)
        start_s = status.stx_mask & STATX_BTIME ? status.stx_btime.tv_sec : status.stx_mtime.tv_sec;
    outer->limit_s = MAX(outer->limit_s, limit_s);
    outer->end_s = maybe_of(MIN(maybe_or(outer->end_s, INT64_MAX), start_s + limit_s));
}

/* Reads seconds, or H:M:S. */
static bool read_seconds(const char *text, int64_t *seconds)
{
    return text && (number_parse_i64(text, seconds) || duration_parse(text, seconds, &(struct error){ 0 })) &&
           *seconds > 0 && *seconds < DURATION_UNLIMITED;
}

static void start_first_node(const struct outer *outer, const struct node_options *options,
                             node_launch_vector *launches)
{
    arena_push(outer->arena, launches,
               outer_launch(outer, options, (string_vector){ 0 },
                            outer_node_words(outer, options, &outer->grants.items[0]), NOTICE_BY_SIGTERM));
}

static string_vector remote_node_words(const struct outer *outer, const struct node_options *options,
                                       size_t index)
{
    struct arena *arena = outer->arena;
    string_vector words = outer_node_words(outer, options, &outer->grants.items[index]);
    arena_push(arena, &words,
               arena_printf(arena, "--notice=test -e %s", shell_word(arena, options->notice_path)));
    return words;
}

static const char *grid_engine_job(void)
{
    const char *job = getenv("JOB_ID"), *task = getenv("SGE_TASK_ID");
    static struct short_text with_task;
    if (!job || !task)
        return NULL;
    with_task = short_text_printf("%s.%s", job, task);
    return text_equal(task, "undefined") ? job : with_task.text;
}

/* Each line is "HOST SLOTS QUEUE BINDING". A job with no parallel environment has no such file. */
static bool read_grid_engine_grants(struct outer *outer, struct error *err)
{
    const char *path = getenv("PE_HOSTFILE");
    string_vector lines = { 0 };
    if (!path)
        outer_grant(outer, daemons_own_node_name(outer->arena), 1, 0);
    else if (!read_lines(outer->arena, path, &lines, err))
        return false;
    vector_each (line, &lines) {
        string_vector words = text_split(outer->arena, *line, " \t");
        uint32_t slots;
        if (words.count < 2 || !number_parse_u32(words.items[1], &slots) || !slots)
            return error_set(err, ERR_SYNTAX, "%s has a line without a host and its slots", path);
        outer_grant(outer, words.items[0], slots, 0);
    }
    return true;
}

static void take_grid_engine_limit(struct outer *outer, const char *setting)
{
    char *value = arena_strdup(outer->arena, setting);
    const char *name = strsep(&value, "=");
    const struct complex *complex = complex_find(name);
    uint64_t amount;
    if (!complex || !value || !complex_read(complex, value, &amount, &(struct error){ 0 }) || !amount ||
        amount == UINT64_MAX)
        return;
    if (complex->meaning == MEANS_TIME_LIMIT || complex->meaning == MEANS_TIME_WARNING)
        set_end(outer, text_or(getenv("PE_HOSTFILE"), getenv("TMPDIR")),
                (int64_t)MIN(amount, DURATION_UNLIMITED));
    if (complex->meaning != MEANS_SLOT_MEMORY && complex->meaning != MEANS_HOST_MEMORY)
        return;
    vector_each (grant, &outer->grants) {
        uint64_t bytes = number_multiply(amount, complex->meaning == MEANS_SLOT_MEMORY ? grant->cpus : 1);
        grant->memory_bytes = MAX(grant->memory_bytes, bytes);
    }
}

static bool ask_grid_engine_limits(struct outer *outer)
{
    struct arena *arena = outer->arena;
    const char *qstat = outer_program(outer, "qstat"), *spool = getenv("SGE_JOB_SPOOL_DIR");
    const char *answer = qstat ? children_ask(arena, WORDS(qstat, "-j", getenv("JOB_ID"))) : NULL;
    string_vector lines = text_split(arena, answer, "\n"), configured = { 0 };
    vector_each (line, &lines) {
        string_vector settings = text_split(arena, text_after(*line, "hard resource_list:"), ", ");
        vector_each (setting, &settings)
            take_grid_engine_limit(outer, *setting);
    }
    /* The job's config file has the queue's time limits too, and can be read where a node may not run
     * qstat. */
    if (spool)
        read_lines(arena, arena_printf(arena, "%s/config", spool), &configured, &(struct error){ 0 });
    vector_each (line, &configured) {
        if (text_after(*line, "h_rt=") || text_after(*line, "s_rt="))
            take_grid_engine_limit(outer, *line);
    }
    return answer || configured.count;
}

static bool plan_for_grid_engine(const struct outer *outer, const struct node_options *options,
                                 node_launch_vector *launches, struct error *err)
{
    const char *qrsh = outer_program(outer, "qrsh");
    if (!qrsh && outer->grants.count > 1)
        return error_set(err, ERR_SYSTEM, "Grid Engine's own qrsh is not on PATH; add its folder");
    start_first_node(outer, options, launches);
    for (size_t i = 1; i < outer->grants.count; i++) {
        string_vector words = remote_node_words(outer, options, i);
        vector_each (word, &words)
            *word = shell_word(outer->arena, *word);
        arena_push(outer->arena, launches,
                   outer_launch(outer, options,
                                WORDS(qrsh, "-inherit", "-nostdin", "-V", outer->grants.items[i].node), words,
                                NOTICE_BY_FILE));
    }
    return true;
}

/* Adds the option, with `prefix` before its value, unless there is no value. */
static void add_option(const struct outer *outer, string_vector *words, const char *option,
                       const char *prefix, const char *value)
{
    if (!value || !*value)
        return;
    arena_push(outer->arena, words, option);
    arena_push(outer->arena, words, arena_printf(outer->arena, "%s%s", prefix, value));
}

static string_vector next_grid_engine_request(const struct outer *outer, const char *output_path)
{
    static const char *const parts[][2] = { { "hard resource_list:", "-l" },
                                            { "hard_queue_list:", "-q" },
                                            { "project:", "-P" },
                                            { "account:", "-A" },
                                            { "job_name:", "-N" } };
    struct arena *arena = outer->arena;
    const char *qstat = outer_program(outer, "qstat"), *qsub = outer_program(outer, "qsub");
    const char *answer = qstat && qsub ? children_ask(arena, WORDS(qstat, "-j", getenv("JOB_ID"))) : NULL;
    string_vector lines = text_split(arena, answer, "\n"), words = { 0 };
    if (!answer)
        return words;
    arena_push(arena, &words, qsub);
    add_option(outer, &words, "-S", "", "/bin/sh");
    add_option(outer, &words, "-j", "", "y");
    add_option(outer, &words, "-o", "", output_path);
    add_option(outer, &words, "-hold_jid", "", getenv("JOB_ID"));
    add_option(outer, &words, "-pe", "", getenv("PE"));
    if (getenv("PE"))
        arena_push(arena, &words, text_or(getenv("NSLOTS"), "1"));
    vector_each (line, &lines) {
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            const char *value = text_after(*line, parts[i][0]);
            add_option(outer, &words, parts[i][1], "", value ? value + strspn(value, " ") : NULL);
        }
    }
    return words;
}

static const char *pbs_job(void)
{
    return getenv("PBS_NODEFILE") ? getenv("PBS_JOBID") : NULL;
}

/* The file names a host once for each rank. ask_pbs_limits may later correct the counts from qstat. */
static bool read_pbs_grants(struct outer *outer, struct error *err)
{
    string_vector hosts;
    if (!read_lines(outer->arena, getenv("PBS_NODEFILE"), &hosts, err))
        return false;
    vector_each (host, &hosts)
        outer_grant(outer, *host, 1, 0);
    return true;
}

/* qstat -f gives "    NAME = VALUE", and folds a long value onto lines that start with a tab. */
static const char *pbs_attribute(struct arena *arena, const char *answer, const char *name)
{
    const char *start = arena_printf(arena, " %s = ", name), *at = strstr(answer, start);
    AUTO_BUFFER struct buffer value = { 0 };
    for (at = at ? at + strlen(start) : NULL; at; at = text_after(at + strcspn(at, "\n"), "\n\t"))
        buffer_append(&value, at, strcspn(at, "\n"));
    return arena_strdup(arena, value.data);
}

static bool is_same_host(const char *a, const char *b)
{
    size_t length = strcspn(a, "./");
    return length == strcspn(b, "./") && strncmp(a, b, length) == 0;
}

/* exec_host is "HOST/INDEX*CPUS+...". Torque leaves the counts out, and has an entry for each CPU instead. */
static void take_pbs_chunks(struct outer *outer, const char *exec_host, const char *memory)
{
    string_vector chunks = text_split(outer->arena, exec_host, "+");
    uint64_t all_cpus = 0, all_bytes;
    vector_each (grant, &outer->grants) {
        uint32_t cpus = 0, count;
        vector_each (chunk, &chunks) {
            const char *star = strchr(*chunk, '*');
            if (is_same_host(*chunk, grant->node))
                cpus += star && number_parse_u32(star + 1, &count) ? count : 1;
        }
        grant->cpus = MAX(grant->cpus, cpus);
        all_cpus += grant->cpus;
    }
    if (!memory || !size_parse(memory, 1, &all_bytes, &(struct error){ 0 }))
        return;
    vector_each (grant, &outer->grants)
        grant->memory_bytes = all_bytes / MIB * grant->cpus / MAX(all_cpus, 1) * MIB;
}

static bool ask_pbs_limits(struct outer *outer)
{
    struct arena *arena = outer->arena;
    const char *qstat = outer_program(outer, "qstat");
    const char *answer = qstat ? children_ask(arena, WORDS(qstat, "-f", outer->job)) : NULL;
    const char *limit =
        answer ? pbs_attribute(arena, answer, "Resource_List.walltime") : getenv("PBS_WALLTIME");
    int64_t limit_s;
    if (read_seconds(limit, &limit_s))
        set_end(outer, getenv("PBS_NODEFILE"), limit_s);
    if (answer)
        take_pbs_chunks(outer, pbs_attribute(arena, answer, "exec_host"),
                        pbs_attribute(arena, answer, "Resource_List.mem"));
    return answer || limit;
}

/* pbsdsh names a host by its line in the node file. It passes no variables on, so the token is read from a
 * file. */
static string_vector pbsdsh_words(const struct outer *outer, const char *pbsdsh, const string_vector *hosts,
                                  const char *host, const char *token_path)
{
    size_t line = 0;
    while (line < hosts->count && !text_equal(hosts->items[line], host))
        line++;
    string_vector words = WORDS(pbsdsh, "-n", arena_printf(outer->arena, "%zu", line), "--", "/bin/sh", "-c",
                                "ROTA_TOKEN=$(cat \"$0\") exec \"$@\"");
    arena_push(outer->arena, &words, token_path);
    return words;
}

static bool plan_for_pbs(const struct outer *outer, const struct node_options *options,
                         node_launch_vector *launches, struct error *err)
{
    struct arena *arena = outer->arena;
    const char *pbsdsh = outer_program(outer, "pbsdsh"), *run = getenv("ROTA_RUN");
    string_vector hosts = { 0 };
    if (!pbsdsh && !run && outer->grants.count > 1)
        return error_set(err, ERR_SYSTEM, "pbsdsh is not on PATH; add its folder");
    if (pbsdsh && !(read_lines(arena, getenv("PBS_NODEFILE"), &hosts, err) &&
                    file_replace(options->token_path,
                                 (struct bytes){ options->token, strlen(options->token) }, 0600, err)))
        return false;
    start_first_node(outer, options, launches);
    for (size_t i = 1; i < outer->grants.count; i++) {
        const char *host = outer->grants.items[i].node;
        string_vector launcher = pbsdsh ? pbsdsh_words(outer, pbsdsh, &hosts, host, options->token_path)
                                        : outer_srun_words(outer, outer_program(outer, "srun"),
                                                           arena_copy(arena, run, strcspn(run, ".")), 1);
        if (!pbsdsh)
            arena_push(arena, &launcher, arena_printf(arena, "--nodelist=%s", host));
        arena_push(
            arena, launches,
            outer_launch(outer, options, launcher, remote_node_words(outer, options, i), NOTICE_BY_FILE));
    }
    return true;
}

static string_vector next_pbs_request(const struct outer *outer, const char *output_path)
{
    static const char *const parts[][3] = { { "Job_Name", "-N", "" },
                                            { "queue", "-q", "" },
                                            { "Account_Name", "-A", "" },
                                            { "Resource_List.walltime", "-l", "walltime=" },
                                            { "Resource_List.place", "-l", "place=" } };
    struct arena *arena = outer->arena;
    const char *qstat = outer_program(outer, "qstat"), *qsub = outer_program(outer, "qsub");
    const char *answer = qstat && qsub ? children_ask(arena, WORDS(qstat, "-f", outer->job)) : NULL;
    string_vector words = { 0 };
    if (!answer)
        return words;
    arena_push(arena, &words, qsub);
    add_option(outer, &words, "-j", "", "oe");
    add_option(outer, &words, "-o", "", output_path);
    add_option(outer, &words, "-W", "depend=afterany:", outer->job);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        add_option(outer, &words, parts[i][1], parts[i][2], pbs_attribute(arena, answer, parts[i][0]));
    const char *select = pbs_attribute(arena, answer, "Resource_List.select");
    add_option(outer, &words, "-l", select ? "select=" : "nodes=",
               text_or(select, pbs_attribute(arena, answer, "Resource_List.nodes")));
    return words;
}

const struct outer_kind outer_grid_engine = { "Grid Engine",           grid_engine_job,
                                              read_grid_engine_grants, ask_grid_engine_limits,
                                              plan_for_grid_engine,    next_grid_engine_request };
const struct outer_kind outer_pbs = { "PBS",          pbs_job,      read_pbs_grants,
                                      ask_pbs_limits, plan_for_pbs, next_pbs_request };
