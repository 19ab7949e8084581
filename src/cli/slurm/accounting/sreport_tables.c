/* This file adds up the use of jobs, and prints the sums as sreport's tables. */
#include "cli/slurm/accounting/sreport.h"

#include "base/size.h"
#include "client/attempts.h"
#include "client/counted_use.h"
#include "model/job_size.h"

#include <pwd.h>
#include <string.h>

/* What an account, a user, or a user in an account has used. */
struct sum {
    const char *account;
    struct maybe uid;
    /* The account's association, or NULL if the account is only a label on jobs. */
    const struct association_usage *assoc;
    double *seconds; /* There is one for each resource that the report was asked for. */
    double *by_size;
};

struct report {
    const struct sreport *asked;
    const struct report_data *data;
    struct view *view;
    struct map sums_by_key;
    struct buffer key; /* This is reused for each look-up. */
    VECTOR(struct sum *) sums;
    struct map nodes_by_name;
    double *capacity, *down, *planned_down; /* These are like a sum's `seconds`. */
    double total_by_size;
};

struct sum_row {
    struct row row;
    const struct report *report;
    const struct sum *sum;
    size_t resource; /* This indexes the resources that the report was asked for. */
};

static double *new_amounts(const struct sreport *asked, struct arena *arena)
{
    return arena_alloc(arena, asked->resources.count * sizeof(double));
}

static struct sum *sum_for(struct report *report, const char *account, struct maybe uid)
{
    struct arena *arena = report->view->arena;
    buffer_resize(&report->key, 0);
    buffer_append(&report->key, &(int64_t){ maybe_or(uid, -1) }, sizeof(int64_t));
    buffer_add(&report->key, account);
    struct sum *sum = map_get(&report->sums_by_key, report->key.data, report->key.size);
    if (!sum) {
        sum = arena_new(arena, struct sum);
        *sum = (struct sum){ arena_strdup(arena, account), uid,
                             association_usage_find(report->data->accounts, account, (struct maybe){ 0 }),
                             new_amounts(report->asked, arena),
                             .by_size = arena_alloc(arena, (report->asked->size_bounds.count + 1) *
                                                               sizeof(double)) };
        map_put(&report->sums_by_key, report->key.data, report->key.size, sum);
        arena_push(arena, &report->sums, sum);
    }
    return sum;
}

/* A job that has changed size counts with its mean amounts, where those are recorded. */
static double amount_held(const struct report *report, const struct job *job, struct resource resource,
                          struct arena *scratch)
{
    struct job_size size = { .is_placed = true, .billing_thousandths = job->billing_thousandths };
    vector_each (alloc, &job->allocation->node_allocs) {
        const struct node *node =
            resource.gpu_type ? map_get_text(&report->nodes_by_name, alloc->node) : NULL;
        job_size_add_node(scratch, &size, alloc, node ? &node->hardware : NULL);
    }
    struct resource_time held = job_resource_time(job, report->view->now_ms);
    const uint64_t held_ms[TRES_COUNT] = { [TRES_BILLING] = held.billing_ms,
                                           [TRES_CPU] = held.cpu_ms,
                                           [TRES_GPU] = held.gpu_ms,
                                           [TRES_MEMORY] = held.memory_mib_ms };
    if (job->allocation->before_resize && held.elapsed_ms && resource.kind != TRES_NODE && !resource.gpu_type)
        return (double)held_ms[resource.kind] / (double)held.elapsed_ms;
    return (double)job_size_thousandths(&size, resource.kind, resource.gpu_type) / 1000;
}

static void add(struct report *report, struct sum *sum, const struct job *job, const double *used)
{
    const u32_vector *bounds = &report->asked->size_bounds;
    for (size_t i = 0; i < report->asked->resources.count; i++)
        sum->seconds[i] += used[i];
    size_t size = 0;
    while (size < bounds->count && job_cpu_count(job) >= bounds->items[size])
        size++;
    double amount = report->asked->counts_jobs ? 1 : used[0];
    sum->by_size[size] += amount;
    report->total_by_size += amount;
}

/* Returns the job's account and the accounts above it. The list ends at the root, or at the highest account
 * that the report was asked for. */
static string_vector lineage_of(const struct report *report, const struct job *job, struct arena *arena)
{
    const struct account_listing *accounts = report->data->accounts;
    const string_vector *wanted = &report->asked->filter.accounts;
    string_vector names = { 0 };
    for (const char *name = text_or(job->spec->account, ROOT_ACCOUNT); name;) {
        const struct association_usage *assoc = association_usage_find(accounts, name, (struct maybe){ 0 });
        arena_push(arena, &names, name);
        name = assoc ? assoc->association.parent : ROOT_ACCOUNT;
    }
    while (wanted->count && names.count && !strings_contain(wanted, names.items[names.count - 1]))
        names.count--;
    return names;
}

static void add_job(struct report *report, const struct job *job)
{
    const struct sreport *asked = report->asked;
    AUTO_ARENA struct arena scratch = { 0 };
    job = job_counted_part(&scratch, job);
    if (!job)
        return;
    int64_t now_ms = report->view->now_ms, end_ms = maybe_or(job->end_ms, now_ms);
    int64_t inside_ms =
        MIN(end_ms, asked->window.until_ms) - MAX(job->allocation->start_ms, asked->window.since_ms);
    string_vector lineage = lineage_of(report, job, &scratch);
    if (inside_ms < 0 || !lineage.count)
        return;
    /* The time that a job was suspended is treated as spread evenly between its start and its end. */
    double seconds = (double)inside_ms / 1000 * (double)job_elapsed_ms(job, now_ms) /
                     (double)MAX(end_ms - job->allocation->start_ms, 1);
    double *used = new_amounts(asked, &scratch);
    for (size_t i = 0; i < asked->resources.count; i++)
        used[i] = seconds * amount_held(report, job, asked->resources.items[i], &scratch);
    bool by_account =
        asked->kind != REPORT_UTILIZATION && !(asked->kind == REPORT_TOP_USERS && asked->grouped);
    bool by_user = asked->kind != REPORT_UTILIZATION && asked->kind != REPORT_JOB_SIZES;
    add(report,
        sum_for(report, by_account ? lineage.items[0] : "", (struct maybe){ by_user, job->spec->uid }), job,
        used);
    for (size_t i = 0;
         asked->kind == REPORT_ACCOUNT_BY_USER && !asked->filter.uids.count && i < lineage.count; i++)
        add(report, sum_for(report, lineage.items[i], (struct maybe){ 0 }), job, used);
}

/* A node's billing is that of the whole node, in the dearest of its partitions. */
static double amount_offered(const struct report *report, const struct node *node, struct resource resource)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct node_alloc whole = { node->name, .cpus = node->hardware.cpus,
                                      .memory_bytes = node->hardware.memory_bytes,
                                      .gres = node->hardware.gres };
    struct job_size size = { .is_placed = true };
    job_size_add_node(&scratch, &size, &whole, &node->hardware);
    uint64_t thousandths =
        node->partitions.count ? 0 : job_size_thousandths(&size, resource.kind, resource.gpu_type);
    vector_each (partition, &report->data->cluster->partitions) {
        if (!strings_contain(&node->partitions, partition->name))
            continue;
        size.billing_thousandths = job_size_billing(&size, &(struct resources){ .gres = node->hardware.gres },
                                                    partition->billing_weights, report->data->bills_largest);
        thousandths = MAX(thousandths, job_size_thousandths(&size, resource.kind, resource.gpu_type));
    }
    return (double)thousandths / 1000;
}

/* Adds the node's resources for the part of the span that the report covers. */
static void add_node_time(const struct report *report, const struct node *node, int64_t since_ms,
                          int64_t until_ms, double *amounts)
{
    const struct sreport *asked = report->asked;
    int64_t inside_ms = MIN(MIN(until_ms, asked->window.until_ms), report->view->now_ms) -
                        MAX(since_ms, asked->window.since_ms);
    for (size_t i = 0; inside_ms > 0 && i < asked->resources.count; i++)
        amounts[i] += (double)inside_ms / 1000 * amount_offered(report, node, asked->resources.items[i]);
}

static void add_capacity(struct report *report)
{
    report->capacity = new_amounts(report->asked, report->view->arena);
    report->down = new_amounts(report->asked, report->view->arena);
    report->planned_down = new_amounts(report->asked, report->view->arena);
    vector_each (node, &report->data->cluster->nodes) {
        map_put_text(&report->nodes_by_name, node->name, node);
        add_node_time(report, node, 0, INT64_MAX, report->capacity);
    }
    vector_each (span, &report->data->down_times) {
        const struct node *node = map_get_text(&report->nodes_by_name, span->node);
        if (node)
            add_node_time(report, node, span->since_ms, span->until_ms,
                          span->is_planned ? report->planned_down : report->down);
    }
}

static int compare_in_tree(const void *a, const void *b)
{
    const struct sum *left = *(struct sum *const *)a, *right = *(struct sum *const *)b;
    /* Subtracting 1 makes NULL the largest value, so accounts that are only labels come last. */
    int order = COMPARE((uintptr_t)left->assoc - 1, (uintptr_t)right->assoc - 1);
    order = order ? order : strcmp(left->account, right->account);
    return order ? order : COMPARE(maybe_or(left->uid, -1), maybe_or(right->uid, -1));
}

static int compare_use(const void *a, const void *b)
{
    int order = COMPARE((*(struct sum *const *)b)->seconds[0], (*(struct sum *const *)a)->seconds[0]);
    return order ? order : compare_in_tree(a, b);
}

static const struct sum_row *of(const struct row *row)
{
    return CONTAINER_OF(row, struct sum_row, row);
}

static struct value amount(const struct row *row, double seconds)
{
    const struct time_unit *unit = of(row)->report->asked->unit;
    double percent = 100 * seconds / MAX(of(row)->report->capacity[of(row)->resource], 1);
    if (!unit->seconds)
        return value_printf(row, "%.2f%%", percent);
    int64_t count = (int64_t)(seconds / (double)unit->seconds + 0.5);
    return unit->with_percentage ? value_printf(row, "%" PRId64 "(%.2f%%)", count, percent)
                                 : value_number(count);
}

static struct value proper_name(const struct row *row)
{
    const struct passwd *user = of(row)->sum->uid.set ? getpwuid((uid_t)of(row)->sum->uid.value) : NULL;
    return user && user->pw_gecos
               ? value_printf(row, "%.*s", (int)strcspn(user->pw_gecos, ","), user->pw_gecos)
               : NO_VALUE;
}

static struct value account(const struct row *row)
{
    const struct sum *sum = of(row)->sum;
    if (!of(row)->report->asked->tree || !sum->assoc)
        return value_text(sum->account);
    const char *indented = arena_strdup(
        row->view->arena, association_usage_indented(row, of(row)->report->data->accounts, sum->assoc).text);
    return value_printf(row, "%s%s", sum->uid.set ? " " : "", indented);
}

static struct value resource_name(const struct row *row)
{
    struct resource resource = of(row)->report->asked->resources.items[of(row)->resource];
    return value_printf(row, "%s%s%s", tres_name(resource.kind), resource.gpu_type ? ":" : "",
                        text_or(resource.gpu_type, ""));
}

#define DOWN (of(row)->report->down[of(row)->resource])
#define PLANNED_DOWN (of(row)->report->planned_down[of(row)->resource])
#define USED (of(row)->sum->seconds[of(row)->resource])
#define CAPACITY (of(row)->report->capacity[of(row)->resource])
static FACT(cluster, value_text(row->view->cluster_name));
static FACT(login, of(row)->sum->uid.set
                       ? value_text(view_user_name(row->view, (uint32_t)of(row)->sum->uid.value))
                       : NO_VALUE);
static FACT(down, amount(row, DOWN));
static FACT(planned_down, amount(row, PLANNED_DOWN));
static FACT(used, amount(row, USED));
static FACT(idle, amount(row, MAX(CAPACITY - USED - DOWN - PLANNED_DOWN, 0)));
static FACT(reported, amount(row, CAPACITY));
static FACT(none, amount(row, 0));

struct field_table sreport_fields(struct arena *arena, int width, bool as_tree)
{
    const struct field fields[] = {
        { "Accounts", "Account", account, .width = as_tree ? -20 : 15 },
        { "Allocated", .get = used, .width = width },
        { "Cluster", .get = cluster, .width = 9 },
        { "Down", .get = down, .width = width },
        { "Energy", .get = none, .width = width },
        { "Idle", .get = idle, .width = width },
        { "Login", .get = login, .width = 9 },
        { "Planned", .get = none, .width = width },
        { "PlannedDown", "PLND Down", planned_down, .width = width },
        { "Proper", "Proper Name", proper_name, .width = 15 },
        { "Reported", .get = reported, .width = width },
        { "TresName", "TRES Name", resource_name, .width = 14 },
        { "Used", .get = used, .width = width },
    };
    return (struct field_table){ "report", arena_copy(arena, fields, sizeof fields), COUNT_OF(fields) };
}

/* Each column of amounts is made wide enough for the largest amount that the cluster could have. */
static bool print_sums(const struct report *report, struct buffer *out, struct error *err)
{
    const struct sreport *asked = report->asked;
    int64_t max = 0;
    for (size_t i = 0; i < asked->resources.count; i++)
        max = MAX(max, (int64_t)(report->capacity[i] / (double)MAX(asked->unit->seconds, 1)));
    int width = MAX((int)strlen(short_text_printf("%" PRId64, max).text), 8) +
                (asked->unit->seconds && asked->unit->with_percentage ? 10 : 0);
    const struct field_table table = sreport_fields(report->view->arena, width, asked->tree);
    const char *who = asked->kind == REPORT_UTILIZATION       ? ""
                      : asked->kind == REPORT_ACCOUNT_BY_USER ? "Account,Login,Proper"
                                                              : "Login,Proper,Account";
    const char *what = asked->kind == REPORT_UTILIZATION ? "Allocated,Down,PlannedDown,Idle,Planned,Reported"
                       : asked->tres                     ? "Used"
                                                         : "Used,Energy";
    const char *default_columns =
        arena_printf(report->view->arena, "Cluster,%s,%s,%s", who, asked->tres ? "TresName" : "", what);
    struct layout layout;
    if (!sacct_style_begin(&asked->shared, report->view->arena, &table,
                           text_or(asked->format, default_columns), &layout, out, err))
        return false;
    vector_each (sum, &report->sums) {
        for (size_t i = 0; i < asked->resources.count; i++)
            table_add_row(&layout, &(&(struct sum_row){ { report->view }, report, *sum, i })->row, out);
    }
    return true;
}

static void add_cell(const struct listing_options *options, const char *text, int width, bool last,
                     struct buffer *out)
{
    bool parsable = options->parsable || options->parsable2;
    AUTO_BUFFER struct buffer cell = { 0 };
    text_append_printable(&cell, text);
    if (parsable)
        table_mask_separator(&cell, 0, "|");
    buffer_printf(out, "%*s%s%s", parsable ? 0 : width, buffer_text(&cell),
                  !parsable                    ? " "
                  : last && options->parsable2 ? ""
                                               : "|",
                  last ? "\n" : "");
}

/* The columns of this report depend on Grouping=, so they cannot come from a table of fields. */
static void print_sizes(const struct report *report, struct buffer *out)
{
    const struct sreport *asked = report->asked;
    const struct listing_options *options = &asked->shared;
    const u32_vector *bounds = &asked->size_bounds;
    for (int line = 0; !options->no_header && line < (options->parsable || options->parsable2 ? 1 : 2);
         line++) {
        add_cell(options, line ? "---------" : "Cluster", 9, false, out);
        add_cell(options, line ? "---------" : "Account", 9, false, out);
        for (size_t i = 0; i <= bounds->count; i++) {
            uint32_t min = i ? bounds->items[i - 1] : 0;
            struct short_text title = i < bounds->count
                                          ? short_text_printf("%u-%u CPUs", min, bounds->items[i] - 1)
                                          : short_text_printf(">= %u CPUs", min);
            add_cell(options, line ? "-------------" : title.text, 13, false, out);
        }
        add_cell(options, line ? "------------" : "% of cluster", 12, true, out);
    }
    vector_each (sum, &report->sums) {
        double total = 0, unit = asked->counts_jobs ? 1 : (double)MAX(asked->unit->seconds, 1);
        add_cell(options, report->view->cluster_name, 9, false, out);
        add_cell(options, (*sum)->account, 9, false, out);
        for (size_t i = 0; i <= bounds->count; i++) {
            add_cell(options, short_text_printf("%.0f", (*sum)->by_size[i] / unit).text, 13, false, out);
            total += (*sum)->by_size[i];
        }
        add_cell(
            options,
            short_text_printf("%.2f%%", report->total_by_size > 0 ? 100 * total / report->total_by_size : 0)
                .text,
            12, true, out);
    }
}

static void add_banner(const struct sreport *asked, const struct view *view, struct buffer *out)
{
    static const char *const titles[] = { "Cluster Utilization", "Cluster/Account/User Utilization",
                                          "Cluster/User/Account Utilization", NULL, "Job Sizes" };
    buffer_repeat(out, '-', 80);
    buffer_printf(out, "\n%s ",
                  text_or(titles[asked->kind], short_text_printf("Top %u Users", asked->top_count).text));
    value_format(view, value_time(asked->window.since_ms), out);
    buffer_add(out, " - ");
    value_format(view, value_time(asked->window.until_ms - 1000), out);
    if (asked->kind != REPORT_UTILIZATION)
        buffer_printf(out, " (%" PRId64 " secs)", (asked->window.until_ms - asked->window.since_ms) / 1000);
    if (asked->kind == REPORT_JOB_SIZES)
        buffer_printf(
            out, asked->counts_jobs ? "\nUnits are in number of jobs ran%.0s\n" : "\nTime reported in %s\n",
            asked->unit->title);
    else
        buffer_printf(out, "\nUsage reported in %s%s\n",
                      !asked->unit->seconds ? ""
                      : asked->tres         ? "TRES "
                                            : "CPU ",
                      asked->unit->title);
    buffer_repeat(out, '-', 80);
    buffer_add(out, "\n");
}

static bool add_jobs(struct report *report, struct client *client, struct error *err)
{
    const struct sreport *asked = report->asked;
    struct job_query query = { asked->filter, REACH_HISTORY, maybe_of(asked->window.since_ms),
                               maybe_of(asked->window.until_ms) };
    /* The controller must not filter by account, because accounts below a named account count too. */
    query.filter.accounts.count = 0;
    struct attempts attempts = attempts_open(client, &query);
    for (const struct job *job; (job = attempts_next(&attempts, err));)
        add_job(report, job);
    return attempts_close(&attempts);
}

bool sreport_print(const struct sreport *asked, const struct report_data *data, struct client *client,
                   struct view *view, struct error *err)
{
    struct report report = { asked, data, view };
    if (asked->kind == REPORT_UTILIZATION)
        sum_for(&report, "", (struct maybe){ 0 });
    add_capacity(&report);
    bool added = add_jobs(&report, client, err);
    map_free(&report.sums_by_key, NULL);
    map_free(&report.nodes_by_name, NULL);
    buffer_free(&report.key);
    if (!added)
        return false;
    vector_sort(&report.sums, compare_in_tree);
    if (asked->kind == REPORT_USER_BY_ACCOUNT || asked->kind == REPORT_TOP_USERS)
        vector_sort(&report.sums, compare_use);
    if (asked->kind == REPORT_TOP_USERS)
        report.sums.count = MIN(report.sums.count, asked->top_count);

    AUTO_BUFFER struct buffer out = { 0 };
    if (!asked->shared.no_header)
        add_banner(asked, view, &out);
    if (asked->kind == REPORT_JOB_SIZES)
        print_sizes(&report, &out);
    else if (!print_sums(&report, &out, err))
        return false;
    table_flush(&out);
    return true;
}
