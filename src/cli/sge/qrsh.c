/* Grid Engine's qrsh and qlogin, which run a command or a shell as an interactive job. */
#include "cli/common/context.h"
#include "cli/common/show.h"
#include "cli/qsub/interactive.h"
#include "cli/qsub/submit.h"
#include "cli/sge/request.h"
#include "cli/slurm/slurm.h"

#define OWN_STREAMS "the command has this terminal's input and output; redirect them in the shell"

/* These rows replace those of qsub that a session cannot act on. */
static const struct option_def unsuited_options[] = {
    { "o", .arg = "PATH", IGNORED(OWN_STREAMS) },
    { "e", .arg = "PATH", IGNORED(OWN_STREAMS) },
    { "i", .arg = "FILE", IGNORED(OWN_STREAMS) },
    { "j", .arg = "y|n", IGNORED(OWN_STREAMS) },
    { "b", .arg = "y|n", IGNORED("the command is always run from where it is") },
    { "C", .arg = "PREFIX", IGNORED("a command has no directives") },
    { "sync", .arg = "y|n", IGNORED("the job is always waited for") },
    { "terse", IGNORED("there is no id to print in short") },
    { "tc", .arg = "N", IGNORED("a session is never an array") },
    { "t", .arg = "TASKS", REFUSED("submit an array with qsub") },
    { "hold_jid_ad", .arg = "JOB,...", REFUSED("submit an array with qsub, or use -hold_jid") },
};

static void announce_login(const struct job *job)
{
    printf("Your interactive job %" PRIu64 " has been successfully scheduled.\n"
           "Establishing builtin session to host %s ...\n",
           job->id, job->allocation->node_allocs.items[0].node);
}

static string_vector command_of(struct arena *arena, const struct sge_request *request,
                                const string_vector *operands)
{
    if (!operands->count || request->without_shell)
        return *operands;
    string_vector words = { 0 };
    arena_push(arena, &words, text_or(request->job.qsub.shell, interactive_user_shell(arena)));
    arena_push(arena, &words, "-c");
    arena_push(arena, &words, text_join(arena, operands, " "));
    return words;
}

static bool compose(const struct invocation *cmd, struct cluster_cache *cache, struct sge_request *request,
                    const string_vector *operands, bool is_qlogin, struct error *err)
{
    struct job_spec *spec = &request->job.submission.spec;
    if (is_qlogin && operands->count)
        return error_set(err, ERR_UNSUPPORTED, "%s takes no command; use qrsh", cmd->name);
    spec->kind = JOB_ATTENDED;
    request->binary = true;
    if (!operands->count)
        spec->name = text_or(spec->name, is_qlogin ? "QLOGIN" : "QRLOGIN");
    environment_inherit(cmd->arena, &request->job.variables, "TERM");
    return sge_request_finish(cmd, cache, request, operands, err);
}

/* Parallel programs start their daemons with `qrsh -inherit`. Such a command is a step of the job, so srun
 * runs it. */
static int run_in_job(struct invocation *cmd, const struct sge_request *request,
                      const string_vector *operands)
{
    struct arena *arena = cmd->arena;
    const char *job = getenv("JOB_ID"), *task = text_or(getenv("SGE_TASK_ID"), "undefined");
    if (!job || operands->count < 2)
        return show_failure(
            1, "error: \"qrsh -inherit\" is for a parallel job, and takes one of its hosts and a command");
    const char *options[] = { "--jobid",
                              text_equal(task, "undefined") ? job : arena_printf(arena, "%s_%s", job, task),
                              "--nodelist",
                              operands->items[0],
                              "--nodes=1",
                              "--ntasks=1",
                              "--external-launcher",
                              "--mpi=none",
                              "--unbuffered",
                              "--quiet",
                              "--" };
    string_vector words = { options, COUNT_OF(options) };
    string_vector command =
        command_of(arena, request, &(string_vector){ operands->items + 1, operands->count - 1 });
    vector_each (word, &command)
        arena_push(arena, &words, *word);
    return srun_main(&(struct invocation){ cmd->name, words, arena });
}

static int run_session(struct invocation *cmd, bool is_qlogin)
{
    AUTO_CLUSTER_CACHE struct cluster_cache cache = { .arena = cmd->arena };
    struct sge_request request = { 0 };
    struct option_parser parser = sge_request_parser(cmd->arena, &request, false);
    options_override(&parser, (struct option_table)OPTION_TABLE(unsuited_options));
    struct error err;
    if (!sge_request_read(&parser, &cmd->words, &err))
        return sge_request_refuse(cmd, &err);
    if (request.job.help)
        return sge_help(cmd, is_qlogin ? "[OPTION]..." : "[OPTION]... [COMMAND]",
                        is_qlogin ? "Run a shell as a job, at this terminal."
                                  : "Run a command or a shell as a job, with this input and output.",
                        &parser);
    if (request.without_stdin && !freopen("/dev/null", "r", stdin))
        return show_failure(1, "error: cannot open /dev/null for -nostdin");
    if (request.inherit)
        return run_in_job(cmd, &request, &parser.operands);
    const struct submit_reply *reply = NULL;
    if (!compose(cmd, &cache, &request, &parser.operands, is_qlogin, &err) ||
        !(reply = qsub_submit(cmd, &cache, &request.job, &err)))
        return sge_request_refuse(cmd, &err);
    if (request.job.test_only)
        return puts("verification: found suitable queue(s)") < 0;
    if (is_qlogin) {
        show_line(stdout, "Your job %" PRIu64 " (\"%s\") has been submitted", reply->id,
                  request.job.submission.spec.name);
        puts("waiting for interactive job to be scheduled ...");
    }

    struct interactive_session session = { command_of(cmd->arena, &request, &parser.operands),
                                           maybe_or(request.with_terminal, !parser.operands.count),
                                           maybe_or(request.at_once, true),
                                           is_qlogin ? announce_login : NULL };
    int status;
    if (interactive_run(cmd, &cache, &request.job, reply->id, &session, &status, &err))
        return status;
    if (err.code != ERR_BUSY)
        return sge_fail(cmd, &err);
    show_failure(1, "Your \"%s\" request could not be scheduled, try again later.", cmd->name);
    return show_failure(1, "Add -now n to wait for it.");
}

int qrsh_main(struct invocation *cmd)
{
    return run_session(cmd, false);
}

int qlogin_main(struct invocation *cmd)
{
    return run_session(cmd, true);
}
