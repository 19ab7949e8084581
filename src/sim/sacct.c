#include "sim/sacct.h"

#include "base/duration.h"
#include "base/map.h"
#include "client/sacct_cells.h"

#include <string.h>

enum {
    FIRST_UID = 1000 /* The site's users need not exist here, so they are numbered as they appear. */
};

struct reader {
    struct workload *workload;
    const struct config *config;
    struct sacct_table table;
    struct map users; /* Maps a name to its struct user. */
    struct map seen;  /* Holds a key for each attempt and each association that has been added. */
};

struct user {
    const char *name;
    uint32_t uid;
};

static void reader_free(struct reader *reader)
{
    sacct_table_free(&reader->table);
    map_free(&reader->users, NULL);
    map_free(&reader->seen, NULL);
}

bool sacct_recognises(const char *text)
{
    text += strspn(text, " \n");
    return (*text != ';' && memchr(text, '|', strcspn(text, "\n"))) || text_after(text, "JobID");
}

static bool check_columns(const struct reader *reader, const char *name, struct error *err)
{
    /* Either column of a pair will do. */
    static const enum sacct_column needed[][2] = {
        { SACCT_JOB_ID, SACCT_JOB_ID_RAW },
        { SACCT_USER, SACCT_UID },
        { SACCT_PARTITION, SACCT_PARTITION },
        { SACCT_SUBMIT, SACCT_SUBMIT },
        { SACCT_START, SACCT_START },
        { SACCT_END, SACCT_ELAPSED },
        { SACCT_TIME_LIMIT, SACCT_TIME_LIMIT_RAW },
        { SACCT_ALLOC_TRES, SACCT_REQ_TRES },
    };
    AUTO_BUFFER struct buffer missing = { 0 };
    const char *const *cells = reader->table.cells;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        enum sacct_column column = needed[i][0];
        if (cells[column] || cells[needed[i][1]] || (column == SACCT_END && cells[SACCT_ELAPSED_RAW]) ||
            (column == SACCT_PARTITION && reader->config->partitions.count == 1))
            continue;
        buffer_separate(&missing, ", ");
        buffer_add(&missing, sacct_column_title(column));
        count++;
    }
    if (reader->table.columns.count == 1)
        return error_set(err, ERR_SYNTAX,
                         "the columns of %s are not separated by |; export the jobs with `" SACCT_COMMAND "`",
                         name);
    return !count ||
           error_set(err, ERR_SYNTAX,
                     "the header of %s lacks the column%s %s; export the jobs with `" SACCT_COMMAND "`", name,
                     text_plural(count), buffer_text(&missing));
}

/* The job asks for what it was given, which includes the site's defaults and any whole nodes. But it insists
 * on a model of GPU only if its request did. */
static bool read_resources(struct reader *reader, struct resources *resources, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct sacct_tres given, asked;
    const char *const *cells = reader->table.cells;
    if (!sacct_read_tres(&reader->table, cells[SACCT_ALLOC_TRES] ? SACCT_ALLOC_TRES : SACCT_REQ_TRES,
                         &scratch, &given, err) ||
        !sacct_read_tres(&reader->table, cells[SACCT_REQ_TRES] ? SACCT_REQ_TRES : SACCT_ALLOC_TRES, &scratch,
                         &asked, err))
        return false;
    *resources = (struct resources){ .min_nodes = given.nodes,
                                     .max_nodes = given.nodes,
                                     .tasks = given.cpus,
                                     .gpus = MAX(given.gpus, given.typed_gpus),
                                     .gpu_type = arena_strdup(&reader->workload->arena, asked.gpu_type) };
    if (given.memory_bytes && given.cpus)
        resources->memory =
            given.nodes == 1
                ? (struct memory_request){ MEMORY_PER_NODE, given.memory_bytes }
                : (struct memory_request){ MEMORY_PER_CPU, MAX(given.memory_bytes / given.cpus, 1) };
    return true;
}

static struct maybe partition_limit_s(const struct config *config, const char *name)
{
    vector_each (partition, &config->partitions) {
        if (name ? text_equal(partition->name, name) : partition->is_default)
            return maybe_of(maybe_or(partition->max_time_s, DURATION_UNLIMITED));
    }
    return (struct maybe){ 0 };
}

static bool is_new(struct reader *reader, const char *kind, const char *name, int64_t number)
{
    AUTO_BUFFER struct buffer key = { 0 };
    buffer_printf(&key, "%s %" PRId64 " %s", kind, number, name);
    bool known = map_get_text(&reader->seen, buffer_text(&key));
    map_put_text(&reader->seen, buffer_text(&key), reader);
    return !known;
}

static const struct user *find_user(struct reader *reader)
{
    struct arena *arena = &reader->workload->arena;
    const char *name = text_or(sacct_cell(&reader->table, SACCT_USER),
                               text_or(sacct_cell(&reader->table, SACCT_UID), "unknown"));
    struct user *user = map_get_text(&reader->users, name);
    if (!user) {
        user = arena_new(arena, struct user);
        *user = (struct user){ arena_strdup(arena, name), FIRST_UID + (uint32_t)reader->users.count };
        map_put_text(&reader->users, name, user);
    }
    return user;
}

/* sacct does not show shares, so every account and every user gets one. */
static void enrol(struct reader *reader, const char *account, uint32_t uid)
{
    struct workload *workload = reader->workload;
    if (!text_equal(account, ROOT_ACCOUNT) && is_new(reader, "account", account, 0))
        arena_push(&workload->arena, &workload->associations,
                   (struct association_usage){ { account, .parent = ROOT_ACCOUNT, .shares = 1 } });
    if (is_new(reader, "member", account, uid))
        arena_push(&workload->arena, &workload->associations,
                   (struct association_usage){ { account, maybe_of(uid), .shares = 1 } });
}

/* Completes the spec, and adds the job, which has only its times so far. */
static void add_job(struct reader *reader, const char *id, struct job_spec spec, struct workload_job job)
{
    struct arena *arena = &reader->workload->arena;
    const struct user *user = find_user(reader);
    spec.uid = job.uid = user->uid;
    spec.partition = arena_strdup(arena, sacct_cell(&reader->table, SACCT_PARTITION));
    spec.account = arena_strdup(arena, text_or(sacct_cell(&reader->table, SACCT_ACCOUNT), ROOT_ACCOUNT));
    spec.qos = arena_strdup(arena, sacct_cell(&reader->table, SACCT_QOS));
    if (!spec.time_limit_s.set)
        spec.time_limit_s = partition_limit_s(reader->config, spec.partition);
    enrol(reader, spec.account, spec.uid);
    job.id = arena_strdup(arena, id);
    job.user = user->name;
    job.spec = arena_copy(arena, &spec, sizeof spec);
    vector_push(&reader->workload->jobs, job);
}

static bool read_job(struct reader *reader, struct error *err)
{
    const char *id = text_or(sacct_cell(&reader->table, SACCT_JOB_ID),
                             text_or(sacct_cell(&reader->table, SACCT_JOB_ID_RAW), ""));
    if (strchr(id, '.'))
        return true; /* The row is a step. */
    struct job_spec spec = { .name = "job", .work_dir = "/" };
    struct maybe submit_ms, eligible_ms, start_ms, end_ms, elapsed_s;
    if (!sacct_read_time(&reader->table, SACCT_SUBMIT, &submit_ms, err) ||
        !sacct_read_time(&reader->table, SACCT_ELIGIBLE, &eligible_ms, err) ||
        !sacct_read_time(&reader->table, SACCT_START, &start_ms, err) ||
        !sacct_read_time(&reader->table, SACCT_END, &end_ms, err) ||
        !sacct_read_duration(&reader->table, SACCT_ELAPSED, SACCT_ELAPSED_RAW, 1, &elapsed_s, err) ||
        !sacct_read_duration(&reader->table, SACCT_TIME_LIMIT, SACCT_TIME_LIMIT_RAW, 60, &spec.time_limit_s,
                             err) ||
        !read_resources(reader, &spec.resources, err))
        return false;
    const char *state = text_or(sacct_cell(&reader->table, SACCT_STATE), "");
    bool has_ended = reader->table.cells[SACCT_END]
                         ? end_ms.set
                         : elapsed_s.set && !text_list_has("RUNNING,SUSPENDED", state);
    /* Elapsed is the better measure, because it leaves out suspensions and changes of the clocks. */
    int64_t run_ms = elapsed_s.set ? 1000 * elapsed_s.value : end_ms.value - start_ms.value;
    /* Older releases of Slurm give a start to a job that was cancelled while it waited. */
    bool ran = start_ms.set && spec.resources.tasks && (run_ms > 0 || !text_after(state, "CANCELLED"));
    if (!ran || !has_ended || !submit_ms.set) {
        reader->workload->skipped++;
        return true;
    }
    run_ms = MAX(run_ms, 1);
    int64_t arrival_ms = MIN(MAX(submit_ms.value, maybe_or(eligible_ms, 0)), start_ms.value);
    /* The exports of two periods both list a job that ran in both. */
    if (is_new(reader, "job", id, start_ms.value))
        add_job(reader, id, spec,
                (struct workload_job){ arrival_ms, run_ms,
                                       .recorded = { start_ms, run_ms, spec.resources.tasks } });
    return true;
}

bool sacct_read(struct workload *workload, const char *name, const char *text, const struct config *config,
                struct error *err)
{
    CLEANUP(reader_free) struct reader reader = { workload, config };
    sacct_table_open(&reader.table, text, "|");
    if (!check_columns(&reader, name, err))
        return false;
    while (sacct_table_has_row(&reader.table)) {
        if (!sacct_table_read_row(&reader.table, err) || !read_job(&reader, err))
            return error_wrap(err, "%s:%zu", name, reader.table.line);
    }
    workload->has_record = true;
    workload_sort(workload);
    return config->nodes.count ||
           error_set(err, ERR_INVALID,
                     "%s does not say what nodes there were; give the site's slurm.conf with --config", name);
}
