#include "cli/common/verb.h"

#include "base/text.h"

bool verb_parse(struct invocation *cmd, const struct verb_usage *usage, void *target, int *status)
{
    struct option_parser parser = {
        .tables = &usage->options, .table_count = 1, .target = target, .arena = cmd->arena
    };
    const char *synopsis =
        usage->operands ? arena_printf(cmd->arena, "[OPTION...] %s", usage->operands) : "[OPTION...]";
    struct error err;
    if (strings_contain(&cmd->words, "--help") || strings_contain(&cmd->words, "-h")) {
        *status = command_help(cmd, synopsis, usage->summary, &parser);
    } else if (!options_parse(&parser, &cmd->words, &err)) {
        *status = command_fail(cmd, VERB_MISUSED, "%s", err.text);
    } else if (parser.operands.count && !usage->operands) {
        *status = command_fail(cmd, VERB_MISUSED, "unexpected \"%.60s\"; --help lists the options",
                               parser.operands.items[0]);
    } else {
        cmd->words = parser.operands;
        return true;
    }
    return false;
}
