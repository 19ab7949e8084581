/* sshare shows the tree of accounts and users, with the shares and the recent use of each. */
#include "cli/slurm/accounting/commands.h"
#include "cli/slurm/accounting/sacct_style.h"
#include "cli/slurm/listing/json.h"

#include <math.h>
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
    { "json", .arg = "PARSER", .arg_optional = true, SETS(shared.json),
      .help = "print JSON instead of a table" },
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

typedef VECTOR(struct share_row) share_row_vector;

static const struct share_row *of(const struct row *row)
{
    return CONTAINER_OF(row, struct share_row, row);
}

static struct value fraction(const struct row *row, double value)
{
    return value_printf(row, "%f", value);
}

static double whole_usage_of(const struct share_row *row)
{
    return (double)row->assoc->usage_s / (double)MAX(row->listing->associations.items->usage_s, 1);
}

static const enum tres_kind order[] = { TRES_CPU, TRES_MEMORY, TRES_NODE, TRES_BILLING, TRES_GPU };

static struct value minutes(const struct row *row, const struct spending *spending)
{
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
static FACT(whole_usage, of(row)->parent ? fraction(row, whole_usage_of(of(row))) : NO_VALUE);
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

/* JSON */

static json_t *fraction_json(bool is_set, double value)
{
    return json_pack("{sb sb sf}", "set", is_set && isfinite(value), "infinite", is_set && !isfinite(value),
                     "number", is_set && isfinite(value) ? value : 0.0);
}

static struct maybe budget_of(const struct association *record, enum tres_kind kind)
{
    vector_each (quota, &record->quotas) {
        if (quota->scope == SCOPE_GROUP && measure_is_minutes(quota->measure) &&
            measure_tres(quota->measure) == kind && !quota->gpu_type)
            return maybe_of((int64_t)MIN(quota->max, INT64_MAX));
    }
    return (struct maybe){ 0 };
}

static void add_amount(json_t *list, enum tres_kind kind, json_t *amount)
{
    json_array_append_new(list, json_pack("{ss so}", "name", tres_name(kind), "value", amount));
}

static json_t *resources_json(const struct association_usage *assoc)
{
    json_t *ahead_s = json_array(), *budgets = json_array(), *spent_s = json_array();
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        add_amount(ahead_s, order[i],
                   json_optional(maybe_of((int64_t)(spending_ms(&assoc->ahead, order[i]) / 1000))));
        add_amount(budgets, order[i], json_optional(budget_of(&assoc->association, order[i])));
        add_amount(spent_s, order[i], json_real((double)spending_ms(&assoc->spent, order[i]) / 1000));
    }
    return json_pack("{so so so}", "run_seconds", ahead_s, "group_minutes", budgets, "usage", spent_s);
}

static json_t *share_json(const struct share_row *row)
{
    const struct association *record = &row->assoc->association;
    const struct association_usage *above = association_usage_parent(row->listing, row->assoc);
    bool is_user = record->uid.set;
    json_t *fair =
        json_pack("{so so}", "factor", fraction_json(is_user, row->assoc->fair_share_millionths / 1e6),
                  "level", fraction_json(row->parent, row->usage > 0 ? row->shares / row->usage : INFINITY));
    return json_pack(
        "{si so so so so so so so so so sI so s[s]}", "id", 0, "cluster",
        json_from_text(row->row.view->cluster_name), "name",
        json_from_text(is_user ? user(&row->row).text : record->account), "parent",
        json_from_text(above ? above->association.account : NULL), "partition",
        json_from_text(record->partition), "shares_normalized", fraction_json(true, row->shares), "shares",
        json_optional((struct maybe){ row->parent && !record->shares_parent, record->shares }), "tres",
        resources_json(row->assoc), "effective_usage", fraction_json(true, row->usage), "usage_normalized",
        fraction_json(row->parent, whole_usage_of(row)), "usage", (json_int_t)row->assoc->usage_s,
        "fairshare", fair, "type", is_user ? "USER" : "ASSOCIATION");
}

static void print_json(const struct view *view, const share_row_vector *rows)
{
    json_t *list = json_array();
    vector_each (row, rows)
        json_array_append_new(list, share_json(row));
    json_print_object(json_pack("{s{so si}}", "shares", "shares", list, "total_shares", 0),
                      view->cluster_name);
}

/* The command */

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

static share_row_vector make_rows(const struct sshare *sshare, const struct account_listing *listing,
                                  struct view *view)
{
    share_row_vector rows = { 0 };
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
            arena_push(view->arena, &rows, row);
    }
    return rows;
}

static bool print_table(const struct sshare *sshare, struct view *view, const share_row_vector *rows,
                        struct error *err)
{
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
    if (!sacct_style_begin(&sshare->shared, view->arena, &table, text_or(sshare->format, default_columns),
                           &layout, &out, err))
        return false;
    static const struct field unindented = { "Account", .get = plain_account };
    vector_each (column, &layout.columns)
        column->field = sshare->only_users && column->field->get == account ? &unindented : column->field;
    vector_each (row, rows)
        table_add_row(&layout, &row->row, &out);
    table_flush(&out);
    return true;
}

static bool list(const void *target, struct client *client, struct view *view, struct error *err)
{
    const struct sshare *sshare = target;
    const struct account_listing *listing = sacct_style_fetch_accounts(client, view, err);
    if (!listing || !listing_check_cluster(&sshare->shared, view, err))
        return false;
    share_row_vector rows = make_rows(sshare, listing, view);
    if (!sshare->shared.json)
        return print_table(sshare, view, &rows, err);
    print_json(view, &rows);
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
