#include "cli/slurm/interactive/attended_request.h"

#include "base/text.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/submit/become_user.h"
#include "cli/slurm/submit/container_options.h"
#include "cli/slurm/submit/verbose.h"

static bool set_immediate(const struct option_call *call, struct error *err)
{
    return number_parse_u32(text_or(call->value, "1"),
                            &((struct attended_request *)call->target)->timeout_s) ||
           job_option_expected(call, "a number of seconds, or no value", err);
}

/* clang-format off */
static const struct option_def shared_options[] = {
    { "immediate", 'I', "SECONDS", .arg_optional = true, .env = "SBATCH_IMMEDIATE", .apply = set_immediate,
      .help = "give up unless it can start at once, or within this time" },
    { "x11", .arg = "all|first|last", .arg_optional = true,
      REFUSED("reach the node with `ssh -X` instead") },
};
/* clang-format on */

struct option_parser attended_request_parser(struct arena *arena, const struct attended_options *options,
                                             void *target)
{
    const struct option_table tables[] = { options->own,      OPTION_TABLE(shared_options),
                                           resource_options,  job_options,
                                           container_options, unsupported_job_options };
    struct option_parser parser = { .tables = arena_copy(arena, tables, sizeof tables),
                                    .table_count = COUNT_OF(tables),
                                    .target = target,
                                    .arena = arena,
                                    .stop_at_operand = true,
                                    .variable_prefix = options->prefix };
    input_variables_add(&parser, options->command);
    return parser;
}

bool attended_request_read(const struct invocation *cmd, struct option_parser *parser, struct error *err)
{
    struct job_request *request = parser->target;
    if (!options_read_environment(parser, err))
        return false;
    request->level = (struct option_level){ 0 };
    if (!options_parse(parser, &cmd->words, err) || !become_user(cmd->arena, request, err))
        return false;
    verbose_list_options(cmd, parser);
    vector_each (warning, &parser->warnings)
        arena_push(cmd->arena, &request->submission.spec.warnings, *warning);
    return true;
}
