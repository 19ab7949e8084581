/* rota rerun: submits a job again, and answers as sbatch does. */
#include "cli/rota/rerun/rerun.h"
#include "cli/rota/rota.h"
#include "cli/slurm/submit/sbatch.h"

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
            cmd, "JOB [OPTION]...",
            "Submit a job again, with its folder, arguments and variables, and its script as it is now.\n"
            "sbatch's options change the request.",
            &parser);
    AUTO_CLIENT struct client *client = client_open(NULL, &err);
    if (!client || !rerun_compose(cmd, client, &request, &message, &err))
        return command_fail(cmd, parser.operands.count == 1 ? VERB_FAILED : VERB_MISUSED, "%s", err.text);
    return sbatch_submit(cmd, &request.batch, &message);
}
