/* listing.h: the options and the outer loop that squeue, sinfo, sacct and their like share. */
#pragma once

#include "cli/common/command.h"
#include "cli/slurm/listing/format.h"
#include "client/client.h"

/* The first member of each command's options, so that the shared tables can fill it. */
struct listing_options {
    bool help, version, json, no_header, no_convert, quiet;
    const char *clusters;
    /* For sacct and the others whose tables have a rule. */
    bool parsable, parsable2;
    const char *delimiter;
    /* For squeue and sinfo. */
    bool all, long_form, help_letters, help_names;
    const char *letters, *names, *sort;
    uint32_t interval_s;
};

extern const struct option_table listing_common_options, listing_live_options;

struct listing_command {
    const char *synopsis, *summary;
    struct option_parser parser; /* Its target starts with a struct listing_options. */
    /* Checks the options and works out what follows from them, before the cluster is asked anything. */
    bool (*prepare)(void *options, struct arena *arena, const string_vector *operands, struct error *err);
    /* Makes one listing. The view's arena ends with it. */
    bool (*list)(const void *options, struct client *client, struct view *view, struct error *err);
    /* Answers without a cluster, and returns true, if the options ask for a list of fields. Optional. */
    bool (*describe)(const void *options);
    uint32_t task_list_limit;
};

/* Reads the options, then lists once or at every interval. Returns the exit status. */
int listing_run(struct invocation *cmd, struct listing_command *command);

/* From -o, -O, the variables PREFIX_FORMAT and PREFIX_FORMAT2, or else `usual`, which with `insist` goes
 * before the variables. */
bool listing_choose_layout(struct arena *arena, const struct listing_options *options,
                           const struct field_table *table, const char *prefix, const char *default_columns,
                           bool ignores_variables, struct layout *layout, struct error *err);
/* In sacct's manner, from a list of fields, and with -p or -P if they were given. */
bool listing_make_sacct_style_layout(struct arena *arena, const struct listing_options *options,
                                     const struct field_table *table, const char *fields,
                                     struct layout *layout, struct error *err);
/* Prints the fields if --helpformat or --helpFormat asks for them. */
bool listing_describe(const struct listing_options *options, const struct field_table *table);
bool listing_refuse_operands(const string_vector *operands, struct error *err);
/* Appends the ids of a comma-separated list of names or numbers. */
bool listing_parse_users(struct arena *arena, const char *text, u32_vector *uids, struct error *err);

/* Refuses a --clusters that names another cluster. */
bool listing_check_cluster(const struct listing_options *options, const struct view *view, struct error *err);
/* Appends what squeue and sinfo put above their rows: the cluster's name, the date and the titles. */
void listing_add_heading(const struct listing_options *options, const struct view *view,
                         const struct layout *layout, struct buffer *out);
/* These two also tell the view the time and the cluster's name. */
bool listing_fetch_jobs(struct client *client, const struct job_query *query, struct view *view,
                        job_vector *jobs, struct error *err);
const struct cluster_page *listing_fetch_cluster(struct client *client, struct view *view, struct error *err);
/* The same for a cluster that was fetched otherwise, or NULL. It gives `cluster` back. */
const struct cluster_page *listing_take_cluster(struct view *view, const struct cluster_page *cluster);
