/* sinfo lists partitions and nodes. Nodes that would print the same line are merged into one line. */
#include "base/hostlist.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/listing/node_facts.h"
#include "cli/slurm/listing/node_json.h"
#include "cli/slurm/listing/reservations.h"
#include "cli/slurm/listing/sinfo_fields.h"
#include "cli/slurm/slurm.h"

#include <string.h>

/* The test that one word of --states stands for. */
struct state_test {
    const char *name;
    uint32_t all_of, any_of, none_of; /* These hold NODE_IS_ flags. */
    bool negated;
};

struct sinfo {
    struct listing_options shared;
    const char *nodes, *partitions, *states;
    bool dead, responding, exact, reasons, by_node, reservations, summary, hide;

    string_vector node_names; /* The names are sorted. */
    VECTOR(struct state_test) state_tests;
    bool every_test; /* The states were joined with '&'. */
    struct layout layout;
    bool own_format; /* The format is sinfo's default, so the columns of names grow to fit. */
    sort_order order;
};

#define SETS(member) OPTION_SETS(sinfo, member)

static const struct option_def options[] = {
    { "dead", 'd', SETS(dead), .help = "only nodes that do not respond" },
    { "exact", 'e', SETS(exact), .help = "merge only nodes whose sizes are the same" },
    { "hide", SETS(hide), .help = "leave out hidden partitions, as is usual" },
    { "list-reasons", 'R', SETS(reasons), .help = "show why nodes are down or drained" },
    { "Node", 'N', SETS(by_node), .help = "give each node of each partition a line" },
    { "nodes", 'n', "NODES", SETS(nodes), .help = "only these nodes" },
    { "partition", 'p', "NAMES", .env = "SINFO_PARTITION", SETS(partitions),
      .help = "only these partitions" },
    { "reservation", 'T', SETS(reservations), .help = "list reservations" },
    { "responding", 'r', SETS(responding), .help = "only nodes that respond" },
    { "states", 't', "STATES", SETS(states),
      .help = "only nodes in these states; & joins them, ~ negates one" },
    { "summarize", 's', SETS(summary), .help = "give each partition one line" },
    { "future", 'F', IGNORED("rota has no nodes in the state FUTURE") },
};

static const struct state_test known_states[] = {
    { "all", .any_of = UINT32_MAX },
    { "alloc", .any_of = NODE_IS_ALLOCATED | NODE_IS_MIXED },
    { "allocated", .any_of = NODE_IS_ALLOCATED | NODE_IS_MIXED },
    { "comp", .any_of = NODE_IS_COMPLETING },
    { "completing", .any_of = NODE_IS_COMPLETING },
    { "down", .any_of = NODE_IS_DOWN },
    { "drain", .any_of = NODE_IS_DRAIN },
    { "drained", .any_of = NODE_IS_DRAIN, .none_of = NODE_BUSY_FLAGS },
    { "draining", .any_of = NODE_BUSY_FLAGS, .all_of = NODE_IS_DRAIN },
    { "drng", .any_of = NODE_BUSY_FLAGS, .all_of = NODE_IS_DRAIN },
    { "idle", .any_of = NODE_IS_IDLE },
    { "maint", .any_of = NODE_IS_MAINTENANCE },
    { "mix", .any_of = NODE_IS_MIXED },
    { "mixed", .any_of = NODE_IS_MIXED },
    { "no_respond", .any_of = NODE_IS_NOT_RESPONDING },
    { "not_responding", .any_of = NODE_IS_NOT_RESPONDING },
    { "powered_down", .any_of = NODE_IS_POWERED_DOWN },
    { "powering_down", .any_of = NODE_IS_POWERING_DOWN },
    { "powering_up", .any_of = NODE_IS_POWERING_UP },
    { "reboot_issued", .any_of = NODE_IS_REBOOT_ISSUED },
    { "reboot_requested", .any_of = NODE_IS_REBOOT_REQUESTED },
    { "reserved", .any_of = NODE_IS_RESERVED },
    { "resv", .any_of = NODE_IS_RESERVED },
    { "unk", .any_of = NODE_IS_UNKNOWN },
    { "unknown", .any_of = NODE_IS_UNKNOWN },
};

/* Slurm also has these states, and a rota node is never in any of them. */
static const char *const unused_states[] = {
    "blocked",     "cloud",         "dynamic_future",   "dynamic_norm", "fail",
    "failg",       "failing",       "future",           "futr",         "inval",
    "invalid_reg", "npc",           "perfctrs",         "planned",      "plnd",
    "pow_dn",      "pow_up",        "power_down",       "power_up",     "reboot",
    "reboot^",     "reboot_issued", "reboot_requested",
};

static bool find_state(const char *name, struct state_test *test, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(known_states); i++) {
        *test = known_states[i];
        if (text_equal_nocase(name, test->name))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(unused_states); i++) {
        *test = (struct state_test){ .name = unused_states[i] };
        if (text_equal_nocase(name, test->name))
            return true;
    }
    return error_set(err, ERR_SYNTAX,
                     "Bad state string: \"%.60s\"; the states are idle, mixed, allocated, completing, drain, "
                     "draining, drained, down, no_respond and unknown",
                     name);
}

static bool parse_states(struct sinfo *sinfo, struct arena *arena, struct error *err)
{
    sinfo->every_test = sinfo->states && strchr(sinfo->states, '&');
    if (sinfo->every_test && strchr(sinfo->states, ','))
        return error_set(err, ERR_SYNTAX, "Bad state string: join the states with ',' or with '&', not both");
    string_vector words = text_split(arena, sinfo->states, ",&");
    vector_each (word, &words) {
        struct state_test test;
        bool negated = **word == '~' || **word == '!';
        if (!find_state(*word + negated, &test, err))
            return false;
        test.negated = negated;
        arena_push(arena, &sinfo->state_tests, test);
    }
    return true;
}

static const char *default_format(const struct sinfo *sinfo)
{
    bool long_form = sinfo->shared.long_form;
    if (sinfo->summary)
        return "%9P %.5a %.10l %.16F %N";
    if (sinfo->by_node)
        return long_form ? "%9N %.6D %.9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E" : "%9N %.6D %.9P %6t";
    if (sinfo->reasons)
        return long_form ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    return long_form ? "%9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N" : "%9P %.5a %.10l %.6D %.6t %N";
}

static bool prepare_layout(struct sinfo *sinfo, struct arena *arena, struct error *err)
{
    if (sinfo->shared.json) {
        sinfo->exact = true;
        return format_parse_names(arena, &sinfo_fields,
                                  "Partition,StateComplete,CPUs,SocketCoreThread,Disk,Memory,AllocMem,Weight,"
                                  "Features,Gres,GresUsed,Comment,Reason,TimeStamp,User",
                                  &sinfo->layout, err);
    }
    bool ignores_variables = sinfo->summary || sinfo->by_node || sinfo->reasons || sinfo->shared.long_form;
    sinfo->own_format = !sinfo->shared.letters && !sinfo->shared.names &&
                        (ignores_variables || (!getenv("SINFO_FORMAT") && !getenv("SINFO_FORMAT2")));
    return listing_choose_layout(arena, &sinfo->shared, &sinfo_fields, "SINFO", default_format(sinfo),
                                 ignores_variables, &sinfo->layout, err);
}

static bool prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err)
{
    struct sinfo *sinfo = target;
    const char *order = text_or(sinfo->shared.sort, sinfo->by_node ? "N" : "#P,-t");
    sinfo->shared.all &= !sinfo->hide;
    if (sinfo->nodes && !hostlist_expand(arena, sinfo->nodes, &sinfo->node_names, err))
        return false;
    hostlist_sort_unique(&sinfo->node_names);
    return listing_refuse_operands(operands, err) && parse_states(sinfo, arena, err) &&
           prepare_layout(sinfo, arena, err) &&
           format_parse_order(arena, &sinfo_fields, order, &sinfo->order, err);
}

static bool describe(const void *target)
{
    return listing_describe(target, &sinfo_fields);
}

static bool passes_state_tests(const struct sinfo *sinfo, uint32_t conditions)
{
    size_t passed = 0;
    vector_each (test, &sinfo->state_tests) {
        bool met =
            (conditions & test->any_of) && !(test->all_of & ~conditions) && !(conditions & test->none_of);
        passed += met != test->negated;
    }
    return passed == sinfo->state_tests.count || (passed && !sinfo->every_test);
}

static int compare_names(const void *name, const void *item)
{
    return hostlist_compare(name, *(const char *const *)item);
}

static bool shows_node(const struct sinfo *sinfo, const struct node *node)
{
    const string_vector *names = &sinfo->node_names;
    if (names->count && !bsearch(node->name, names->items, names->count, sizeof(const char *), compare_names))
        return false;
    if ((sinfo->dead && node->responding) || (sinfo->responding && !node->responding))
        return false;
    if (sinfo->reasons && !sinfo->states && !node->drain && !node->down &&
        !gpu_first_out_of_service(&node->gpus))
        return false;
    return passes_state_tests(sinfo, node_condition(node));
}

static bool shows_partition(const struct sinfo *sinfo, const struct partition *partition)
{
    if (sinfo->partitions)
        return text_list_has(sinfo->partitions, partition->name);
    return sinfo->shared.all || partition_is_visible(partition);
}

static bool has_column_of_partitions(const struct layout *layout)
{
    vector_each (column, &layout->columns) {
        if (column->field->letter == 'P' || column->field->letter == 'R')
            return true;
    }
    return false;
}

struct grouping {
    const struct sinfo *sinfo;
    /* Each key is the text that the lines of the group's nodes have in common. */
    struct map groups;
    struct buffer key;
    row_vector rows;
};

static void make_key(const struct sinfo *sinfo, const struct row *row, struct buffer *key)
{
    buffer_resize(key, 0);
    buffer_add(key, ":");
    vector_each (column, &sinfo->layout.columns) {
        const struct field *field = column->field;
        if (field->get &&
            (field->merging == MERGE_IF_EQUAL || (field->merging == MERGE_UNLESS_EXACT && sinfo->exact)))
            value_format(row->view, field->get(row), key);
        buffer_add(key, "\n");
    }
}

static struct node_group *add_line(struct grouping *grouping, struct row row, const struct node_group *whole)
{
    struct node_group *group = arena_new(row.view->arena, struct node_group);
    group->whole = whole;
    row.group = group;
    arena_push(row.view->arena, &grouping->rows, row);
    return group;
}

static void add_node(struct grouping *grouping, struct row row, const struct node_group *whole)
{
    struct buffer *key = &grouping->key;
    make_key(grouping->sinfo, &row, key);
    struct node_group *group =
        grouping->sinfo->by_node ? NULL : map_get(&grouping->groups, key->data, key->size);
    if (!group) {
        group = add_line(grouping, row, whole);
        map_put(&grouping->groups, key->data, key->size, group);
    }
    arena_push(row.view->arena, &group->nodes, row.node);
}

static void add_partition(struct grouping *grouping, struct view *view, const struct partition *partition,
                          const node_vector *nodes)
{
    const struct sinfo *sinfo = grouping->sinfo;
    struct node_group *whole = arena_new(view->arena, struct node_group);
    *whole = node_group_of_partition(view->arena, nodes, partition->name);
    size_t shown = 0;
    vector_each (node, &whole->nodes) {
        if (!shows_node(sinfo, *node))
            continue;
        add_node(grouping, (struct row){ view, .partition = partition, .node = *node }, whole);
        shown++;
    }
    if (!shown && !sinfo->by_node && has_column_of_partitions(&sinfo->layout))
        add_line(grouping, (struct row){ view, .partition = partition }, whole);
}

/* The nodes lie in one array that is sorted by name, so comparing addresses compares names. */
static int compare_nodes(const void *left, const void *right)
{
    return COMPARE(*(const struct node *const *)left, *(const struct node *const *)right);
}

/* A node can be in several partitions, so a line that covers several partitions may list a node more than
 * once. */
static void drop_repeats(struct node_group *group)
{
    vector_sort(&group->nodes, compare_nodes);
    size_t kept = 0;
    vector_each (node, &group->nodes) {
        if (!kept || group->nodes.items[kept - 1] != *node)
            group->nodes.items[kept++] = *node;
    }
    group->nodes.count = kept;
}

static row_vector group_rows(const struct sinfo *sinfo, struct view *view, const struct cluster_page *cluster)
{
    struct grouping grouping = { .sinfo = sinfo };
    vector_each (partition, &cluster->partitions) {
        if (shows_partition(sinfo, partition))
            add_partition(&grouping, view, partition, &cluster->nodes);
    }
    map_each (entry, &grouping.groups)
        drop_repeats(entry->value);
    map_free(&grouping.groups, NULL);
    buffer_free(&grouping.key);
    return grouping.rows;
}

static void print_table(const struct sinfo *sinfo, const struct view *view, const row_vector *rows)
{
    const struct layout *layout = &sinfo->layout;
    /* Slurm cuts a reason short, which would hide who occupies a GPU. */
    bool has_gpu_reason = false;
    vector_each (row, rows)
        has_gpu_reason |= sinfo->reasons && row->node && gpu_first_out_of_service(&row->node->gpus);
    vector_each (column, &layout->columns) {
        if (sinfo->own_format && column->width &&
            strchr(has_gpu_reason ? "NPE" : "NP", column->field->letter))
            table_fit_column(column, rows);
    }
    AUTO_BUFFER struct buffer out = { 0 };
    listing_add_heading(&sinfo->shared, view, layout, &out);
    vector_each (row, rows)
        table_add_row(layout, row, &out);
    table_flush(&out);
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct sinfo *sinfo = target;
    const struct cluster_page *cluster = listing_fetch_cluster(client, view, err);
    if (!cluster || !listing_check_cluster(&sinfo->shared, view, err))
        return false;
    if (sinfo->reservations)
        return sinfo->shared.json
                   ? reservations_show(client, view, &(struct scontrol_view){ .json = sinfo->shared.json },
                                       NULL, err)
                   : reservations_list(client, view, !sinfo->shared.no_header, err);
    row_vector rows = group_rows(sinfo, view, cluster);
    table_sort(&rows, &sinfo->order);
    if (sinfo->shared.json)
        json_print_rows(view, "sinfo", &json_node_group, &rows);
    else
        print_table(sinfo, view, &rows);
    return true;
}

int sinfo_main(struct invocation *cmd)
{
    struct sinfo sinfo = { 0 };
    const struct option_table tables[] = { OPTION_TABLE(options), listing_live_options,
                                           listing_common_options };
    struct listing_command command = {
        .synopsis = "[OPTION]...",
        .summary = "List the partitions and the states of their nodes.",
        .parser = { tables, COUNT_OF(tables), .target = &sinfo },
        .prepare = prepare,
        .list = list,
        .describe = describe,
        .fields = { &sinfo_fields },
        .settings =
            "dead,exact?exact,format,iterate,long,no_header=noheader,node_format=Node,nodes,partition,"
            "responding,states,sort,summarize,verbose",
    };
    return listing_run(cmd, &command);
}
