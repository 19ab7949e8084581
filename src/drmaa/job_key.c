#include "drmaa/job_key.h"

#include "base/ranges.h"
#include "drmaa/drmaa.h"

#include <ctype.h>
#include <string.h>

enum {
    REFS_PER_BATCH = 256
};

static bool scan_key(const char *at, struct job_key *key)
{
    uint64_t task;
    *key = (struct job_key){ .task = NO_TASK };
    if (!number_scan(&at, INT64_MAX, &key->id) || !key->id)
        return false;
    char mark = *at;
    if (!mark || (mark == '.' && isalpha((unsigned char)at[1])))
        return true;
    at++;
    if (!number_scan(&at, RANGES_MAX_ID, &task))
        return mark == '.' && *at && !isdigit((unsigned char)*at);
    if (mark == '.' && *at)
        return true; /* This is a server whose name starts with a digit. */
    key->task = (int64_t)task;
    return mark == '[' ? *at == ']' && (!at[1] || at[1] == '.') : (mark == '_' || mark == '.') && !*at;
}

bool job_key_parse(const char *text, struct job_key *key, struct error *err)
{
    return (strnlen(text, DRMAA_JOBNAME_BUFFER) < DRMAA_JOBNAME_BUFFER && scan_key(text, key)) ||
           error_set(err, ERR_NO_JOB, "\"%.60s\" is no job's id; give one that drmaa_run_job returned", text);
}

const char *job_key_text(struct arena *arena, struct job_key key, enum dialect dialect, const char *server)
{
    if (dialect == DIALECT_PBS && key.task == NO_TASK)
        return arena_printf(arena, "%" PRIu64 ".%s", key.id, server);
    if (dialect == DIALECT_PBS)
        return arena_printf(arena, "%" PRIu64 "[%" PRId64 "].%s", key.id, key.task, server);
    if (key.task == NO_TASK)
        return arena_printf(arena, "%" PRIu64, key.id);
    return arena_printf(arena, "%" PRIu64 "%c%" PRId64, key.id, dialect == DIALECT_SLURM ? '_' : '.',
                        key.task);
}

job_key_vector job_keys_of(struct arena *arena, const struct job *job)
{
    job_key_vector keys = { 0 };
    AUTO_RANGES struct ranges tasks = { 0 };
    if (!job->tasks)
        arena_push(arena, &keys, (struct job_key){ job_family(job), maybe_or(job->task, NO_TASK) });
    else if (ranges_parse(&tasks, job->tasks, &(struct error){ 0 }))
        vector_each (run, &tasks.runs) {
            range_each (task, run)
                arena_push(arena, &keys, (struct job_key){ job->array_id, task });
        }
    return keys;
}

static int compare_keys(const void *left, const void *right)
{
    const struct job_key *a = left, *b = right;
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->task, b->task);
}

job_ref_vector job_keys_to_refs(struct arena *arena, job_key_vector *keys)
{
    job_ref_vector refs = { 0 };
    vector_sort(keys, compare_keys);
    for (size_t i = 0; i < keys->count;) {
        struct job_key first = keys->items[i];
        AUTO_RANGES struct ranges tasks = { 0 };
        for (; i < keys->count && keys->items[i].id == first.id; i++) {
            if (first.task != NO_TASK)
                ranges_add(&tasks, (uint32_t)keys->items[i].task);
        }
        arena_push(arena, &refs,
                   (struct job_ref){ first.id, first.task == NO_TASK ? NULL : ranges_text(arena, &tasks) });
    }
    return refs;
}

struct job_filter job_refs_next_batch(const job_ref_vector *refs, size_t *index)
{
    struct job_filter filter = { .jobs = { refs->items + *index,
                                           MIN(refs->count - *index, REFS_PER_BATCH) } };
    *index += filter.jobs.count;
    return filter;
}
