#include "cli/slurm/accounting/sacct_style.h"

#include "base/size.h"
#include "os/clock.h"

#include <string.h>

#define SETS(member) OPTION_SETS(listing_options, member)

static const struct option_def rows[] = {
    { "noheader", 'n', SETS(no_header), .help = "leave out the titles" },
    { "parsable", 'p', SETS(parsable), .help = "end each field with |" },
    { "parsable2", 'P', SETS(parsable2), .help = "put | between fields" },
    { "clusters", 'M', "NAME", SETS(clusters), .help = "answer only if this is the cluster's name" },
    { "help", SETS(help), .help = "print this list" },
    { "usage", SETS(help) },
    { "version", 'V', SETS(version), .help = "print the version" },
    { "verbose", 'v', SETS(verbose), .help = "list the options in force, and print any warnings" },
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
        /* The cause is kept, and the advice is replaced, since not all of these commands have --helpformat.
         */
        return error_set(err, ERR_SYNTAX, "Unknown field: %s; the fields are %s",
                         (const char *)arena_copy(arena, err->text, strcspn(err->text, ";")),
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
    return association_usage_of(listing, &(struct association){ account, uid });
}

const struct association_usage *association_usage_of(const struct account_listing *listing,
                                                     const struct association *record)
{
    vector_each (assoc, &listing->associations) {
        if (association_is_same(&assoc->association, record))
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

struct value association_shares(const struct association *record)
{
    return record->shares_parent ? value_text("parent") : value_number(record->shares);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *sacct_style_resources(struct arena *arena, const quota_vector *quotas, enum quota_scope scope,
                                  bool in_minutes)
{
    string_vector items = { 0 };
    vector_each (quota, quotas) {
        enum tres_kind kind = measure_tres(quota->measure);
        if (quota->scope != scope || kind == TRES_JOB || measure_is_minutes(quota->measure) != in_minutes)
            continue;
        struct short_text amount = kind == TRES_MEMORY && quota->max && quota->max < UINT64_MAX / MIB
                                       ? size_text(quota->max * MIB)
                                       : short_text_printf("%" PRIu64, quota->max);
        arena_push(arena, &items,
                   arena_printf(arena, "%s%s%s=%s", tres_name(kind), quota->gpu_type ? ":" : "",
                                text_or(quota->gpu_type, ""), amount.text));
    }
    vector_sort(&items, compare_texts);
    return text_join(arena, &items, ",");
}

string_vector sacct_style_gpu_types(struct arena *arena, const struct cluster_page *cluster)
{
    string_vector types = { 0 };
    vector_each (node, &cluster->nodes) {
        vector_each (gres, &node->hardware.gres) {
            if (gres_is_gpu(gres) && gres->type && !strings_contain(&types, gres->type))
                arena_push(arena, &types, gres->type);
        }
    }
    vector_sort(&types, compare_texts);
    return types;
}
