#include "client/task_groups.h"

#include "base/map.h"
#include "base/text.h"
#include "model/error_key.h"
#include "os/clock.h"

#include <string.h>

/* Each group costs a request and a paragraph, and an array's tasks can end in thousands of ways. The smallest
 * groups beyond this many are joined by state. */
enum {
    MAX_GROUPS = 16
};

struct task {
    const struct job *job;
    bool is_judged_by_errors, is_examined;
    struct output_errors errors;
    const char *findings; /* The codes of a running or timed-out task's findings. */
};

typedef VECTOR(struct task) task_vector;

struct sorting {
    struct client *client;
    struct arena arena;
    task_vector tasks;
    int64_t now_ms, deadline_ms;
    bool ran_late;
};

/* The tasks that have one key. */
struct bucket {
    VECTOR(const struct task *) tasks;
    bool is_joined;
};

typedef VECTOR(struct bucket *) bucket_vector;

static struct outcome outcome_of(const struct job *job)
{
    return job->allocation && job->allocation->outcome ? *job->allocation->outcome : (struct outcome){ 0 };
}

/* Expanding a pattern is slow, and an array's tasks mostly have the same one. */
static void mark_judged_by_errors(const task_vector *tasks)
{
    const char *known_pattern = NULL;
    bool is_shared = false;
    vector_each (task, tasks) {
        const struct job *job = task->job;
        if ((job->state != JOB_FAILED && job->state != JOB_COMPLETED) || !job->allocation ||
            !job->allocation->outcome || job->allocation->outcome->failure)
            continue;
        const char *pattern = output_path_pattern(job, STREAM_ERR);
        if (!text_equal(pattern, known_pattern))
            is_shared = output_path_is_shared(pattern, job);
        known_pattern = pattern;
        task->is_judged_by_errors = !is_shared;
    }
}

static bool is_judged_by_findings(const struct job *job)
{
    return job->state == JOB_RUNNING || job->state == JOB_TIMEOUT;
}

/* Orders tasks so that those which one request can search are together. */
static int compare_files(const struct job *a, const struct job *b)
{
    int order = strcmp(a->allocation->node_allocs.items[0].node, b->allocation->node_allocs.items[0].node);
    order = order ?: strcmp(output_path_pattern(a, STREAM_ERR), output_path_pattern(b, STREAM_ERR));
    order = order ?: strcmp(output_path_pattern(a, STREAM_OUT), output_path_pattern(b, STREAM_OUT));
    order = order ?: strcmp(text_or(a->spec->work_dir, ""), text_or(b->spec->work_dir, ""));
    return order ?: strcmp(text_or(a->spec->name, ""), text_or(b->spec->name, ""));
}

static int compare_tasks(const void *left, const void *right)
{
    const struct job *a = (*(struct task *const *)left)->job, *b = (*(struct task *const *)right)->job;
    return compare_files(a, b) ?: COMPARE(a->id, b->id);
}

/* Searches the errors of the first few tasks. Returns how many of them are dealt with. */
static size_t search_batch(struct sorting *sorting, struct task **tasks, size_t count)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct log_request request = { { tasks[0]->job->id }, STREAM_ERR, .max_bytes = 1 };
    for (size_t i = 0; i < MIN(count, LOG_MAX_SEARCHES) && !compare_files(tasks[0]->job, tasks[i]->job);
         i++) {
        const struct job *job = tasks[i]->job;
        arena_push(&arena, &request.searches,
                   (struct log_search){ job->id, job->task, outcome_of(job).error_offset,
                                        .has_succeeded = job->state == JOB_COMPLETED,
                                        .includes_output = output_path_has_own_output(job) });
    }
    const struct log_piece *piece = client_read_log(sorting->client, &request, &arena, &(struct error){ 0 });
    size_t answered = piece ? MIN(piece->errors.count, request.searches.count) : 0;
    for (size_t i = 0; i < answered; i++) {
        tasks[i]->errors = *(struct output_errors *)record_copy(&sorting->arena, &output_errors_type,
                                                                &piece->errors.items[i]);
        tasks[i]->is_examined = true;
    }
    return answered ?: request.searches.count;
}

/* Searches the output of at most `most` tasks that are in this state. Returns how many are left. */
static size_t search_errors(struct sorting *sorting, enum job_state state, size_t most)
{
    VECTOR(struct task *) wanted = { 0 };
    size_t total = 0;
    vector_each (task, &sorting->tasks) {
        if (task->job->state == state && task->is_judged_by_errors && total++ < most)
            arena_push(&sorting->arena, &wanted, task);
    }
    vector_sort(&wanted, compare_tasks);
    size_t done = 0;
    while (done < wanted.count && clock_steady_ms() < sorting->deadline_ms)
        done += search_batch(sorting, wanted.items + done, wanted.count - done);
    return total - done;
}

static void read_findings(struct sorting *sorting, struct task *task)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer codes = { 0 };
    const struct explanation *explanation =
        client_call(sorting->client, MSG_EXPLAIN, &(struct explain_request){ { task->job->id } },
                    MSG_EXPLANATION, &arena, &(struct error){ 0 });
    if (!explanation)
        return;
    vector_each (finding, &explanation->findings) {
        if (finding->needs_attention)
            buffer_printf(&codes, "%s:%zu ", finding->code, finding->options.count);
    }
    task->findings = arena_strdup(&sorting->arena, buffer_text(&codes));
}

static size_t examine(struct sorting *sorting, size_t max_completed)
{
    mark_judged_by_errors(&sorting->tasks);
    size_t left = search_errors(sorting, JOB_FAILED, SIZE_MAX);
    vector_each (task, &sorting->tasks) {
        if (is_judged_by_findings(task->job) && clock_steady_ms() >= sorting->deadline_ms)
            left++;
        else if (is_judged_by_findings(task->job))
            read_findings(sorting, task);
    }
    return left + search_errors(sorting, JOB_COMPLETED, max_completed);
}

static void add_key(const struct task *task, enum error_key_detail detail, struct buffer *key)
{
    const struct job *job = task->job;
    struct outcome outcome = outcome_of(job);
    buffer_printf(key, "%u %u %u %u %u %s\n", job->state, job->reason, outcome.exit_code, outcome.signal,
                  outcome.usage.gpu_shortage.kind, text_or(task->findings, ""));
    if (job->state == JOB_FAILED)
        buffer_add(key, task->is_examined ? "read\n" : "unread\n");
    error_key_add(&task->errors, job->state == JOB_FAILED && !outcome.signal, detail, key);
}

static struct bucket *bucket_for(struct arena *arena, struct map *by_key, const char *key,
                                 bucket_vector *buckets)
{
    struct bucket *bucket = map_get_text(by_key, key);
    if (!bucket) {
        map_put_text(by_key, key, bucket = arena_new(arena, struct bucket));
        arena_push(arena, buckets, bucket);
    }
    return bucket;
}

static bucket_vector fill_buckets(struct sorting *sorting, enum error_key_detail detail)
{
    struct map by_key = { 0 };
    bucket_vector buckets = { 0 };
    AUTO_BUFFER struct buffer key = { 0 };
    vector_each (task, &sorting->tasks) {
        buffer_resize(&key, 0);
        add_key(task, detail, &key);
        arena_push(&sorting->arena, &bucket_for(&sorting->arena, &by_key, key.data, &buckets)->tasks, task);
    }
    map_free(&by_key, NULL);
    return buckets;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct bucket *a = *(struct bucket *const *)left, *b = *(struct bucket *const *)right;
    return COMPARE(b->tasks.count, a->tasks.count) ?: COMPARE(a->tasks.items[0], b->tasks.items[0]);
}

static void join_smallest(struct sorting *sorting, bucket_vector *buckets)
{
    struct bucket *rest[JOB_STATE_COUNT] = { 0 };
    vector_sort(buckets, compare_sizes);
    size_t kept = MAX_GROUPS;
    for (size_t i = MAX_GROUPS; i < buckets->count; i++) {
        struct bucket *bucket = buckets->items[i],
                      **joined = &rest[bucket->tasks.items[0]->job->state % JOB_STATE_COUNT];
        if (!*joined) {
            buckets->items[kept++] = *joined = bucket;
            continue;
        }
        (*joined)->is_joined = true;
        vector_each (task, &bucket->tasks)
            arena_push(&sorting->arena, &(*joined)->tasks, *task);
    }
    buckets->count = kept;
}

static struct task_group group_of(const struct sorting *sorting, const struct bucket *bucket)
{
    struct task_group group = { bucket->tasks.items[0]->job, .has_mixed_errors = bucket->is_joined };
    vector_each (task, &bucket->tasks) {
        const struct job *job = (*task)->job;
        if (job_elapsed_ms(job, sorting->now_ms) > job_elapsed_ms(group.example, sorting->now_ms))
            group.example = job;
        if (job->task.set)
            ranges_add(&group.tasks, (uint32_t)job->task.value);
        else if (job->tasks)
            ranges_parse(&group.tasks, job->tasks, &(struct error){ 0 });
        group.has_mixed_errors |= bucket->tasks.count > 1 && (*task)->is_judged_by_errors &&
                                  !(*task)->is_examined && sorting->ran_late;
    }
    return group;
}

static int compare_first_tasks(const void *left, const void *right)
{
    const struct task_group *a = left, *b = right;
    return COMPARE(ranges_empty(&a->tasks) ? 0 : ranges_first(&a->tasks),
                   ranges_empty(&b->tasks) ? 0 : ranges_first(&b->tasks));
}

struct task_groups task_groups_make(struct client *client, const struct job_listing *listing,
                                    struct task_effort effort)
{
    struct sorting sorting = { client, .now_ms = listing->now_ms,
                               .deadline_ms = clock_steady_ms() + effort.within_ms };
    struct task_groups made = { 0 };
    vector_each (job, &listing->jobs) {
        arena_push(&sorting.arena, &sorting.tasks, (struct task){ job });
        made.highest.elapsed_ms = MAX(made.highest.elapsed_ms, job_elapsed_ms(job, listing->now_ms));
        made.highest.memory_bytes = MAX(made.highest.memory_bytes, outcome_of(job).usage.max_rss_bytes);
    }
    if (listing->jobs.count > 1)
        made.unexamined = examine(&sorting, effort.max_completed);
    sorting.ran_late = made.unexamined;
    bucket_vector buckets = fill_buckets(&sorting, ERROR_KEY_WITHOUT_NUMBERS);
    if (buckets.count > MAX_GROUPS)
        buckets = fill_buckets(&sorting, ERROR_KEY_WITHOUT_NAMES);
    if (buckets.count > MAX_GROUPS)
        join_smallest(&sorting, &buckets);
    vector_each (bucket, &buckets)
        vector_push(&made.groups, group_of(&sorting, *bucket));
    vector_sort(&made.groups, compare_first_tasks);
    arena_free(&sorting.arena);
    return made;
}

void task_groups_free(struct task_groups *groups)
{
    vector_each (group, &groups->groups)
        ranges_free(&group->tasks);
    vector_free(&groups->groups);
}
