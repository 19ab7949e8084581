/* sshare shows the tree of accounts and users, with the shares and the recent use of each. */
#include "cli/slurm/accounting/commands.h"
#include "cli/slurm/accounting/sacct_style.h"

#include <unistd.h>

struct sshare {
    struct listing_options shared;
    string_vector accounts;
    const char *users, *format;
    bool all, only_users, with_partition;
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
    { "partition", 'm', SETS(with_partition), .help = "add a column for the association's partition" },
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

static struct value minutes(const struct row *row, const struct spending *spending)
{
    static const enum tres_kind order[] = { TRES_CPU, TRES_MEMORY, TRES_NODE, TRES_BILLING, TRES_GPU };
    struct buffer *out = view_scratch(row->view);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        buffer_separate(out, ",");
        buffer_printf(out, "%s=%" PRIu64, tres_name(order[i]), spending_ms(spending, order[i]) / 60000);
    }
    vector_each (kind, &spending->typed_gpu_ms) {
        if (kind->type)
            buffer_printf(out, ",gres/gpu:%s=%" PRIu64, kind->type, kind->count / 60000);
    }
    return value_buffer(out);
}

#define RECORD (of(row)->assoc->association)
static FACT(account, association_usage_indented(row, of(row)->listing, of(row)->assoc));
static FACT(plain_account, value_text(RECORD.account));
static FACT(cluster, value_text(row->view->cluster_name));
static FACT(user,
            RECORD.uid.set ? value_text(view_user_name(row->view, (uint32_t)RECORD.uid.value)) : NO_VALUE);
static FACT(raw_shares, of(row)->parent ? association_shares(&RECORD) : NO_VALUE);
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
static FACT(budget, value_text(sacct_style_resources(row->view->arena, &RECORD.quotas, SCOPE_GROUP, true)));
static FACT(spent, minutes(row, &of(row)->assoc->spent));
static FACT(ahead, minutes(row, &of(row)->assoc->ahead));
static FACT(partition, value_text(RECORD.partition));

static const struct field fields[] = {
    { "Account", .get = account, .width = -20 },      { "Cluster", .get = cluster, .width = 10 },
    { "EffectvUsage", .get = usage, .width = 13 },    { "FairShare", .get = fair_share, .width = 10 },
    { "GrpTRESMins", .get = budget, .width = 30 },    { "GrpTRESRaw", .get = spent, .width = 30 },
    { "LevelFS", .get = level, .width = 10 },         { "NormShares", .get = shares, .width = 11 },
    { "NormUsage", .get = whole_usage, .width = 11 }, { "Partition", .get = partition, .width = 12 },
    { "RawShares", .get = raw_shares, .width = 10 },  { "RawUsage", .get = raw_usage, .width = 11 },
    { "TRESRunMins", .get = ahead, .width = 30 },     { "User", .get = user, .width = 10 },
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

/* Returns the account within which the association competes. That skips accounts with Fairshare=parent. */
static const struct association_usage *competes_in(const struct account_listing *listing,
                                                   const struct association_usage *assoc)
{
    const struct association_usage *above = association_usage_parent(listing, assoc);
    while (above && above != listing->associations.items && above->association.shares_parent)
        above = association_usage_parent(listing, above);
    return above;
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
    if (sshare->with_partition)
        default_columns = arena_printf(view->arena, "Account,User,Partition,%s",
                                       text_after(default_columns, "Account,User,"));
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
    for (size_t i = 1; i < listing->associations.count; i++) {
        if (!first[i].association.shares_parent)
            shares_below[competes_in(listing, &first[i]) - first] += first[i].association.shares;
    }
    vector_each (assoc, &listing->associations) {
        struct share_row row = { { view }, listing, assoc, competes_in(listing, assoc), 0, 1 };
        /* An association with Fairshare=parent shows the shares of that parent. */
        const struct association_usage *holder = assoc->association.shares_parent && row.parent ? row.parent
                                                                                                : assoc,
                                       *above = competes_in(listing, holder);
        if (above)
            row.shares = holder->association.shares / (double)MAX(shares_below[above - first], 1);
        if (row.parent)
            row.usage = (double)assoc->usage_s / (double)MAX(row.parent->usage_s, 1);
        if (is_wanted(sshare, &assoc->association))
            table_add_row(&layout, &row.row, &out);
    }
    table_flush(&out);
    return true;
}

static void report_choice(const void *target, const struct invocation *cmd)
{
    const struct sshare *sshare = target;
    command_note(cmd, "Users requested: %s", sshare->all ? "all" : text_or(sshare->users, "you"));
    command_note(cmd, "Accounts requested: %s",
                 sshare->accounts.count ? text_join(cmd->arena, &sshare->accounts, ",") : "all");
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
                                                  describe,
                                                  .fields = { &table },
                                                  .report = report_choice });
}
