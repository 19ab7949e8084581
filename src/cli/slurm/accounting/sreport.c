/* This file reads sreport's options and operands, and fetches the data for a report. */
#include "cli/slurm/accounting/sreport.h"

#include "base/hostlist.h"
#include "cli/common/when.h"
#include "cli/slurm/accounting/commands.h"
#include "client/audit.h"
#include "os/clock.h"

#include <string.h>

#define SETS(member) OPTION_SETS(sreport, member)

#define TRES_CHOICES "cpu, mem, node, billing, gres/gpu, gres/gpu:TYPE or ALL"

static const struct option_def options[] = {
    { NULL, 't', "UNIT", SETS(unit_name),
      .help = "Seconds, Minutes, Hours, Percent, SecPer, MinPer or HourPer" },
    { "tres", 'T', "NAMES", .env = "SREPORT_TRES", SETS(tres), .help = "what to count: " TRES_CHOICES },
    { NULL, 'h', SETS(shared.help) },
    { "all_clusters", 'a', .help = "there is only this one" },
    { "cluster", .arg = "NAME", .env = "SREPORT_CLUSTER", SETS(shared.clusters) },
    { "local", .env = "SREPORT_LOCAL", .help = "show this cluster alone, as is always done" },
    { "federation", .env = "SREPORT_FEDERATION", IGNORED("rota has no federations") },
    { "quiet", 'Q', SETS(shared.quiet), .help = "print no warnings" },
};

static bool read_unit(struct sreport *asked, struct error *err)
{
    static const struct time_unit units[] = {
        { "Seconds", "Seconds", 1 },
        { "Minutes", "Minutes", 60 },
        { "Hours", "Hours", 3600 },
        { "Percent", "Percentage of Total", 0, true },
        { "SecPer", "Seconds/Percentage of Total", 1, true },
        { "MinPer", "Minutes/Percentage of Total", 60, true },
        { "HourPer", "Hours/Percentage of Total", 3600, true },
    };
    for (asked->unit = units; asked->unit < units + COUNT_OF(units); asked->unit++) {
        if (term_abbreviates(text_or(asked->unit_name, "Minutes"), asked->unit->name, 1))
            return true;
    }
    return error_set(err, ERR_SYNTAX, "unknown time format %.40s; --help lists them", asked->unit_name);
}

static bool read_resources(struct sreport *asked, struct arena *arena, struct error *err)
{
    static const enum tres_kind kinds[] = { TRES_CPU, TRES_MEMORY, TRES_NODE, TRES_BILLING, TRES_GPU };
    string_vector names = text_split(arena, text_or(asked->tres, "cpu"), ",");
    vector_each (name, &names) {
        size_t before = asked->resources.count;
        const char *type = text_after_nocase(*name, "gres/gpu:");
        if (type && *type)
            arena_push(arena, &asked->resources, { TRES_GPU, type });
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            if (text_equal_nocase(*name, "ALL") || text_equal_nocase(*name, tres_name(kinds[i])))
                arena_push(arena, &asked->resources, { kinds[i] });
        }
        if (asked->resources.count == before)
            return error_set(err, ERR_UNSUPPORTED, "No valid TRES given: %.40s; use " TRES_CHOICES, *name);
    }
    return asked->resources.count || error_set(err, ERR_SYNTAX, "No valid TRES given; use " TRES_CHOICES);
}

static bool read_kind(struct sreport *asked, const string_vector *words, struct error *err)
{
    static const struct {
        const char *group, *name;
        size_t shortest;
    } kinds[] = {
        [REPORT_UTILIZATION] = { "cluster", "Utilization", 2 },
        [REPORT_ACCOUNT_BY_USER] = { "cluster", "AccountUtilizationByUser", 2 },
        [REPORT_USER_BY_ACCOUNT] = { "cluster", "UserUtilizationByAccount", 2 },
        [REPORT_TOP_USERS] = { "user", "TopUsage", 1 },
        [REPORT_JOB_SIZES] = { "job", "SizesByAccount", 1 },
    };
    for (size_t i = 0; words->count >= 2 && i < COUNT_OF(kinds); i++) {
        asked->kind = (enum report_kind)i;
        if (term_abbreviates(words->items[0], kinds[i].group, 1) &&
            term_abbreviates(words->items[1], kinds[i].name, kinds[i].shortest))
            return true;
    }
    return error_set(err, ERR_UNSUPPORTED,
                     "Not valid report; rota has `cluster Utilization`, `cluster AccountUtilizationByUser`, "
                     "`cluster UserUtilizationByAccount`, `user TopUsage` and `job SizesByAccount`");
}

static bool read_bounds(struct arena *arena, const char *text, u32_vector *bounds, struct error *err)
{
    string_vector items = text_split(arena, text, ",");
    bounds->count = 0;
    vector_each (item, &items) {
        uint32_t bound;
        if (!number_parse_u32(*item, &bound) ||
            bound <= (bounds->count ? bounds->items[bounds->count - 1] : 0))
            return error_set(err, ERR_SYNTAX,
                             "Grouping takes rising numbers of CPUs, as in Grouping=4,16,64");
        arena_push(arena, bounds, bound);
    }
    return true;
}

static bool read_flag(struct sreport *asked, const char *word, struct error *err)
{
    bool *flag = text_equal_nocase(word, "Tree")            ? &asked->tree
                 : text_equal_nocase(word, "Group")         ? &asked->grouped
                 : text_equal_nocase(word, "PrintJobCount") ? &asked->counts_jobs
                                                            : NULL;
    if (flag)
        *flag = true;
    /* FlatView asks for the only view that rota prints. */
    return flag || text_equal_nocase(word, "where") || text_equal_nocase(word, "FlatView") ||
           error_set(err, ERR_SYNTAX, "Unknown condition: %.60s; write KEY=VALUE", word);
}

static bool read_term(struct sreport *asked, struct arena *arena, const struct term *term, struct error *err)
{
    if (!term->value)
        return read_flag(asked, term->key, err);
    if (term_abbreviates(term->key, "Start", 1))
        return when_parse(term->value, true, &asked->window.since_ms, err);
    if (term_abbreviates(term->key, "End", 1))
        return when_parse(term->value, true, &asked->window.until_ms, err);
    if (term_abbreviates(term->key, "Users", 1))
        return listing_parse_users(arena, term->value, &asked->filter.uids, err);
    if (term_abbreviates(term->key, "Grouping", 2))
        return read_bounds(arena, term->value, &asked->size_bounds, err);
    if (term_abbreviates(term->key, "TopCount", 1))
        return number_parse_u32(term->value, &asked->top_count) ||
               error_set(err, ERR_SYNTAX, "TopCount takes a number of users");
    if (term_abbreviates(term->key, "Accounts", 1))
        asked->filter.accounts = text_split(arena, term->value, ",");
    else if (term_abbreviates(term->key, "Partitions", 1))
        asked->filter.partitions = text_split(arena, term->value, ",");
    else if (term_abbreviates(term->key, "Clusters", 1))
        asked->shared.clusters = term->value;
    else if (term_abbreviates(term->key, "Format", 1))
        asked->format = term->value;
    else
        return error_set(err, ERR_UNSUPPORTED,
                         "Unknown condition: %.60s; use Start, End, Users, Accounts, Partitions, Format, "
                         "TopCount or Grouping",
                         term->key);
    return true;
}

static bool prepare(void *target, struct arena *arena, const string_vector *words, struct error *err)
{
    struct sreport *asked = target;
    asked->top_count = 10;
    if (!read_kind(asked, words, err) || !read_unit(asked, err) || !read_resources(asked, arena, err) ||
        !read_bounds(arena, "50,250,500,1000", &asked->size_bounds, err) ||
        !when_parse("today", true, &asked->window.until_ms, err))
        return false;
    asked->window.since_ms = asked->window.until_ms - INT64_C(24) * 3600 * 1000;
    for (size_t i = 2; i < words->count; i++) {
        struct term term = term_read(arena, words->items[i]);
        if (!read_term(asked, arena, &term, err))
            return false;
    }
    /* The default period is yesterday. If the user gave only a later start, the period can only be meant to
     * last until now. */
    if (asked->window.until_ms <= asked->window.since_ms)
        asked->window.until_ms = MAX(clock_wall_ms(), asked->window.since_ms) / 1000 * 1000 + 1000;
    return true;
}

static bool fetch_billing_rule(struct client *client, struct view *view, struct report_data *data,
                               struct error *err)
{
    const struct status_reply *status =
        client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, view->arena, err);
    if (!status)
        return false;
    vector_each (setting, &status->settings)
        data->bills_largest |=
            text_equal(setting->key, "PriorityFlags") && text_list_has(setting->value, "MAX_TRES");
    return true;
}

/* At an edge, a node enters (1) or leaves (-1) an outage or a maintenance reservation. */
struct edge {
    const char *node;
    int64_t at_ms;
    int outages, plans;
};

typedef VECTOR(struct edge) edge_vector;

static int compare_edges(const void *a, const void *b)
{
    const struct edge *left = a, *right = b;
    int order = strcmp(left->node, right->node);
    return order ? order : COMPARE(left->at_ms, right->at_ms);
}

/* As in Slurm, a node that is down during maintenance counts only as planned. */
static void add_down_times(struct arena *arena, edge_vector *edges, struct report_data *data)
{
    vector_sort(edges, compare_edges);
    int outages = 0, plans = 0;
    for (size_t i = 0; i + 1 < edges->count; i++) {
        const struct edge *edge = &edges->items[i];
        outages += edge->outages;
        plans += edge->plans;
        if (outages > 0 || plans > 0)
            arena_push(arena, &data->down_times,
                       (struct down_time){ edge->node, edge->at_ms, edge[1].at_ms, plans > 0 });
    }
}

static bool fetch_down_times(struct client *client, struct view *view, struct report_data *data,
                             struct error *err)
{
    struct arena *arena = view->arena;
    node_outage_vector outages = { 0 };
    maintenance_span_vector spans = { 0 };
    edge_vector edges = { 0 };
    if (!client_list_node_outages(client, arena, &outages, err) ||
        !client_list_maintenance(client, arena, &spans, err))
        return false;
    vector_each (outage, &outages) {
        const char *node = outage->start->target;
        arena_push(arena, &edges, (struct edge){ node, outage->start->at_ms, .outages = 1 });
        arena_push(arena, &edges, (struct edge){ node, maybe_or(outage->end_ms, INT64_MAX), .outages = -1 });
    }
    vector_each (span, &spans) {
        string_vector nodes = { 0 };
        if (!hostlist_expand(arena, span->nodes, &nodes, err))
            return false;
        vector_each (node, &nodes) {
            arena_push(arena, &edges, (struct edge){ *node, span->since_ms, .plans = 1 });
            arena_push(arena, &edges, (struct edge){ *node, span->until_ms, .plans = -1 });
        }
    }
    add_down_times(arena, &edges, data);
    return true;
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct sreport *asked = target;
    struct report_data data = { sacct_style_fetch_accounts(client, view, err) };
    return data.accounts && listing_check_cluster(&asked->shared, view, err) &&
           (data.cluster = listing_fetch_cluster(client, view, err)) &&
           fetch_billing_rule(client, view, &data, err) &&
           (asked->kind != REPORT_UTILIZATION || fetch_down_times(client, view, &data, err)) &&
           sreport_print(asked, &data, client, view, err);
}

int sreport_main(struct invocation *cmd)
{
    const struct option_table tables[] = { OPTION_TABLE(options), sacct_style_option_table };
    const struct field_table fields = sreport_fields(cmd->arena, 0, false);
    struct sreport asked = { 0 };
    return listing_run(
        cmd, &(struct listing_command){
                 "[OPTION]... REPORT [Start=TIME] [End=TIME] [Users=NAMES] [Accounts=NAMES] [Format=FIELDS]",
                 "Add up past use; yesterday's, unless told otherwise. REPORT is `cluster "
                 "Utilization`,\n`cluster AccountUtilizationByUser`, `cluster UserUtilizationByAccount`, "
                 "`user TopUsage` or\n`job SizesByAccount`.",
                 { tables, COUNT_OF(tables), &asked },
                 prepare,
                 list,
                 .fields = { &fields } });
}
