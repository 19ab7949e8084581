/* sshare shows the tree of accounts and users, with the shares and the recent use of each. */
#include "cli/slurm/accounting/commands.h"
#include "cli/slurm/accounting/sacct_style.h"

#include <unistd.h>

struct sshare {
    struct listing_options shared;
    string_vector accounts;
    const char *users, *format;
    bool all, only_users;
    u32_vector uids;
};

#define SETS(member) OPTION_SETS(sshare, member)

static const struct option_def options[] = {
    { "accounts", 'A', "NAMES", SETS(accounts), .help = "only these accounts" },
    { "all", 'a', SETS(all), .help = "every user, and not only you" },
    { "users", 'u', "NAMES", SETS(users), .help = "these users, and not you" },
    { "Users", 'U', SETS(only_users), .help = "leave out the accounts' own rows" },
    { "long", 'l', SETS(shared.long_form), .help = "show more columns" },
    { "format", 'o', "FIELDS", SETS(format), .help = "choose columns, as in Account,User,FairShare" },
    { "helpformat", 'e', SETS(shared.help_names), .help = "list the fields" },
    { NULL, 'h', SETS(shared.no_header) },
    { "partition", 'm', IGNORED("shares hold for all partitions") },
};

struct share_row {
    struct row row;
    const struct account_listing *listing;
    const struct association_usage *assoc, *parent;
    /* The association's fractions of the totals over itself and its siblings. */
    double shares, usage;
};

static const struct share_row *of(const struct row *row)
{
    return CONTAINER_OF(row, struct share_row, row);
}

static struct value fraction(const struct row *row, double value)
{
    return value_printf(row, "%f", value);
}

static struct value minutes(const struct row *row, struct maybe cpu, struct maybe gpu)
{
    struct buffer *out = view_scratch(row->view);
    if (cpu.set)
        buffer_printf(out, "cpu=%" PRId64, cpu.value);
    if (gpu.set)
        buffer_printf(out, "%sgres/gpu=%" PRId64, cpu.set ? "," : "", gpu.value);
    return value_buffer(out);
}

#define RECORD (of(row)->assoc->association)
#define BUDGET(measure) quota_find(&RECORD.quotas, SCOPE_GROUP, measure)
#define SPENT(member) maybe_of((int64_t)(of(row)->assoc->spent.member / 60000))
static FACT(account, association_usage_indented(row, of(row)->listing, of(row)->assoc));
static FACT(plain_account, value_text(RECORD.account));
static FACT(cluster, value_text(row->view->cluster_name));
static FACT(user,
            RECORD.uid.set ? value_text(view_user_name(row->view, (uint32_t)RECORD.uid.value)) : NO_VALUE);
static FACT(raw_shares, of(row)->parent ? value_number(RECORD.shares) : NO_VALUE);
static FACT(shares, fraction(row, of(row)->shares));
static FACT(raw_usage, value_number((int64_t)of(row)->assoc->usage_s));
static FACT(whole_usage,
            of(row)->parent ? fraction(row, (double)of(row)->assoc->usage_s /
                                                (double)MAX(of(row)->listing->associations.items->usage_s, 1))
                            : NO_VALUE);
static FACT(usage, fraction(row, of(row)->usage));
static FACT(fair_share,
            RECORD.uid.set ? fraction(row, of(row)->assoc->fair_share_millionths / 1e6) : NO_VALUE);
static FACT(level, !of(row)->parent     ? NO_VALUE
                   : of(row)->usage > 0 ? fraction(row, of(row)->shares / of(row)->usage)
                                        : value_text("inf"));
static FACT(budget, minutes(row, BUDGET(MEASURE_CPU_MINUTES), BUDGET(MEASURE_GPU_MINUTES)));
static FACT(spent, minutes(row, SPENT(cpu_ms), SPENT(gpu_ms)));

static const struct field fields[] = {
    { "Account", .get = account, .width = -20 },
    { "Cluster", .get = cluster, .width = 10 },
    { "EffectvUsage", .get = usage, .width = 13 },
    { "FairShare", .get = fair_share, .width = 10 },
    { "GrpTRESMins", .get = budget, .width = 30 },
    { "GrpTRESRaw", .get = spent, .width = 30 },
    { "LevelFS", .get = level, .width = 10 },
    { "NormShares", .get = shares, .width = 11 },
    { "NormUsage", .get = whole_usage, .width = 11 },
    { "Partition", .width = 12 },
    { "RawShares", .get = raw_shares, .width = 10 },
    { "RawUsage", .get = raw_usage, .width = 11 },
    { "TRESRunMins", .width = 30 },
    { "User", .get = user, .width = 10 },
};

static const struct field_table table = { "share", fields, COUNT_OF(fields) };

static bool describe(const void *target)
{
    return listing_describe(target, &table);
}

static bool prepare(void *target, struct arena *arena, const string_vector *operands, struct error *err)
{
    struct sshare *sshare = target;
    if (!sshare->users)
        arena_push(arena, &sshare->uids, getuid());
    return listing_refuse_operands(operands, err) &&
           listing_parse_users(arena, sshare->users, &sshare->uids, err);
}

static bool is_wanted(const struct sshare *sshare, const struct association *record)
{
    bool wanted = record->uid.set ? sshare->all || u32s_contain(&sshare->uids, (uint32_t)record->uid.value)
                                  : !sshare->only_users;
    return wanted && (!sshare->accounts.count || strings_contain(&sshare->accounts, record->account));
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct sshare *sshare = target;
    const struct account_listing *listing = sacct_style_fetch_accounts(client, view, err);
    const char *default_columns =
        sshare->shared.long_form
            ? "Account,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,"
              "LevelFS,GrpTRESMins,TRESRunMins"
            : "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare";
    AUTO_BUFFER struct buffer out = { 0 };
    struct layout layout;
    if (!listing || !listing_check_cluster(&sshare->shared, view, err) ||
        !sacct_style_begin(&sshare->shared, view->arena, &table, text_or(sshare->format, default_columns),
                           &layout, &out, err))
        return false;
    static const struct field unindented = { "Account", .get = plain_account };
    vector_each (column, &layout.columns)
        column->field = sshare->only_users && column->field->get == account ? &unindented : column->field;

    const struct association_usage *first = listing->associations.items;
    uint64_t *shares_below = arena_alloc(view->arena, listing->associations.count * sizeof *shares_below);
    for (size_t i = 1; i < listing->associations.count; i++)
        shares_below[association_usage_parent(listing, &first[i]) - first] += first[i].association.shares;
    vector_each (assoc, &listing->associations) {
        struct share_row row = { { view }, listing, assoc, association_usage_parent(listing, assoc), 0, 1 };
        if (row.parent) {
            row.shares = assoc->association.shares / (double)MAX(shares_below[row.parent - first], 1);
            row.usage = (double)assoc->usage_s / (double)MAX(row.parent->usage_s, 1);
        }
        if (is_wanted(sshare, &assoc->association))
            table_add_row(&layout, &row.row, &out);
    }
    table_flush(&out);
    return true;
}

int sshare_main(struct invocation *cmd)
{
    const struct option_table tables[] = { OPTION_TABLE(options), sacct_style_option_table };
    struct sshare sshare = { 0 };
    return listing_run(cmd,
                       &(struct listing_command){ "[OPTION]...",
                                                  "Show the shares and the recent use of accounts and users.",
                                                  { tables, COUNT_OF(tables), &sshare },
                                                  prepare,
                                                  list,
                                                  describe });
}
