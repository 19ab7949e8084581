/* This file adds up the use of jobs, and prints the sums as sreport's tables. */
#include "cli/slurm/accounting/sreport.h"

#include "base/size.h"
#include "client/counted_use.h"

#include <pwd.h>
#include <string.h>

/* What an account, a user, or a user in an account has used. */
struct sum {
    const char *account;
    struct maybe uid;
    /* The account's association, or NULL if the account is only a label on jobs. */
    const struct association_usage *assoc;
    double seconds[RESOURCE_COUNT];
    double *by_size;
};

struct report {
    const struct sreport *asked;
    const struct report_data *data;
    struct view *view;
    struct map sums_by_key;
    VECTOR(struct sum *) sums;
    double capacity[RESOURCE_COUNT], total_by_size;
};

struct sum_row {
    struct row row;
    const struct report *report;
    const struct sum *sum;
    enum resource resource;
};

static struct sum *sum_for(struct report *report, const char *account, struct maybe uid)
{
    struct arena *arena = report->view->arena;
    AUTO_FREE char *key = xasprintf("%" PRId64 " %s", maybe_or(uid, -1), account);
    struct sum *sum = map_get_text(&report->sums_by_key, key);
    if (!sum) {
        sum = arena_new(arena, struct sum);
        *sum = (struct sum){
            account, uid, association_usage_find(report->data->accounts, account, (struct maybe){ 0 }),
            .by_size = arena_alloc(arena, (report->asked->size_bounds.count + 1) * sizeof(double))
        };
        map_put_text(&report->sums_by_key, key, sum);
        arena_push(arena, &report->sums, sum);
    }
    return sum;
}

static void add(struct report *report, struct sum *sum, const struct job *job, double seconds)
{
    double amounts[] = { job_cpu_count(job), (double)job_memory_bytes(job) / MIB, job->node_count,
                         (double)job_gpu_thousandths(job) / WHOLE_GPU };
    struct resource_time held = job_resource_time(job, job->end_ms.value);
    if (job->end_ms.set && held.elapsed_ms && job->allocation->before_resize) {
        amounts[0] = (double)held.cpu_ms / (double)held.elapsed_ms;
        amounts[1] = (double)held.memory_mib_ms / (double)held.elapsed_ms;
        amounts[3] = (double)held.gpu_ms / (double)held.elapsed_ms;
    }
    const u32_vector *bounds = &report->asked->size_bounds;
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        sum->seconds[i] += amounts[i] * seconds;
    size_t size = 0;
    while (size < bounds->count && job_cpu_count(job) >= bounds->items[size])
        size++;
    double amount = report->asked->counts_jobs ? 1 : amounts[report->asked->resources.items[0]] * seconds;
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
    job = job_counted_part(report->view->arena, job);
    if (!job)
        return;
    int64_t now_ms = report->view->now_ms, end_ms = maybe_or(job->end_ms, now_ms);
    int64_t inside_ms =
        MIN(end_ms, asked->window.until_ms) - MAX(job->allocation->start_ms, asked->window.since_ms);
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector lineage = lineage_of(report, job, &scratch);
    if (inside_ms < 0 || !lineage.count)
        return;
    /* The time that a job was suspended is treated as spread evenly between its start and its end. */
    double seconds = (double)inside_ms / 1000 * (double)job_elapsed_ms(job, now_ms) /
                     (double)MAX(end_ms - job->allocation->start_ms, 1);
    bool by_account =
        asked->kind != REPORT_UTILIZATION && !(asked->kind == REPORT_TOP_USERS && asked->grouped);
    bool by_user = asked->kind != REPORT_UTILIZATION && asked->kind != REPORT_JOB_SIZES;
    add(report,
        sum_for(report, by_account ? lineage.items[0] : "", (struct maybe){ by_user, job->spec->uid }), job,
        seconds);
    for (size_t i = 0;
         asked->kind == REPORT_ACCOUNT_BY_USER && !asked->filter.uids.count && i < lineage.count; i++)
        add(report, sum_for(report, lineage.items[i], (struct maybe){ 0 }), job, seconds);
}

static void add_capacity(struct report *report)
{
    const struct window *window = &report->asked->window;
    double seconds = (double)MAX(MIN(window->until_ms, report->view->now_ms) - window->since_ms, 0) / 1000;
    vector_each (node, &report->data->cluster->nodes) {
        report->capacity[RESOURCE_CPU] += seconds * node->hardware.cpus;
        report->capacity[RESOURCE_MEMORY] += seconds * (double)node->hardware.memory_bytes / MIB;
        report->capacity[RESOURCE_NODE] += seconds;
        report->capacity[RESOURCE_GPU] += seconds * (double)gres_count(&node->hardware.gres, "gpu", NULL);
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

static int compare_use(const void *a, const void *b, void *resource)
{
    int order = COMPARE((*(struct sum *const *)b)->seconds[*(uint32_t *)resource],
                        (*(struct sum *const *)a)->seconds[*(uint32_t *)resource]);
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

#define USED (of(row)->sum->seconds[of(row)->resource])
#define CAPACITY (of(row)->report->capacity[of(row)->resource])
static FACT(cluster, value_text(row->view->cluster_name));
static FACT(login, of(row)->sum->uid.set
                       ? value_text(view_user_name(row->view, (uint32_t)of(row)->sum->uid.value))
                       : NO_VALUE);
static FACT(resource_name, value_text(resource_names[of(row)->resource]));
static FACT(used, amount(row, USED));
static FACT(idle, amount(row, MAX(CAPACITY - USED, 0)));
static FACT(reported, amount(row, CAPACITY));
static FACT(none, amount(row, 0));

/* Each column of amounts is made wide enough for the largest amount that the cluster could have. */
static bool print_sums(const struct report *report, struct buffer *out, struct error *err)
{
    const struct sreport *asked = report->asked;
    int64_t max = (int64_t)(MAX(report->capacity[asked->resources.items[0]],
                                report->capacity[asked->resources.items[asked->resources.count - 1]]) /
                            (double)MAX(asked->unit->seconds, 1));
    int width = MAX((int)strlen(short_text_printf("%" PRId64, max).text), 8) +
                (asked->unit->seconds && asked->unit->with_percentage ? 10 : 0);
    const struct field fields[] = {
        { "Accounts", "Account", account, .width = asked->tree ? -20 : 15 },
        { "Allocated", .get = used, .width = width },
        { "Cluster", .get = cluster, .width = 9 },
        { "Down", .get = none, .width = width },
        { "Energy", .get = none, .width = width },
        { "Idle", .get = idle, .width = width },
        { "Login", .get = login, .width = 9 },
        { "Planned", .get = none, .width = width },
        { "PlannedDown", "PLND Down", none, .width = width },
        { "Proper", "Proper Name", proper_name, .width = 15 },
        { "Reported", .get = reported, .width = width },
        { "TresName", "TRES Name", resource_name, .width = 14 },
        { "Used", .get = used, .width = width },
    };
    const char *who = asked->kind == REPORT_UTILIZATION       ? ""
                      : asked->kind == REPORT_ACCOUNT_BY_USER ? "Account,Login,Proper"
                                                              : "Login,Proper,Account";
    const char *what = asked->kind == REPORT_UTILIZATION ? "Allocated,Down,PlannedDown,Idle,Planned,Reported"
                       : asked->tres                     ? "Used"
                                                         : "Used,Energy";
    const char *default_columns =
        arena_printf(report->view->arena, "Cluster,%s,%s,%s", who, asked->tres ? "TresName" : "", what);
    struct layout layout;
    if (!sacct_style_begin(&asked->shared, report->view->arena,
                           &(struct field_table){ "report", fields, COUNT_OF(fields) },
                           text_or(asked->format, default_columns), &layout, out, err))
        return false;
    vector_each (sum, &report->sums) {
        vector_each (resource, &asked->resources)
            table_add_row(&layout, &(&(struct sum_row){ { report->view }, report, *sum, *resource })->row,
                          out);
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

bool sreport_print(const struct sreport *asked, const struct report_data *data, struct view *view,
                   struct error *err)
{
    struct report report = { asked, data, view };
    if (asked->kind == REPORT_UTILIZATION)
        sum_for(&report, "", (struct maybe){ 0 });
    add_capacity(&report);
    vector_each (job, &data->jobs) {
        if (job->allocation)
            add_job(&report, job);
    }
    map_free(&report.sums_by_key, NULL);
    vector_sort(&report.sums, compare_in_tree);
    if (report.sums.count && (asked->kind == REPORT_USER_BY_ACCOUNT || asked->kind == REPORT_TOP_USERS))
        qsort_r(report.sums.items, report.sums.count, sizeof(struct sum *), compare_use,
                asked->resources.items);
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
