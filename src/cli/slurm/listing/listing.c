#include "cli/slurm/listing/listing.h"

#include "cli/slurm/input_variables.h"
#include "cli/slurm/slurm.h"
#include "cli/slurm/used_options.h"
#include "os/clock.h"
#include "os/users.h"

#include <time.h>

#define SETS(member) OPTION_SETS(listing_options, member)

static const struct option_def common_options[] = {
    { "clusters", 'M', "NAMES", .env = "SLURM_CLUSTERS", SETS(clusters),
      .help = "this cluster's name, or all" },
    { "cluster", .arg = "NAMES", SETS(clusters) },
    { "json", .arg = "PARSER", .arg_optional = true, SETS(json), .help = "print JSON instead of a table" },
    { "local", .help = "show this cluster alone, as is always done" },
    { "noconvert", SETS(no_convert), .help = "leave sizes in their own units: 2048M, not 2G" },
    { "usage", SETS(help) },
    { "version", 'V', SETS(version), .help = "print the version" },
    { "federation", IGNORED("rota has no federations") },
    { "verbose", 'v', SETS(verbose), .help = "list the options in force, and print any warnings" },
    { "yaml", .arg = "PARSER", .arg_optional = true, REFUSED("use --json, which YAML readers accept") },
};

static const struct option_def live_options[] = {
    { "all", 'a', SETS(all), .help = "include hidden partitions" },
    { "format", 'o', "FORMAT", SETS(letters), .help = "choose columns by letter, as in \"%.9P %N\"" },
    { "Format", 'O', "FIELDS", SETS(names), .help = "choose columns by name, as in Partition:.9,NodeList" },
    { "help", SETS(help), .help = "print this list" },
    { "helpformat", SETS(help_letters), .help = "list the letters for --format" },
    { "helpFormat", SETS(help_names), .help = "list the names for --Format" },
    { "iterate", 'i', "SECONDS", SETS(interval_s), .help = "list again at this interval" },
    { "long", 'l', SETS(long_form), .help = "show more columns" },
    { "noheader", 'h', SETS(no_header), .help = "leave out the titles" },
    { "sort", 'S', "LETTERS", SETS(sort), .help = "order the rows; a minus reverses a letter" },
};

const struct option_table listing_common_options = OPTION_TABLE(common_options);
const struct option_table listing_live_options = OPTION_TABLE(live_options);

/* With --iterate, each round makes a new connection, so that the loop survives a restart of the controller
 * between two rounds. */
static bool list_once(const struct listing_command *command, struct error *err)
{
    const struct listing_options *options = command->parser.target;
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_VIEW struct view view = view_make(&arena, command->task_list_limit);
    view.original_units = options->no_convert;
    AUTO_CLIENT struct client *client = client_open(NULL, err);
    return client && command->list(options, client, &view, err);
}

static int print_help(const struct invocation *cmd, const struct listing_command *command)
{
    command_help(cmd, command->synopsis, command->summary, &command->parser);
    for (size_t i = 0; i < COUNT_OF(command->fields) && command->fields[i]; i++)
        format_print_support(command->fields[i]);
    return 0;
}

void listing_print_warnings(const struct invocation *cmd, const struct listing_options *options,
                            const string_vector *warnings)
{
    vector_each (warning, warnings) {
        if (options->verbose)
            command_warn(cmd, *warning);
        else if (!options->quiet)
            command_advise(cmd, *warning);
    }
}

void listing_introduce(const struct invocation *cmd, const struct option_parser *parser, const char *settings)
{
    const struct listing_options *options = parser->target;
    /* A block of settings would make JSON unreadable. */
    if (options->verbose && settings && !options->json)
        used_options_print_block(parser, settings, stdout);
    else if (options->verbose)
        used_options_list(cmd, parser, NULL);
    listing_print_warnings(cmd, options, &parser->warnings);
}

int listing_run(struct invocation *cmd, struct listing_command *command)
{
    struct option_parser *parser = &command->parser;
    struct listing_options *options = parser->target;
    struct error err;
    parser->arena = cmd->arena;
    options->warnings = &parser->warnings;
    input_variables_add(parser, cmd->name);
    if (!options_read_environment(parser, &err) || !options_parse(parser, &cmd->words, &err))
        return command_fail(cmd, 1, "%s", err.text);
    if (options->help)
        return print_help(cmd, command);
    if (options->version)
        return slurm_print_version();
    if (command->describe && command->describe(options))
        return 0;
    if (!command->prepare(parser->target, cmd->arena, &parser->operands, &err))
        return command_fail(cmd, 1, "%s", err.text);
    listing_introduce(cmd, parser, command->settings);
    if (options->verbose && command->report)
        command->report(options, cmd);

    while (list_once(command, &err)) {
        if (!options->interval_s || putchar('\n') == EOF || fflush(stdout) != 0)
            return 0; /* main() reports a failure to write. */
        clock_pause_ms(options->interval_s * INT64_C(1000));
    }
    return command_fail(cmd, 1, "%s", slurm_error_text(cmd->arena, err.code, err.text));
}

static const char *variable(const char *prefix, const char *name)
{
    const char *value = getenv(short_text_printf("%s_%s", prefix, name).text);
    return value && *value ? value : NULL;
}

bool listing_choose_layout(struct arena *arena, const struct listing_options *options,
                           const struct field_table *table, const char *prefix, const char *default_columns,
                           bool ignores_variables, struct layout *layout, struct error *err)
{
    const char *letters = options->letters, *names = options->names;
    if (letters && names)
        return error_set(err, ERR_INVALID,
                         "-o (--format) and -O (--Format) are mutually exclusive; give one");
    if (!letters && !names && !ignores_variables) {
        letters = variable(prefix, "FORMAT");
        names = letters ? NULL : variable(prefix, "FORMAT2");
    }
    if (!(names ? format_parse_names(arena, table, names, layout, err)
                : format_parse_letters(arena, table, text_or(letters, default_columns), layout, err)))
        return false;
    if (names || letters)
        listing_warn_of_empty_fields(arena, options, layout);
    return true;
}

void listing_warn_of_empty_fields(struct arena *arena, const struct listing_options *options,
                                  const struct layout *layout)
{
    string_vector names = { 0 };
    vector_each (column, &layout->columns) {
        if (!column->field->get && !strings_contain(&names, column->field->name))
            arena_push(arena, &names, column->field->name);
    }
    if (names.count && options->warnings)
        arena_push(arena, options->warnings,
                   arena_printf(arena, "rota keeps no value for %s, so every row shows the same there",
                                text_join(arena, &names, ", ")));
}

bool listing_make_sacct_style_layout(struct arena *arena, const struct listing_options *options,
                                     const struct field_table *table, const char *fields,
                                     struct layout *layout, struct error *err)
{
    *layout = (struct layout){ .sacct_style = true };
    if (!format_parse_accounting(arena, table, fields, layout, err))
        return false;
    if (options->parsable || options->parsable2)
        format_make_parsable(layout, text_or(options->delimiter, "|"), !options->parsable2);
    return true;
}

bool listing_describe(const struct listing_options *options, const struct field_table *table)
{
    if (options->help_letters || options->help_names)
        format_print_help(table, options->help_letters);
    return options->help_letters || options->help_names;
}

bool listing_refuse_operands(const string_vector *operands, struct error *err)
{
    return !operands->count ||
           error_set(err, ERR_SYNTAX, "Unrecognized option: %.60s; --help lists the options",
                     operands->items[0]);
}

bool listing_parse_users(struct arena *arena, const char *text, u32_vector *uids, struct error *err)
{
    string_vector names = text_split(arena, text, ",");
    vector_each (name, &names) {
        uint32_t uid;
        if (!user_find(*name, &uid))
            return error_set(err, ERR_INVALID, "Invalid user: %.60s; give a login name or a uid", *name);
        arena_push(arena, uids, uid);
    }
    return true;
}

bool listing_check_cluster(const struct listing_options *options, const struct view *view, struct error *err)
{
    string_vector names = text_split(view->arena, options->clusters, ",");
    vector_each (name, &names) {
        if (!text_equal_nocase(*name, "all") && !text_equal(*name, "-1") &&
            !text_equal_nocase(*name, view->cluster_name))
            return error_set(err, ERR_INVALID,
                             "No cluster '%.60s' known; this one is %s, and ROTA_DIR picks another", *name,
                             view->cluster_name);
    }
    return true;
}

void listing_add_heading(const struct listing_options *options, const struct view *view,
                         const struct layout *layout, struct buffer *out)
{
    time_t now = view->now_ms / 1000;
    char date[32];
    if (options->no_header)
        return;
    if ((options->long_form || options->interval_s || options->verbose) && ctime_r(&now, date))
        buffer_add(out, date);
    if (options->clusters)
        buffer_printf(out, "CLUSTER: %s\n", view->cluster_name);
    table_add_header(layout, out);
}

bool listing_fetch_jobs(struct client *client, const struct job_query *query, struct view *view,
                        job_vector *jobs, struct error *err)
{
    struct job_listing listing;
    if (!client_list_jobs(client, query, view->arena, &listing, err))
        return false;
    *jobs = listing.jobs;
    view->now_ms = listing.now_ms;
    view->cluster_name = listing.cluster_name;
    return true;
}

const struct cluster_page *listing_take_cluster(struct view *view, const struct cluster_page *cluster)
{
    view->now_ms = clock_wall_ms();
    view->cluster_name = cluster ? cluster->cluster_name : NULL;
    return cluster;
}

const struct cluster_page *listing_fetch_cluster(struct client *client, struct view *view, struct error *err)
{
    return listing_take_cluster(view, client_list_cluster(client, view->arena, err));
}
