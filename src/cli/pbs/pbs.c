#include "cli/pbs/pbs.h"

#include "base/duration.h"
#include "base/size.h"
#include "cli/common/show.h"

#include <ctype.h>
#include <string.h>

/* Kaldi recognizes a job id as a digit, at least one more character, and ".pbsserver". This name matches
 * that pattern even for job 1. */
#define DEFAULT_SERVER "rota.pbsserver"

struct option_parser pbs_parser(struct arena *arena, const struct option_table *table, void *target)
{
    return (struct option_parser){ arena_copy(arena, table, sizeof *table), 1, target, arena };
}

bool pbs_parse(const struct invocation *cmd, struct option_parser *parser, const char *synopsis,
               const char *summary, int *status)
{
    struct error err;
    if (qsub_wants_help(cmd)) {
        *status = text_equal(cmd->words.items[0], "--version")
                      ? puts("pbs_version = " PBS_VERSION " (rota " ROTA_VERSION ")") < 0
                      : command_help(cmd, synopsis, summary, parser);
        return false;
    }
    if (!options_parse(parser, &cmd->words, &err)) {
        *status = pbs_fail(cmd, &err);
        return false;
    }
    return true;
}

int pbs_fail(const struct invocation *cmd, const struct error *err)
{
    static const struct {
        enum error_code first, last;
        int status;
        const char *words;
    } translations[] = {
        { ERR_SYNTAX, ERR_SYNTAX, PBS_USAGE, "" },
        { ERR_UNSUPPORTED, ERR_UNSUPPORTED, PBS_USAGE, "" },
        { ERR_NO_CLUSTER, ERR_TIMEOUT, 1, "cannot connect to server: " },
        { ERR_PERMISSION, ERR_PERMISSION, PBS_UNAUTHORIZED, "Unauthorized Request: " },
        { ERR_NO_JOB, ERR_NO_JOB, PBS_UNKNOWN_JOB, "" },
        { ERR_JOB_ENDED, ERR_JOB_ENDED, PBS_JOB_FINISHED, "" },
        { ERR_JOB_NOT_PENDING, ERR_JOB_PENDING, PBS_BAD_STATE, "Request invalid for state of job: " },
        /* batchtools tries again later when it sees this error. */
        { ERR_TOO_MANY_JOBS, ERR_TOO_MANY_JOBS, 228, "Maximum number of jobs already in queue: " },
        { ERR_NO_PARTITION, ERR_NO_PARTITION, PBS_UNKNOWN_QUEUE, "Unknown queue: " },
        { ERR_NO_FIT, ERR_MEMORY_LIMIT, 188, "Job violates queue and/or server resource limits: " },
    };
    for (size_t i = 0; i < COUNT_OF(translations); i++) {
        if (err->code >= translations[i].first && err->code <= translations[i].last)
            return show_failure(translations[i].status, "%s: %s%s", cmd->name, translations[i].words,
                                err->text);
    }
    return show_failure(1, "%s: %s", cmd->name, err->text);
}

const char *pbs_server(struct cluster_cache *cache)
{
    return text_or(cluster_cache_setting(cache, "PbsServer"), DEFAULT_SERVER);
}

const char *pbs_id(struct cluster_cache *cache, uint64_t family, const char *index)
{
    return arena_printf(cache->arena, "%" PRIu64 "%s%s%s.%s", family, index ? "[" : "", text_or(index, ""),
                        index ? "]" : "", pbs_server(cache));
}

bool pbs_read_id(struct arena *arena, const char *text, struct selector *selector)
{
    *selector = (struct selector){ .written = text };
    if (!number_scan(&text, INT64_MAX, &selector->ref.id) || !selector->ref.id)
        return false;
    if (*text == '[') {
        size_t length = strcspn(++text, "]");
        AUTO_RANGES struct ranges tasks = { 0 };
        selector->ref.tasks = length ? arena_copy(arena, text, length) : NULL;
        if (!text[length] || (length && !ranges_parse(&tasks, selector->ref.tasks, &(struct error){ 0 })))
            return false;
        text += length + 1;
    }
    return !*text || *text == '.' || *text == '@';
}

bool pbs_is_full_id(struct cluster_cache *cache, const char *text)
{
    if (!pbs_read_id(cache->arena, text, &(struct selector){ 0 }))
        return false;
    /* To Grid Engine, "12.3" is an array task and "1.align" is a job's name. */
    const char *dot = strchr(text, '.');
    return strchr(text, '[') || (dot && isalpha((unsigned char)dot[1]) &&
                                 (strstr(dot, ".pbsserver") || text_after(pbs_server(cache), dot + 1)));
}

bool pbs_find(struct cluster_cache *cache, const string_vector *ids, selector_vector *selectors,
              struct error *err)
{
    vector_each (id, ids) {
        struct selector selector;
        if (!pbs_read_id(cache->arena, *id, &selector))
            return error_set(err, ERR_SYNTAX,
                             "illegally formed job identifier: %.60s; write 12, 12[] or 12[3]", *id);
        arena_push(cache->arena, selectors, selector);
    }
    if (!selectors_find(cache, selectors, (struct selector_scope){ REACH_HISTORY }, err))
        return false;
    vector_each (selector, selectors)
        qsub_keep_latest_attempts(&selector->jobs);
    return true;
}

bool pbs_check_found(struct cluster_cache *cache, const struct selector *selector, bool ended_too,
                     struct error *err)
{
    const char *id = strchr(selector->written, '.')
                         ? selector->written
                         : arena_printf(cache->arena, "%s.%s", selector->written, pbs_server(cache));
    vector_each (job, &selector->jobs) {
        if (ended_too || !job_state_is_final(job->state))
            return true;
    }
    if (!selector->jobs.count)
        return error_set(err, ERR_NO_JOB, "Unknown Job Id %.200s", id);
    return error_set(err, ERR_JOB_ENDED,
                     "%.200s Job has finished, use -x or -H to obtain historical job information", id);
}

bool pbs_read_duration(const char *text, int64_t *seconds)
{
    /* Torque takes days before the hours. */
    static const int64_t units_s[] = { 1, 60, 3600, 86400 };
    uint64_t parts[COUNT_OF(units_s)];
    size_t count = 0;
    do {
        if (count == COUNT_OF(parts) || !number_scan(&text, UINT32_MAX, &parts[count++]))
            return false;
    } while (*text == ':' && text++);
    *seconds = 0;
    for (size_t i = 0; i < count; i++)
        *seconds = MIN(*seconds + (int64_t)parts[count - 1 - i] * units_s[i], DURATION_UNLIMITED);
    return !*text || (*text == '.' && number_parse_u64(text + 1, &(uint64_t){ 0 }));
}

struct short_text pbs_size_text(uint64_t bytes)
{
    uint64_t amount = number_divide_up(bytes, KIB);
    const char *unit = "kmgt";
    for (; amount && amount % KIB == 0 && unit[1]; unit++)
        amount /= KIB;
    return short_text_printf("%" PRIu64 "%cb", amount, *unit);
}
