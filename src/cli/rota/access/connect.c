/* rota connect: the cluster's end of `ssh job-ID` and of `rota forward`. Those two run on the user's own
 * machine, and this verb is the part that ROTA_HOST sends to the login node. */
#include "base/text.h"
#include "cli/rota/access/job_entry.h"
#include "cli/rota/access/verbs.h"
#include "os/users.h"

#include <string.h>
#include <unistd.h>

struct request {
    const char *node, *port;
    bool print_user;
};

static const struct option_def options[] = {
    JOB_ENTRY_NODE_OPTION(node),
    { .name = "port",
      .arg = "PORT",
      OPTION_SETS(request, port),
      .help = "serve `rota forward` for this port, in place of ssh" },
    { .name = "print-user", OPTION_SETS(request, print_user), .help = "only print your name on the cluster" },
};

int rota_connect(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Connect stdin and stdout to an ssh server in a job. `rota ssh-config` makes ssh run this command.",
        OPTION_TABLE(options), "job-ID[.NODE]"
    };
    struct request request = { 0 };
    int status;
    if (!verb_parse(cmd, &usage, &request, &status))
        return status;
    if (request.print_user)
        return puts(user_name(cmd->arena, getuid())) < 0;
    if (cmd->words.count != 1)
        return command_fail(cmd, VERB_MISUSED, "name one job, as in job-12");
    struct error err;
    uint16_t port;
    if (request.port && !job_entry_parse_port(request.port, &port, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);

    const char *job = text_or(text_after(cmd->words.items[0], "job-"), cmd->words.items[0]);
    const char *dot = strchr(job, '.');
    struct job_entry entry = { arena_copy(cmd->arena, job, strcspn(job, ".")), dot ? dot + 1 : request.node,
                               .runs_helper = true };
    arena_push(cmd->arena, &entry.words, "rota-tunnel");
    arena_push(cmd->arena, &entry.words, request.port ? "port" : "ssh");
    if (request.port)
        arena_push(cmd->arena, &entry.words, request.port);
    return job_entry_run(cmd, &entry);
}
