/* rota rerun: submits a job again, and answers as sbatch does. */
#include "cli/common/desktop_copy.h"
#include "cli/rota/rerun/rerun.h"
#include "cli/rota/rota.h"
#include "cli/slurm/submit/sbatch.h"

/* A desktop asks this before a rerun, so that it can send the script as it is now. */
static int print_desktop_script(const struct invocation *cmd, struct client *client, const char *job)
{
    const char *path;
    struct error err;
    if (!rerun_find_desktop_script(cmd->arena, client, job, &path, &err))
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    return puts(text_or(path, "none")) < 0;
}

int rota_rerun(struct invocation *cmd)
{
    struct rerun_request request = { 0 };
    struct option_parser parser = rerun_parser(cmd->arena, &request);
    struct submit_request message;
    struct error err;
    if (!options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    if (request.batch.job.help)
        return command_help(
            cmd, "JOB [SCRIPT] [OPTION]...",
            "Submit a job again, with its folder, arguments and variables, and its script as it is now.\n"
            "SCRIPT replaces the job's script, and sbatch's options change the request.",
            &parser);
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    size_t operands = parser.operands.count;
    if (client && operands && request.print_desktop_script)
        return print_desktop_script(cmd, client, parser.operands.items[0]);
    if (!client || !rerun_compose(cmd, client, &request, &message, &err))
        return command_fail(cmd, operands == 1 || operands == 2 ? VERB_FAILED : VERB_MISUSED, "%s", err.text);
    const char *original = desktop_copy_original(message.submission.spec.command);
    if (original && operands == 1 && !request.as_submitted)
        command_warn(cmd, arena_printf(cmd->arena,
                                       "the script came from %s on a desktop, so its stored copy runs; to "
                                       "run an edited one, name its file after the job",
                                       original));
    return sbatch_submit(cmd, &request.batch, &message);
}
