/* rota exec: gives a shell, or runs a command, inside a running job. */
#include "base/text.h"
#include "cli/qsub/interactive.h"
#include "cli/rota/access/job_entry.h"
#include "cli/rota/access/verbs.h"

#include <unistd.h>

struct request {
    const char *node;
    bool help;
};

static const struct option_def options[] = {
    JOB_ENTRY_NODE_OPTION(node),
    { .name = "help", .letter = 'h', OPTION_SETS(request, help) },
};

int rota_exec(struct invocation *cmd)
{
    static const struct option_table table = OPTION_TABLE(options);
    struct request request = { 0 };
    /* Whatever follows the job belongs to the command, even --help. */
    struct option_parser parser = { &table, 1, &request, cmd->arena, .stop_at_operand = true };
    struct error err;
    if (!options_parse(&parser, &cmd->words, &err))
        return command_fail(cmd, VERB_MISUSED, "%s", err.text);
    if (request.help)
        return command_help(cmd, "[OPTION...] JOB [COMMAND [ARGUMENT...]]",
                            "Open a shell, or run a command, inside one of your running jobs.", &parser);
    const string_vector *operands = &parser.operands;
    if (!operands->count)
        return command_fail(cmd, VERB_MISUSED,
                            "name a job, as in `rota exec 12` or `rota exec 12 nvidia-smi`");

    size_t first = operands->count > 1 && text_equal(operands->items[1], "--") ? 2 : 1;
    struct job_entry entry = { operands->items[0], request.node,
                               .with_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) };
    for (size_t i = first; i < operands->count; i++)
        arena_push(cmd->arena, &entry.words, operands->items[i]);
    if (!entry.words.count)
        arena_push(cmd->arena, &entry.words, interactive_user_shell(cmd->arena));
    if (first == 1 && *entry.words.items[0] == '-')
        return command_fail(cmd, VERB_MISUSED,
                            "put %.40s before the job; what follows the job is the command",
                            entry.words.items[0]);
    return job_entry_run(cmd, &entry);
}
