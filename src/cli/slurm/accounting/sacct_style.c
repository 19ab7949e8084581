#include "cli/slurm/accounting/sacct_style.h"

#include "os/clock.h"

#define SETS(member) OPTION_SETS(listing_options, member)

static const struct option_def rows[] = {
    { "noheader", 'n', SETS(no_header), .help = "leave out the titles" },
    { "parsable", 'p', SETS(parsable), .help = "end each field with |" },
    { "parsable2", 'P', SETS(parsable2), .help = "put | between fields" },
    { "clusters", 'M', "NAME", SETS(clusters), .help = "answer only if this is the cluster's name" },
    { "help", SETS(help), .help = "print this list" },
    { "usage", SETS(help) },
    { "version", 'V', SETS(version), .help = "print the version" },
    { "verbose", 'v', IGNORED("there is nothing more to report") },
    { "json", .arg = "PARSER", .arg_optional = true, REFUSED("use --parsable2") },
    { "yaml", .arg = "PARSER", .arg_optional = true, REFUSED("use --parsable2") },
};

const struct option_table sacct_style_option_table = OPTION_TABLE(rows);

bool sacct_style_begin(const struct listing_options *options, struct arena *arena,
                       const struct field_table *table, const char *format, struct layout *layout,
                       struct buffer *out, struct error *err)
{
    if (!listing_make_sacct_style_layout(arena, options, table, format, layout, err)) {
        string_vector names = { 0 };
        for (size_t i = 0; i < table->count; i++)
            arena_push(arena, &names, table->fields[i].name);
        return error_set(err, ERR_SYNTAX, "Unknown field in '%.60s'; the fields are %s", format,
                         text_join(arena, &names, ","));
    }
    if (!options->no_header)
        table_add_header(layout, out);
    return true;
}

struct account_listing *sacct_style_fetch_accounts(struct client *client, struct view *view,
                                                   struct error *err)
{
    struct account_listing *listing =
        client_call(client, MSG_LIST_ACCOUNTS, NULL, MSG_ACCOUNTS, view->arena, err);
    if (!listing)
        return NULL;
    view->now_ms = clock_wall_ms();
    view->cluster_name = listing->cluster_name;
    view->padded_durations = true;
    /* As in Slurm, root is a user of the root account from the start. */
    bool has_root = association_usage_find(listing, ROOT_ACCOUNT, maybe_of(0));
    association_usage_vector associations = { 0 };
    vector_each (assoc, &listing->associations) {
        arena_push(view->arena, &associations, *assoc);
        if (!has_root && assoc == listing->associations.items)
            arena_push(view->arena, &associations,
                       (struct association_usage){ { ROOT_ACCOUNT, maybe_of(0), .shares = 1 },
                                                   true,
                                                   .fair_share_millionths = 1000000 });
    }
    listing->associations = associations;
    return listing;
}

const struct association_usage *association_usage_find(const struct account_listing *listing,
                                                       const char *account, struct maybe uid)
{
    vector_each (assoc, &listing->associations) {
        const struct association *record = &assoc->association;
        if (maybe_or(record->uid, -1) == maybe_or(uid, -1) && text_equal(record->account, account))
            return assoc;
    }
    return NULL;
}

/* Associations are listed depth first from the root, so the search backwards for a parent is usually
 * short. */
const struct association_usage *association_usage_parent(const struct account_listing *listing,
                                                         const struct association_usage *assoc)
{
    const struct association *record = &assoc->association;
    const char *name = record->uid.set ? record->account : text_or(record->parent, ROOT_ACCOUNT);
    for (size_t i = (size_t)(assoc - listing->associations.items); i-- > 0;) {
        const struct association *other = &listing->associations.items[i].association;
        if (!other->uid.set && text_equal(other->account, name))
            return &listing->associations.items[i];
    }
    return NULL;
}

struct value association_usage_indented(const struct row *row, const struct account_listing *listing,
                                        const struct association_usage *assoc)
{
    int depth = 0;
    for (const struct association_usage *above = assoc; (above = association_usage_parent(listing, above));)
        depth++;
    return value_printf(row, "%*s%s", depth, "", assoc->association.account);
}
