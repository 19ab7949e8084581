/* This file implements `scontrol update JobId=`. Most keys are sbatch's options under other names, so
 * sbatch's option tables read their values. */
#include "base/duration.h"
#include "cli/common/context.h"
#include "cli/common/resize_script.h"
#include "cli/common/when.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/slurm/submit/batch_options.h"
#include "os/users.h"

#include <string.h>
#include <unistd.h>

struct job_update {
    struct arena *arena;
    struct option_parser parser;
    struct batch_request request; /* The parser's target. */
    struct job_changes changes;
    struct job_filter filter;
    bool hold;
};

struct job_key {
    const char *name;
    const char *option;
    const char *fields; /* A comma-separated list of the fields that the option sets. */
    bool (*read)(struct job_update *update, const char *value,
                 struct error *err); /* If given, this function replaces `option` and `fields`. */
};

static void mark_changed(struct job_update *update, const char *fields)
{
    string_vector names = text_split(update->arena, fields, ",");
    vector_each (name, &names)
        arena_push(update->arena, &update->changes.fields, *name);
}

static bool read_as_option(struct job_update *update, const char *option, const char *fields,
                           const char *value, struct error *err)
{
    const char *word = arena_printf(update->arena, "--%s%s%s", option, value ? "=" : "", text_or(value, ""));
    mark_changed(update, fields);
    return options_parse(&update->parser, &(string_vector){ .items = &word, .count = 1 }, err);
}

static bool read_ids(struct job_update *update, const char *value, struct error *err)
{
    return scontrol_read_job_ids(update->arena, &(string_vector){ .items = &value, .count = 1 },
                                 &update->filter, err);
}

/* With a job id, Name= renames the job. Without an id, the name chooses the jobs to update. */
static bool read_name(struct job_update *update, const char *value, struct error *err)
{
    if (!*value)
        return error_set(err, ERR_SYNTAX, "a name cannot be empty");
    if (update->filter.jobs.count)
        return read_as_option(update, "job-name", "name", value, err);
    arena_push(update->arena, &update->filter.names, value);
    return true;
}

static bool read_owner(struct job_update *update, const char *value, struct error *err)
{
    uint32_t uid;
    if (!user_find(value, &uid))
        return error_set(err, ERR_SYNTAX, "there is no user \"%.40s\"; give a login name or a number", value);
    arena_push(update->arena, &update->filter.uids, uid);
    return true;
}

static bool change_time_limit(struct job_update *update, int sign, const char *value, struct error *err)
{
    int64_t seconds;
    if (!duration_parse(value, &seconds, err))
        return false;
    if (seconds == DURATION_UNLIMITED)
        return error_set(err, ERR_SYNTAX, "a change must be finite; lift the limit with TimeLimit=UNLIMITED");
    update->changes.time_limit_change_s =
        maybe_of(sign * (int64_t)number_divide_up((uint64_t)seconds, 60) * 60);
    return true;
}

static bool raise_time_limit(struct job_update *update, const char *value, struct error *err)
{
    return change_time_limit(update, 1, value, err);
}

static bool lower_time_limit(struct job_update *update, const char *value, struct error *err)
{
    return change_time_limit(update, -1, value, err);
}

static bool read_time_limit(struct job_update *update, const char *value, struct error *err)
{
    if (*value == '+' || *value == '-')
        return change_time_limit(update, *value == '+' ? 1 : -1, value + 1, err);
    struct maybe *limit_s = &update->request.job.submission.spec.time_limit_s;
    limit_s->set = true;
    mark_changed(update, "time_limit_s");
    return duration_parse_limit(value, &limit_s->value, err);
}

static bool read_end_time(struct job_update *update, const char *value, struct error *err)
{
    update->changes.end_ms.set = true;
    return when_parse(value, false, &update->changes.end_ms.value, err);
}

static bool read_dependency(struct job_update *update, const char *value, struct error *err)
{
    struct dependency *dependency = arena_new(update->arena, struct dependency);
    update->changes.dependency = dependency;
    return dependency_parse(update->arena, value, dependency, err);
}

static bool read_throttle(struct job_update *update, const char *value, struct error *err)
{
    uint32_t throttle;
    if (!number_parse_u32(value, &throttle))
        return error_set(err, ERR_SYNTAX, "give the most tasks to run at once, or 0 for any number");
    update->changes.throttle = maybe_of(throttle);
    return true;
}

static bool read_priority(struct job_update *update, const char *value, struct error *err)
{
    update->hold = text_equal(value, "0");
    return update->hold || read_as_option(update, "priority", "priority", value, err);
}

static bool read_sharing(struct job_update *update, const char *value, struct error *err)
{
    bool exclusive = text_equal_nocase(value, "NO") || text_equal(value, "0");
    if (!exclusive && !text_equal_nocase(value, "YES") && !text_equal_nocase(value, "OK") &&
        !text_equal(value, "1"))
        return error_set(err, ERR_SYNTAX, "give NO to take whole nodes, or YES to share them");
    return read_as_option(update, "exclusive", "resources.exclusive", exclusive ? "yes" : "no", err);
}

static bool read_work_dir(struct job_update *update, const char *value, struct error *err)
{
    AUTO_FREE char *here = getcwd(NULL, 0);
    if (!here)
        return error_errno(err, "cannot find the current folder");
    return read_as_option(update, "chdir", "work_dir", context_path_under(update->arena, here, value), err);
}

static bool refuse_cpu_count(struct job_update *update, const char *value, struct error *err)
{
    (void)update;
    (void)value;
    return error_set(err, ERR_UNSUPPORTED, "it follows from NumTasks and CPUsPerTask, so change those");
}

#define GRES_FIELDS "resources.gres,resources.gpus_per_node,resources.gpu_type"

/* clang-format off */
static const struct job_key keys[] = {
    { "JobName", .read = read_name },
    { "Name", .read = read_name },
    { "UserId", .read = read_owner },
    { "TimeLimit", .read = read_time_limit },
    { "Time", .read = read_time_limit },
    { "TimeLimit+", .read = raise_time_limit },
    { "TimeLimit-", .read = lower_time_limit },
    { "EndTime", .read = read_end_time },
    { "Dependency", .read = read_dependency },
    { "ArrayTaskThrottle", .read = read_throttle },
    { "Priority", .read = read_priority },
    { "OverSubscribe", .read = read_sharing },
    { "Shared", .read = read_sharing },
    { "WorkDir", .read = read_work_dir },
    { "NumCPUs", .read = refuse_cpu_count },
    { "Partition", "partition", .fields = "partition" },
    { "Account", "account", .fields = "account" },
    { "QOS", "qos", .fields = "qos" },
    { "ReservationName", "reservation", .fields = "reservation" },
    { "WCKey", "wckey", .fields = "wckey" },
    { "Comment", "comment", .fields = "comment" },
    { "Extra", "extra", .fields = "extra" },
    { "TimeMin", "time-min", .fields = "min_time_s" },
    { "StartTime", "begin", .fields = "begin_ms" },
    { "EligibleTime", "begin", .fields = "begin_ms" },
    { "Deadline", "deadline", .fields = "deadline_ms" },
    { "Nice", "nice", .fields = "nice" },
    { "Requeue", "requeue", .fields = "requeue" },
    { "StdIn", "input", .fields = "stdin_path" },
    { "StdOut", "output", .fields = "stdout_path" },
    { "StdErr", "error", .fields = "stderr_path" },
    { "MailType", "mail-type", .fields = "mail_events" },
    { "MailUser", "mail-user", .fields = "mail_user" },
    { "NumNodes", "nodes", .fields = "resources.min_nodes,resources.max_nodes" },
    { "NumTasks", "ntasks", .fields = "resources.tasks" },
    { "TasksPerNode", "ntasks-per-node", .fields = "resources.tasks_per_node" },
    { "CPUsPerTask", "cpus-per-task", .fields = "resources.cpus_per_task" },
    { "MinCPUsNode", "mincpus", .fields = "resources.min_cpus_per_node" },
    { "MinMemoryNode", "mem", .fields = "resources.memory" },
    { "MinMemoryCPU", "mem-per-cpu", .fields = "resources.memory" },
    { "Switches", "switches", .fields = "resources.max_switches,resources.switch_wait_s" },
    { "MinTmpDiskNode", "tmp", .fields = "resources.min_tmp_disk_bytes" },
    { "Gres", "gres", .fields = GRES_FIELDS },
    { "TresPerNode", "gres", .fields = GRES_FIELDS },
    { "Licenses", "licenses", .fields = "resources.licenses" },
    { "Features", "constraint", .fields = "resources.constraint" },
    { "Prefer", "prefer", .fields = "resources.prefer" },
    { "ReqNodeList", "nodelist", .fields = "resources.nodelist" },
    { "NodeList", "nodelist", .fields = "resources.nodelist" },
    { "ExcNodeList", "exclude", .fields = "resources.exclude" },
    { "ReqSockets", "sockets-per-node", .fields = "resources.min_sockets" },
    { "ReqCores", "cores-per-socket", .fields = "resources.min_cores_per_socket" },
};
/* clang-format on */

/* A key may be shortened, as long as only one key matches. */
static const struct job_key *find_key(const char *word, struct error *err)
{
    const struct job_key *found = NULL, *rival = NULL;
    for (const struct job_key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (text_equal_nocase(word, key->name))
            return key;
        if (!term_abbreviates(word, key->name, 1) || strpbrk(key->name, "+-"))
            continue;
        rival = found;
        found = key;
    }
    if (rival)
        error_fill(err, ERR_SYNTAX, "%s could be %s or %s; write it out", word, rival->name, found->name);
    else if (!found)
        error_fill(err, ERR_UNSUPPORTED,
                   "Update of this parameter is not supported: %.40s; cancel the job and submit it again",
                   word);
    return rival ? NULL : found;
}

static bool names_ids(const struct assignment *item)
{
    return term_abbreviates(item->key, "JobId", 3);
}

static bool read_change(struct job_update *update, const struct assignment *item, struct error *err)
{
    const struct job_key *key = find_key(item->key, err);
    if (!key)
        return false;
    bool read = key->read ? key->read(update, item->value, err)
                          : read_as_option(update, key->option, key->fields, item->value, err);
    return read || error_wrap(err, "Invalid %s value", key->name);
}

static bool read_update(struct job_update *update, const assignment_vector *assignments, struct error *err)
{
    vector_each (item, assignments) {
        if (names_ids(item) && !read_ids(update, item->value, err))
            return false;
    }
    vector_each (item, assignments) {
        if (!names_ids(item) && !read_change(update, item, err))
            return false;
    }
    if (update->filter.names.count && !update->filter.uids.count)
        arena_push(update->arena, &update->filter.uids, getuid());
    if (!job_request_finish(update->arena, &update->request.job, err))
        return false;
    update->changes.values = update->request.job.submission.spec;
    return true;
}

static bool changes_anything(const struct job_changes *changes)
{
    return changes->fields.count || changes->time_limit_change_s.set || changes->end_ms.set ||
           changes->throttle.set || changes->dependency;
}

int scontrol_update_jobs(const struct scontrol *control, const assignment_vector *assignments)
{
    struct job_update update = { .arena = control->cmd->arena };
    update.parser = batch_options_parser(update.arena, &update.request);
    struct error err;
    if (!read_update(&update, assignments, &err))
        return scontrol_fail(control, &err);
    if (!update.hold && !changes_anything(&update.changes))
        return command_fail(control->cmd, 1, "No changes specified; add one such as TimeLimit=30");

    int status = update.hold
                     ? scontrol_send_job_command(
                           control, &(struct job_command){ .verb = VERB_HOLD, .filter = update.filter })
                     : 0;
    if (status || !changes_anything(&update.changes))
        return status;
    status = scontrol_send_job_command(
        control,
        &(struct job_command){ .verb = VERB_UPDATE, .filter = update.filter, .changes = &update.changes });
    const struct resources *asked = &update.changes.values.resources;
    if (!status && (asked->min_nodes || asked->nodelist) && update.filter.jobs.count == 1)
        resize_write_script(control->cmd, update.filter.jobs.items);
    return status;
}
