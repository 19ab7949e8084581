/* The option tables of PBS's qsub and qalter, and the functions that parse the options' values. */
#include "cli/pbs/request.h"
#include "cli/pbs/resource_list.h"

#include <string.h>

#define SETS(member) OPTION_SETS(pbs_request, member)

static struct pbs_request *request_of(const struct option_call *call)
{
    return call->target;
}

static bool illegal(const struct option_call *call, const char *expected, struct error *err)
{
    return error_set(err, ERR_SYNTAX, "illegal -%c value \"%.60s\"; give %s", call->option->letter,
                     call->value, expected);
}

static bool set_name(const struct option_call *call, struct error *err)
{
    request_of(call)->job.submission.spec.name = call->value;
    return (*call->value && !strchr(call->value, '/')) ||
           illegal(call, "a name with no /, since it starts a file's", err);
}

static bool set_join(const struct option_call *call, struct error *err)
{
    request_of(call)->job.qsub.join = *call->value == 'n' ? NULL : call->value;
    return text_list_has("oe,eo,n", call->value) || illegal(call, "oe, eo or n", err);
}

static bool set_queue(const struct option_call *call, struct error *err)
{
    (void)err;
    struct qsub_request *job = &request_of(call)->job;
    size_t length = strcspn(call->value, "@");
    job->submission.spec.partition = job->qsub.queues =
        length ? arena_copy(call->arena, call->value, length) : NULL;
    return true;
}

static bool add_resources(const struct option_call *call, struct error *err)
{
    string_vector items = text_split(call->arena, text_or(call->value, "place=excl"), ", ");
    vector_each (item, &items) {
        if (pbs_shape_knows(arena_copy(call->arena, *item, strcspn(*item, "="))) &&
            !pbs_shape_read(&(struct cluster_cache){ call->arena, .offline = true },
                            &(string_vector){ item, 1 }, &(struct pbs_resources){ 0 }, err))
            return false;
        qsub_put_setting(call->arena, &request_of(call)->job.qsub.resources, *item);
    }
    return true;
}

static bool set_array(const struct option_call *call, struct error *err)
{
    struct qsub_request *job = &request_of(call)->job;
    char *throttle = arena_strdup(call->arena, call->value);
    const char *indices = strsep(&throttle, "%");
    AUTO_RANGES struct ranges tasks = { 0 };
    if (!ranges_parse(&tasks, indices, err) || ranges_empty(&tasks) ||
        (throttle && !number_parse_u32(throttle, &job->submission.throttle)))
        return illegal(call, "indices such as 1-20, 0-18:2 or 1,5,9, and %N to run at most N at a time", err);
    job->submission.array = indices;
    job->qsub.first_task = ranges_first(&tasks);
    job->qsub.last_task = ranges_last(&tasks);
    job->qsub.task_step = MAX(tasks.runs.items[0].step, 1);
    job->qsub.torque_array = call->option->letter == 't';
    return true;
}

static bool set_umask(struct pbs_request *request, const char *value)
{
    request->umask = maybe_of(strtol(value, NULL, 8));
    return *value && !value[strspn(value, "01234567")] && request->umask.value <= 0777;
}

static bool set_attribute(const struct option_call *call, const char *name, const char *value,
                          struct error *err)
{
    struct pbs_request *request = request_of(call);
    if (text_equal(name, "depend")) {
        request->job.qsub.predecessors = value;
        return true;
    }
    if (text_list_has("block,interactive", name)) {
        bool *flag = *name == 'b' ? &request->job.wait : &request->interactive;
        *flag = text_equal_nocase(value, "true");
        return *flag || text_equal_nocase(value, "false") ||
               illegal(call, arena_printf(call->arena, "%s=true or %s=false", name, name), err);
    }
    if (text_equal(name, "umask"))
        return set_umask(request, value) || illegal(call, "an octal mask, as in umask=022", err);
    if (text_equal(name, "max_run_subjobs"))
        return number_parse_u32(value, &request->job.submission.throttle) ||
               illegal(call, "a number of subjobs", err);
    if (!text_list_has("group_list,sandbox,run_count,tolerate_node_failures,release_nodes_on_stageout,x",
                       name))
        return error_set(err, ERR_UNSUPPORTED, "-W %.40s is not supported: %s", name,
                         text_after(name, "stage") ? "copy the files in the script"
                                                   : "give depend, block, umask or max_run_subjobs");
    arena_push(call->arena, &request->job.warnings,
               arena_printf(call->arena, "-W %s has no effect here", name));
    return true;
}

/* Commas separate the attributes of -W. They also separate the conditions of `depend`, which can be told
 * apart because they have no '='. */
static bool set_attributes(const struct option_call *call, struct error *err)
{
    string_vector items = text_split(call->arena, call->value, ",");
    for (size_t i = 0; i < items.count;) {
        char *value = arena_strdup(call->arena, items.items[i++]);
        const char *name = strsep(&value, "=");
        if (!value)
            return illegal(call, "NAME=VALUE, as in depend=afterok:12", err);
        for (; i < items.count && !strchr(items.items[i], '='); i++)
            value = arena_printf(call->arena, "%s,%s", value, items.items[i]);
        if (!set_attribute(call, name, value, err))
            return false;
    }
    return true;
}

static bool set_keeping(const struct option_call *call, struct error *err)
{
    return !call->value[strspn(call->value, "oedn")] || illegal(call, "n, or some of o, e and d", err);
}

/* clang-format off */
static const struct option_def options[] = {
    { NULL, 'N', "NAME", .apply = set_name, .help = "name the job" },
    { NULL, 'l', "NAME=VALUE,...", .apply = add_resources, .help = "ask for resources: select, nodes, ncpus, mem, walltime..." },
    { NULL, 'q', "QUEUE", .apply = set_queue, .help = "run in this queue" },
    { NULL, 'n', .apply = add_resources, .help = "take whole nodes" },
    { NULL, 'J', "INDICES[%N]", .apply = set_array, .help = "run once for each index" },
    { NULL, 't', "INDICES[%N]", .apply = set_array, .help = "the same, with Torque's names for the output" },
    { NULL, 'W', "NAME=VALUE,...", .apply = set_attributes, .help = "set depend, block, umask or max_run_subjobs" },
    { NULL, 'a', "[[[[CC]YY]MM]DD]hhmm[.SS]", .apply = qsub_set_start_time, .help = "start no earlier" },
    { NULL, 'd', "FOLDER", SETS(job.work_dir), .help = "run in this folder, not the home directory" },
    { NULL, 'w', "FOLDER", SETS(job.work_dir) },
    { "wd", .arg = "FOLDER", SETS(job.work_dir) },
    { NULL, 'o', "PATH", SETS(job.qsub.stdout_path), .help = "write the output to this file, or to one in this folder" },
    { NULL, 'e', "PATH", SETS(job.qsub.stderr_path), .help = "the same for errors" },
    { NULL, 'j', "oe|eo|n", .apply = set_join, .help = "write both to the output's file, or to that of the errors" },
    { NULL, 'k', "oed", .apply = set_keeping, .help = "write those files as the job runs, as is always done" },
    { NULL, 'S', "PATH", .apply = qsub_set_shell, .help = "run the script with this interpreter" },
    { NULL, 'v', "NAME[=VALUE],...", .apply = qsub_set_variables, .help = "pass on these variables" },
    { NULL, 'V', SETS(job.export_all), .help = "pass on all variables" },
    { NULL, 'A', "ACCOUNT", SETS(job.qsub.account), .help = "charge this account" },
    { NULL, 'P', "PROJECT", SETS(job.qsub.project), .help = "charge this account, whatever -A says" },
    { NULL, 'p', "PRIORITY", .apply = qsub_set_priority, .help = "lower the job's priority, down to -1024" },
    { NULL, 'r', "y|n", .apply = qsub_set_rerun, .help = "let the job be started again if its node is lost" },
    { NULL, 'm', "abe|n", .apply = qsub_set_mail_events, .help = "send mail at a failure, the beginning or the end" },
    { NULL, 'M', "ADDRESS,...", SETS(job.submission.spec.mail_user), .help = "send it here" },
    { "help" },
    { NULL, 'c', "INTERVAL", IGNORED("rota takes no checkpoints") },
    { NULL, 'R', "oe", IGNORED("a job's files are never removed") },
    { NULL, 'K', "SECONDS", IGNORED("the cluster's KillWait is the time from SIGTERM to SIGKILL") },
    { NULL, 'L', "TASKS", REFUSED("ask with -l nodes=N:ppn=N") },
    { NULL, 'D', "FOLDER", REFUSED("start a container in the script") },
    { NULL, 'T', "NAME", REFUSED("call the prologue and epilogue from the script") },
    { NULL, 'u', "USER", REFUSED("a job runs as whoever submits it") },
};

static const struct option_def submit_options[] = {
    { NULL, 'h', SETS(job.submission.hold), .help = "queue the job, but do not start it until qrls" },
    { NULL, 'I', SETS(interactive), .help = "run a shell, or the command after --, at this terminal" },
    { NULL, 'F', "ARGUMENTS", SETS(arguments), .help = "give the script these arguments" },
    { NULL, 'C', "PREFIX", SETS(job.marker), .help = "directives start with this, not with #PBS" },
    { NULL, 'z', SETS(quiet), .help = "do not print the job's id" },
    { NULL, 'f', .help = "stay in the foreground, as is always done" },
    { NULL, 'x', .help = "with -I, run the operands as a command" },
    { NULL, 'X', REFUSED("reach the node with `ssh -X` instead") },
};

static const struct option_def alter_options[] = {
    { NULL, 'h', "u|o|s|n", SETS(holds), .help = "set a hold, or with n, release it" },
    { NULL, 'J', "INDICES", REFUSED(QSUB_SUBMIT_AGAIN) },
    { NULL, 't', "INDICES", REFUSED(QSUB_SUBMIT_AGAIN) },
    { NULL, 'v', "NAME[=VALUE],...", REFUSED(QSUB_SUBMIT_AGAIN) },
    { NULL, 'V', REFUSED(QSUB_SUBMIT_AGAIN) },
    { NULL, 'd', "FOLDER", REFUSED("change a job's folder with `scontrol update`") },
};
/* clang-format on */

struct option_parser pbs_request_parser(struct arena *arena, struct pbs_request *request, bool for_qalter)
{
    const struct option_table own = OPTION_TABLE(submit_options), qalters = OPTION_TABLE(alter_options);
    const struct option_table common = OPTION_TABLE(options);
    /* qalter's rows come first, because some of them replace common rows. */
    const struct option_table tables[] = { for_qalter ? qalters : common, for_qalter ? common : own };
    request->job.qsub.dialect = DIALECT_PBS;
    return (struct option_parser){ arena_copy(arena, tables, sizeof tables), COUNT_OF(tables), request, arena,
                                   .one_dash = true };
}
