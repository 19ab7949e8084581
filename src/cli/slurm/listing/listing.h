/* listing.h: provides the options and the main loop that squeue, sinfo, sacct and the other listing commands
 * share. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/listing/format.h"
#include "client/client.h"

/* This struct is the first member of each listing command's options, so that the shared option tables can
 * fill it. */
struct listing_options {
    bool help, version, json, no_header, no_convert, quiet, verbose;
    const char *clusters;
    /* These are for sacct and the other commands whose tables look like sacct's. */
    bool parsable, parsable2;
    const char *delimiter;
    /* These are for squeue and sinfo. */
    bool all, long_form, help_letters, help_names;
    const char *letters, *names, *sort;
    uint32_t interval_s;
    string_vector *warnings; /* The parser's warnings, or NULL. */
};

extern const struct option_table listing_common_options, listing_live_options;

struct listing_command {
    const char *synopsis, *summary;
    struct option_parser parser; /* The parser's target must start with a struct listing_options. */
    /* Checks the options and works out what follows from them, before the cluster is asked anything. */
    bool (*prepare)(void *options, struct arena *arena, const string_vector *operands, struct error *err);
    /* Prints one listing. The view's arena is freed after each call. */
    bool (*list)(const void *options, struct client *client, struct view *view, struct error *err);
    /* If the options ask for a list of fields, prints the list without contacting the cluster, and returns
     * true. This function may be NULL. */
    bool (*describe)(const void *options);
    uint32_t task_list_limit;
    const struct field_table *fields[2]; /* The tables that --help lists. Either may be NULL. */
    /* With --verbose, these settings are printed on stdout, as used_options_print_block explains. If this is
     * NULL, the options in force are listed on stderr. */
    const char *settings;
    void (*report)(const void *options, const struct invocation *cmd); /* Adds to --verbose. May be NULL. */
};

/* Reads the options, then lists once or at every interval. Returns the exit status. */
int listing_run(struct invocation *cmd, struct listing_command *command);

/* Makes the layout from the first of these that is given: -o, -O, the variable PREFIX_FORMAT, the variable
 * PREFIX_FORMAT2, and `default_columns`. With `ignores_variables`, the two variables are skipped. */
bool listing_choose_layout(struct arena *arena, const struct listing_options *options,
                           const struct field_table *table, const char *prefix, const char *default_columns,
                           bool ignores_variables, struct layout *layout, struct error *err);
/* Makes a layout like sacct's from a list of fields, and applies -p or -P if either was given. */
bool listing_make_sacct_style_layout(struct arena *arena, const struct listing_options *options,
                                     const struct field_table *table, const char *fields,
                                     struct layout *layout, struct error *err);
/* Adds a warning if the user has chosen columns that never have a value in rota. */
void listing_warn_of_empty_fields(struct arena *arena, const struct listing_options *options,
                                  const struct layout *layout);
/* Prints the warnings on a terminal, or anywhere with --verbose. */
void listing_print_warnings(const struct invocation *cmd, const struct listing_options *options,
                            const string_vector *warnings);
/* Prints the warnings, and what --verbose adds. */
void listing_introduce(const struct invocation *cmd, const struct option_parser *parser,
                       const char *settings);
/* Prints the fields and returns true if --helpformat or --helpFormat asks for them. */
bool listing_describe(const struct listing_options *options, const struct field_table *table);
bool listing_refuse_operands(const string_vector *operands, struct error *err);
/* Appends the user ids for a comma-separated list of names or numbers. */
bool listing_parse_users(struct arena *arena, const char *text, u32_vector *uids, struct error *err);

/* Refuses a --clusters that names another cluster. */
bool listing_check_cluster(const struct listing_options *options, const struct view *view, struct error *err);
/* Appends what squeue and sinfo put above their rows: the cluster's name, the date and the titles. */
void listing_add_heading(const struct listing_options *options, const struct view *view,
                         const struct layout *layout, struct buffer *out);
/* These two functions also store the time and the cluster's name in the view. */
bool listing_fetch_jobs(struct client *client, const struct job_query *query, struct view *view,
                        job_vector *jobs, struct error *err);
const struct cluster_page *listing_fetch_cluster(struct client *client, struct view *view, struct error *err);
/* Stores the time and the cluster's name in the view, for a cluster page that the caller fetched itself.
 * Returns `cluster`, which may be NULL. */
const struct cluster_page *listing_take_cluster(struct view *view, const struct cluster_page *cluster);
