#include "cli/slurm/interactive/attended_request.h"

#include "base/text.h"
#include "cli/slurm/submit/become_user.h"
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
    const struct option_table tables[] = { options->own, OPTION_TABLE(shared_options), resource_options,
                                           job_options, unsupported_job_options };
    return (struct option_parser){ .tables = arena_copy(arena, tables, sizeof tables),
                                   .table_count = COUNT_OF(tables),
                                   .target = target,
                                   .arena = arena,
                                   .stop_at_operand = true };
}

typedef VECTOR(struct option_def) option_vector;

static void add_if_set(struct arena *arena, option_vector *rows, struct option_def row, const char *variable)
{
    if (!variable || !getenv(variable))
        return;
    row.env = arena_strdup(arena, variable);
    arena_push(arena, rows, row);
}

/* Returns a copy of each option whose environment variable is set. The copy's `env` is the name that the
 * variable has for this command. */
static option_vector options_in_environment(const struct option_parser *parser,
                                            const struct attended_options *options)
{
    option_vector rows = { 0 };
    for (const struct option_table *table = parser->tables; table < parser->tables + parser->table_count;
         table++) {
        for (const struct option_def *row = table->options; row < table->options + table->count; row++) {
            const char *stem = row->env ? text_after(row->env, "SBATCH_") : NULL;
            struct short_text renamed = short_text_printf("%s%s", options->prefix, text_or(stem, ""));
            add_if_set(parser->arena, &rows, *row, stem ? renamed.text : row->env);
            for (size_t i = 0; i < options->variable_count; i++) {
                if (text_equal(options->variables[i].option, row->name))
                    add_if_set(parser->arena, &rows, *row, options->variables[i].variable);
            }
        }
    }
    return rows;
}

bool attended_request_read(const struct invocation *cmd, const struct attended_options *options,
                           struct option_parser *parser, struct error *err)
{
    struct job_request *request = parser->target;
    option_vector rows = options_in_environment(parser, options);
    struct option_parser variables = { &(struct option_table){ rows.items, rows.count }, 1, request,
                                       cmd->arena };
    if (!options_read_environment(&variables, err))
        return false;
    parser->warnings = variables.warnings;
    parser->names_used = variables.names_used;
    parser->values_used = variables.values_used;
    request->level = (struct option_level){ 0 };
    if (!options_parse(parser, &cmd->words, err) || !become_user(cmd->arena, request, err))
        return false;
    if (strings_contain(&parser->operands, ":"))
        return error_set(err, ERR_UNSUPPORTED,
                         "a lone : starts another part of a heterogeneous job, and those are not supported; "
                         "ask for one job that covers all parts, and use srun --multi-prog");
    verbose_list_options(cmd, parser);
    vector_each (warning, &parser->warnings)
        arena_push(cmd->arena, &request->submission.spec.warnings, *warning);
    return true;
}
