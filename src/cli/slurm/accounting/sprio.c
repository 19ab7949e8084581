/* sprio shows what each waiting job's priority is made of. One point of priority equals one minute of
 * waiting. */
#include "cli/slurm/accounting/commands.h"
#include "cli/slurm/listing/job_facts.h"
#include "cli/slurm/listing/listing.h"

#include <limits.h>

struct sprio {
    struct listing_options shared;
    const char *users;
    string_vector jobs;
    struct job_query query;
    bool normalised, weights;
    struct layout layout;
    sort_order order;
};

#define SETS(member) OPTION_SETS(sprio, member)

static const struct option_def options[] = {
    { "jobs", 'j', "IDS", SETS(jobs), .help = "only these jobs" },
    { "user", 'u', "NAMES", SETS(users), .help = "only these users' jobs" },
    { "users", .arg = "NAMES", SETS(users) },
    { "partition", 'p', "NAMES", SETS(query.filter.partitions), .help = "only jobs in these partitions" },
    { "long", 'l', SETS(shared.long_form), .help = "show more columns" },
    { "norm", 'n', SETS(normalised), .help = "show each part as a fraction of the largest among the jobs" },
    { "weights", 'w', SETS(weights), .help = "show the weights, which are 1, or 0 for a factor that is off" },
    { "format", 'o', "FORMAT", .env = "SPRIO_FORMAT", SETS(shared.letters),
      .help = "choose columns by letter, as in \"%.15i %.10Y\"" },
    { "helpformat", SETS(shared.help_letters), .help = "list the letters" },
    { "sort", 'S', "LETTERS", SETS(shared.sort), .help = "order the rows; a minus reverses a letter" },
    { "noheader", 'h', SETS(shared.no_header), .help = "leave out the titles" },
    { "clusters", 'M', "NAME", .env = "SLURM_CLUSTERS", SETS(shared.clusters),
      .help = "answer only if this is the cluster's name" },
    { "local", .env = "SPRIO_LOCAL", .help = "show this cluster alone, as is always done" },
    { "federation", .env = "SPRIO_FEDERATION", IGNORED("rota has no federations") },
    { "sibling", .env = "SPRIO_SIBLING", IGNORED("rota has no federations") },
    { "usage", SETS(shared.help) },
    { "help", SETS(shared.help), .help = "print this list" },
    { "version", 'V', SETS(shared.version), .help = "print the version" },
    { "verbose", 'v', SETS(shared.verbose), .help = "list the options in force, and print any warnings" },
};

/* With --norm, each part of a priority is shown as a fraction of the largest such part among the listed
 * jobs. */
struct scaled_view {
    struct view view;
    struct start_estimate max;
};

static struct value part(const struct row *row, uint32_t amount, uint32_t max)
{
    return value_ranked(amount, value_printf(row, "%.7f", (double)amount / MAX(max, 1)));
}

#define ESTIMATE (row->job->estimate)
#define PART(member) \
    part(row, ESTIMATE->member, CONTAINER_OF(row->view, struct scaled_view, view)->max.member)
static FACT(age, value_number(ESTIMATE->age));
static FACT(fair_share, value_number(ESTIMATE->fair_share));
static FACT(size, value_number(ESTIMATE->size));
static FACT(qos, value_number(ESTIMATE->qos));
static FACT(association, value_number(ESTIMATE->association));
static FACT(association_part, PART(association));
static FACT(age_part, PART(age));
static FACT(fair_share_part, PART(fair_share));
static FACT(size_part, PART(size));
static FACT(qos_part, PART(qos));
static FACT(priority_part, value_ranked(row->job->priority,
                                        value_printf(row, "%.8f", (double)row->job->priority / UINT32_MAX)));

static const struct field fields[] = {
    { "JobID", "JOBID", fact_raw_id, .letter = 'i' },
    { "PartitionName", "PARTITION", fact_partition, .letter = 'r' },
    { "User", "USER", fact_user, .letter = 'u' },
    { "Account", "ACCOUNT", fact_account, "(null)", 'o' },
    { "Cluster", "CLUSTER", fact_cluster, .letter = 'c' },
    { "QOSName", "QOSNAME", fact_qos, "normal", 'n' },
    { "Priority", "PRIORITY", fact_priority, .letter = 'Y' },
    { "PriorityNorm", "PRIORITY", priority_part, .letter = 'y' },
    { "Age", "AGE", age, .letter = 'A' },
    { "AgeNorm", "AGE", age_part, .letter = 'a' },
    { "FairShare", "FAIRSHARE", fair_share, .letter = 'F' },
    { "FairShareNorm", "FAIRSHARE", fair_share_part, .letter = 'f' },
    { "JobSize", "JOBSIZE", size, .letter = 'J' },
    { "JobSizeNorm", "JOBSIZE", size_part, .letter = 'j' },
    { "QOS", "QOS", qos, .letter = 'Q' },
    { "QOSNorm", "QOS", qos_part, .letter = 'q' },
    { "Nice", "NICE", fact_nice, .letter = 'N' },
    { "Site", "SITE", NULL, "0", 'S' },
    { "Assoc", "ASSOC", association, .letter = 'B' },
    { "AssocNorm", "ASSOC", association_part, .letter = 'b' },
    { "Partition", "PARTITION", NULL, "0", 'P' },
    { "PartitionNorm", "PARTITION", NULL, "0.0000000", 'p' },
    { "TRES", "TRES", .letter = 'T' },
    { "TRESNorm", "TRES", .letter = 't' },
};

static const struct field_table table = { "job", fields, COUNT_OF(fields), "iruocnYAFJQN" };

static bool describe(const void *target)
{
    return listing_describe(target, &table);
}

static const char *default_format(const struct sprio *sprio)
{
    if (sprio->normalised && !sprio->weights)
        return sprio->shared.long_form ? "%.15i %9r %.8u %10y %10a %10b %10f %10j %10p %10q %20t"
                                       : "%.15i %9r %10y %10a %10f %10j %10q";
    return sprio->shared.long_form
               ? "%.15i %9r %.8u %.10Y %.10S %.10A %.10B %.10F %.10J %.10P %.10Q %.11N %.20T"
               : "%.15i %9r %.10Y %.10S %.10A %.10F %.10J %.10Q";
}

static bool prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err)
{
    struct sprio *sprio = target;
    struct job_filter *filter = &sprio->query.filter;
    filter->states = JOB_STATE_BIT(JOB_PENDING);
    vector_each (id, &sprio->jobs) {
        struct job_ref ref;
        if (!job_ref_parse(arena, *id, &ref, err))
            return false;
        arena_push(arena, &filter->jobs, ref);
    }
    return listing_refuse_operands(operands, err) &&
           listing_parse_users(arena, sprio->users, &filter->uids, err) &&
           listing_choose_layout(arena, &sprio->shared, &table, "SPRIO", default_format(sprio), true,
                                 &sprio->layout, err) &&
           format_parse_order(arena, &table, text_or(sprio->shared.sort, "i"), &sprio->order, err);
}

static const char *weight_in(const struct column *column, const setting_vector *settings)
{
    static const char *const keys[UCHAR_MAX + 1] = { ['A'] = "PriorityWeightAge",
                                                     ['F'] = "PriorityWeightFairShare",
                                                     ['J'] = "PriorityWeightJobSize",
                                                     ['Q'] = "PriorityWeightQOS" };
    unsigned char letter = (unsigned char)column->field->letter;
    vector_each (setting, settings) {
        if (text_equal(setting->key, keys[letter]))
            return setting->value;
    }
    return letter == 'i' ? "Weights" : letter == 'S' ? "1" : "";
}

static void add_weights(const struct layout *layout, const setting_vector *settings, struct buffer *out)
{
    vector_each (column, &layout->columns)
        buffer_printf(out, "%*s%s", (int)column->width, weight_in(column, settings), column->suffix);
    buffer_add(out, "\n");
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct sprio *sprio = target;
    job_vector jobs = { 0 };
    if (!listing_fetch_jobs(client, &sprio->query, view, &jobs, err) ||
        !listing_check_cluster(&sprio->shared, view, err))
        return false;
    const struct status_reply *status =
        sprio->weights ? client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, view->arena, err) : NULL;
    if (sprio->weights && !status)
        return false;
    struct scaled_view scaled = { *view };
    struct start_estimate *max = &scaled.max;
    row_vector rows = { 0 };
    vector_each (job, &jobs) {
        const struct start_estimate *estimate = job->estimate;
        if (!estimate || sprio->weights)
            continue;
        arena_push(view->arena, &rows, (struct row){ &scaled.view, job });
        *max = (struct start_estimate){ { 0 },
                                        MAX(max->age, estimate->age),
                                        MAX(max->fair_share, estimate->fair_share),
                                        MAX(max->size, estimate->size),
                                        MAX(max->qos, estimate->qos),
                                        MAX(max->association, estimate->association) };
    }
    if (!rows.count && !sprio->weights && (sprio->jobs.count || sprio->users))
        return puts("Unable to find jobs matching user/id(s) specified") != EOF;
    AUTO_BUFFER struct buffer out = { 0 };
    table_sort(&rows, &sprio->order);
    if (!sprio->shared.no_header)
        table_add_header(&sprio->layout, &out);
    if (status)
        add_weights(&sprio->layout, &status->settings, &out);
    vector_each (row, &rows)
        table_add_row(&sprio->layout, row, &out);
    table_flush(&out);
    *view = scaled.view; /* The copy has cached names, which the caller must free. */
    return true;
}

int sprio_main(struct invocation *cmd)
{
    static const struct option_table option_table = OPTION_TABLE(options);
    struct sprio sprio = { 0 };
    return listing_run(cmd,
                       &(struct listing_command){
                           "[OPTION]...",
                           "Show what the priorities of waiting jobs are made of, in minutes of waiting.",
                           { &option_table, 1, &sprio },
                           prepare,
                           list,
                           describe,
                           .fields = { &table },
                           .settings = "format,job_flag?jobs,jobs,partition,users=user,verbose" });
}
