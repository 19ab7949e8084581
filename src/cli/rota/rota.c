#include "cli/rota/rota.h"

#include "base/text.h"
#include "cli/rota/access/verbs.h"
#include "cli/rota/diagnosis/verbs.h"
#include "cli/rota/import/verb.h"
#include "cli/rota/nest/nest.h"
#include "os/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Runs a verb such as "rota top" as the program libexec/rota-top. Such programs link libraries that would
 * slow the start of every other command. */
static int run_helper(struct invocation *cmd)
{
    string_vector words = { 0 };
    const char *program = arena_printf(cmd->arena, "rota-%s", text_after(cmd->name, "rota "));
    arena_push(cmd->arena, &words, program_helper_path(cmd->arena, program));
    vector_each (word, &cmd->words)
        arena_push(cmd->arena, &words, *word);
    arena_push(cmd->arena, &words, NULL);
    execv(words.items[0], (char *const *)words.items);
    return command_fail(cmd, 1, "cannot run %s: %s; keep bin/ and libexec/ side by side", words.items[0],
                        strerror(errno));
}

static const struct verb {
    const char *name;
    int (*run)(struct invocation *cmd);
    const char *help;
} verbs[] = {
    { "up", rota_up, "start a cluster on this machine, or whichever of its daemons is missing" },
    { "down", rota_down, "stop it" },
    { "supervise", rota_supervise, "keep its daemons running, in the foreground, as under systemd" },
    { "status", rota_status, "show whether it is running, with its nodes and jobs" },
    { "doctor", rota_doctor, "check the set-up, and give the cure for what is missing" },
    { "gpus", rota_gpus, "list each GPU, with its jobs and its health" },
    { "why", rota_why, "say why a job waits, failed or ran slowly, and what to do" },
    { "usage", rota_usage, "show what a job has used, with charts" },
    { "logs", rota_logs, "print or follow a job's output, from any machine" },
    { "wait", rota_wait, "wait for jobs to end, with a progress bar" },
    { "rerun", rota_rerun, "submit a job again, or only its failed tasks, with any changes" },
    { "exec", rota_exec, "open a shell, or run a command, inside a running job" },
    { "forward", run_helper, "bring a port of a running job to this machine" },
    { "ssh-config", rota_ssh_config, "print the settings with which ssh and editors reach job-ID" },
    { "connect", rota_connect, "carry one such connection; ssh runs this verb for you" },
    { "top", run_helper, "watch the queue, the nodes or one job live" },
    { "report", rota_report, "add up use and waste over a period" },
    { "web", run_helper, "serve the dashboard, REST and metrics" },
    { "api-token", rota_api_token, "make, list or revoke the tokens that open those" },
    { "events", rota_events, "print changes to jobs and nodes as they happen, from a cursor" },
    { "check", rota_check, "report the mistakes in job scripts, or what a slurm.conf would do" },
    { "audit", rota_audit, "list who changed what, or was refused, when and from where" },
    { "shrink", rota_shrink, "give back nodes or CPUs of a running job" },
    { "grow", rota_grow, "ask for more for a running job" },
    { "env", rota_env, "print the line that puts sbatch and the other commands on PATH" },
    { "token", rota_token, "print a token with which other machines can join" },
    { "join", rota_join, "make this machine a node of the cluster that printed a token" },
    { "leave", rota_leave, "take this machine out of that cluster" },
    { "nest", rota_nest, "run a private cluster inside a job of Slurm, Grid Engine, PBS or rota" },
    { "members", rota_members, "list the nodes that have joined" },
    { "remove", rota_remove, "take nodes out of the cluster, and revoke their certificates" },
    { "pool", rota_pool, "show or change the pools, which start nodes when jobs wait" },
    { "import", rota_import, "copy accounts, reservations and job history from Slurm" },
    { "backup", rota_backup, "copy the cluster's state into a file, while it runs" },
    { "restore", rota_restore, "start again from a backup, or move to PostgreSQL" },
    { "confirm", rota_confirm, "let in the nodes and tokens that a restore has shut out" },
    { "sim", run_helper, "replay a trace or this cluster's past under another policy" },
};

static int print_help(FILE *out, int status)
{
    fputs("Usage: rota VERB [OPTION...]\nA cluster workload manager that runs Slurm's scripts and "
          "commands.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        fprintf(out, "  %-12s%s\n", verbs[i].name, verbs[i].help);
    fputs("\nSlurm's commands work as verbs too: rota sbatch job.sh, rota squeue, rota sacct.\n"
          "`rota VERB --help` lists a verb's options, and `rota --version` gives the release.\n",
          out);
    return status;
}

int rota_main(struct invocation *cmd)
{
    if (!cmd->words.count)
        return print_help(stderr, VERB_MISUSED);
    const char *word = cmd->words.items[0];
    if (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help"))
        return print_help(stdout, 0);
    if (text_equal(word, "--version") || text_equal(word, "-V")) {
        puts("rota " ROTA_VERSION);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (text_equal(word, verbs[i].name)) {
            string_vector rest = { .items = cmd->words.items + 1, .count = cmd->words.count - 1 };
            return verbs[i].run(
                &(struct invocation){ arena_printf(cmd->arena, "rota %s", word), rest, cmd->arena });
        }
    }
    return command_fail(cmd, VERB_MISUSED, "there is no verb \"%.60s\"; `rota --help` lists them", word);
}
