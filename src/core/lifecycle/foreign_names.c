#include "core/lifecycle/foreign_names.h"

#include "base/hostlist.h"
#include "base/pattern.h"
#include "base/size.h"
#include "model/resource_alias.h"
#include "model/site_names.h"

#include <string.h>

#define OPERATORS "&,|()[]"

/* The work for each name grows with the cluster, so only this many names of one job are examined. */
enum {
    MAX_NAMES = 64
};

struct site {
    const struct inventory *inventory;
    struct arena *arena;
    struct site_names names;
    resource_alias_vector aliases;
};

typedef bool name_test(const struct site *site, const char *name);

static struct site site_of(const struct inventory *inventory, struct arena *arena)
{
    struct site site = { inventory, arena, { .declares = inventory->config->licenses.count > 0 } };
    vector_each (host, &inventory->hosts)
        site_names_add_node(arena, &site.names, host_declared_features(*host), &(*host)->hardware->gres);
    resource_aliases_parse(arena, inventory->config->resource_aliases, &site.aliases, &(struct error){ 0 });
    return site;
}

static bool has_feature(const struct site *site, const char *name)
{
    vector_each (host, &site->inventory->hosts) {
        if (text_list_has(host_features(*host), name))
            return true;
    }
    return false;
}

static bool has_typed_gres(const struct site *site, const char *name, const char *type)
{
    vector_each (host, &site->inventory->hosts) {
        if (gres_count(&(*host)->hardware->gres, name, type))
            return true;
    }
    return false;
}

static bool has_gres(const struct site *site, const char *name)
{
    return has_typed_gres(site, name, NULL);
}

static bool has_gpu_type(const struct site *site, const char *type)
{
    return has_typed_gres(site, "gpu", type);
}

static bool has_license(const struct site *site, const char *name)
{
    return gres_count(&site->inventory->config->licenses, name, NULL);
}

static bool has_partition(const struct site *site, const char *name)
{
    return inventory_find_partition(site->inventory, name);
}

static bool has_reservation(const struct site *site, const char *name)
{
    return inventory_find_reservation(site->inventory, name);
}

static bool has_node(const struct site *site, const char *name)
{
    return inventory_find_host(site->inventory, name);
}

/* Returns the name to use on this cluster, or NULL if the name is a label. */
static const char *meaning_of(const struct site *site, const char *name, name_test *is_known,
                              bool may_be_label)
{
    if (is_known(site, name))
        return name;
    const char *meaning = resource_alias_meaning(&site->aliases, name);
    bool is_label =
        meaning == name ? may_be_label && !site->names.declares : text_equal(meaning, RESOURCE_ALIAS_NONE);
    return is_label ? NULL : meaning;
}

static void warn_of_label(const struct site *site, const char *kind, const char *name, struct job_spec *spec)
{
    const char *request = arena_printf(site->arena, "the %s %s", kind, name);
    arena_push(site->arena, &spec->warnings, site_name_label_warning(site->arena, request));
}

/* A label is left out of a constraint. Among alternatives, that is possible only if all of them are labels.
 */
static const char *adapt_constraint(const struct site *site, const char *constraint, struct job_spec *spec)
{
    AUTO_BUFFER struct buffer renamed = { 0 };
    string_vector kept = { 0 }, labels = { 0 };
    for (const char *at = text_or(constraint, ""); *at;) {
        size_t length = strcspn(at, OPERATORS);
        if (!length) {
            buffer_append(&renamed, at++, 1);
            continue;
        }
        if (kept.count + labels.count == MAX_NAMES)
            return constraint;
        const char *name = arena_copy(site->arena, at, length),
                   *meaning = meaning_of(site, name, has_feature, true);
        arena_push(site->arena, meaning ? &kept : &labels, text_or(meaning, name));
        buffer_add(&renamed, text_or(meaning, name));
        at += length;
    }
    if (!labels.count || (kept.count && strchr(constraint, '|')))
        return arena_strdup(site->arena, renamed.data);
    vector_each (label, &labels)
        warn_of_label(site, "feature", *label, spec);
    return kept.count ? text_join(site->arena, &kept, "&") : NULL;
}

static gres_vector adapt_counted(const struct site *site, const gres_vector *list, const char *kind,
                                 name_test *is_known, struct job_spec *spec)
{
    if (list->count > MAX_NAMES)
        return *list;
    gres_vector kept = { 0 };
    vector_each (gres, list) {
        const char *name = text_or(gres->name, "");
        if (text_list_has("gpumem,gpu_mem,vram", name) && gres->count >= MIB && !is_known(site, name)) {
            spec->resources.gpu_memory_bytes = gres->count;
            continue;
        }
        bool may_be_label = resources_gpu_count(&spec->resources, 1) || !site_name_suggests_gpu(name);
        const char *meaning = meaning_of(site, name, is_known, may_be_label);
        if (text_equal(meaning, "gpu") && meaning != name && is_known == has_gres)
            spec->resources.gpus_per_node = (uint32_t)MIN(gres->count, UINT32_MAX);
        else if (meaning)
            arena_push(site->arena, &kept, (struct gres){ meaning, gres->type, gres->count });
        else
            warn_of_label(site, kind, name, spec);
    }
    return kept;
}

static string_vector names_in_host_list(struct arena *arena, const char *list)
{
    string_vector names = { 0 };
    return list && hostlist_expand(arena, list, &names, &(struct error){ 0 }) ? names : (string_vector){ 0 };
}

/* A job is off another site's nodes already. */
static void adapt_exclusions(const struct site *site, struct job_spec *spec)
{
    string_vector names = names_in_host_list(site->arena, spec->resources.exclude);
    vector_each (name, &names) {
        if (has_node(site, *name))
            return;
    }
    if (!names.count)
        return;
    arena_push(site->arena, &spec->warnings,
               arena_printf(site->arena, "--exclude=%.80s has no effect: it names no node of this cluster",
                            spec->resources.exclude));
    spec->resources.exclude = NULL;
}

/* Grid Engine's own names for architectures start with "lx-". Sites add others, such as "intel*". */
static void adapt_architecture(const struct site *site, struct job_spec *spec)
{
    const char *pattern = spec->resources.architecture;
    if (!pattern || text_after(pattern, "lx-") || !pattern_check(pattern, &(struct error){ 0 }) ||
        pattern_matches(pattern, "lx-amd64") || pattern_matches(pattern, "lx-arm64"))
        return;
    warn_of_label(site, "architecture", pattern, spec);
    spec->resources.architecture = NULL;
}

void foreign_names_choose_gpu_type(const struct inventory *inventory, struct resources *asked)
{
    if (!asked->constraint || asked->gpu_type || !resources_gpu_count(asked, 1) ||
        strpbrk(asked->constraint, OPERATORS))
        return;
    /* A node that gives its A100s a type of its own has the feature, but would not suit the type. */
    bool is_type = false, has_mixed_node = false, loses_node = false;
    vector_each (host, &inventory->hosts) {
        const gres_vector *offered = &(*host)->hardware->gres;
        uint64_t suitable = gres_count(offered, "gpu", asked->constraint);
        if (text_list_has(host_declared_features(*host), asked->constraint))
            return;
        is_type |= suitable > 0;
        has_mixed_node |= suitable && suitable < gres_count(offered, "gpu", NULL);
        loses_node |= !suitable && text_list_has(host_features(*host), asked->constraint);
    }
    if (is_type && (has_mixed_node || !loses_node)) {
        asked->gpu_type = asked->constraint;
        asked->constraint = NULL;
    }
}

bool foreign_names_adapt(const struct inventory *inventory, struct job_spec *spec, struct arena *arena)
{
    struct site site = site_of(inventory, arena);
    struct resources *asked = &spec->resources;
    AUTO_BUFFER struct buffer before = { 0 }, after = { 0 };
    record_fingerprint(&resources_type, asked, &before);
    asked->gres = adapt_counted(&site, &asked->gres, "resource", has_gres, spec);
    asked->licenses = adapt_counted(&site, &asked->licenses, "licence", has_license, spec);
    if (asked->gpu_type)
        asked->gpu_type = meaning_of(&site, asked->gpu_type, has_gpu_type, false);
    asked->constraint = adapt_constraint(&site, asked->constraint, spec);
    asked->prefer = adapt_constraint(&site, asked->prefer, spec);
    if (!site.names.declares && inventory->config->partitions_are_labels) {
        adapt_exclusions(&site, spec);
        adapt_architecture(&site, spec);
    }
    record_fingerprint(&resources_type, asked, &after);
    return before.size != after.size || memcmp(before.data, after.data, before.size) != 0;
}

static string_vector names_of(struct arena *arena, const gres_vector *list)
{
    string_vector names = { 0 };
    vector_each (gres, list)
        arena_push(arena, &names, text_or(gres->name, ""));
    return names;
}

void foreign_names_report(const struct inventory *inventory, const struct job_spec *spec, struct error *err)
{
    const enum error_code code = err->code;
    if (code != ERR_NO_PARTITION && code != ERR_NO_NODE && code != ERR_GRES && code != ERR_FEATURE &&
        code != ERR_LICENSE && code != ERR_ACCOUNT && code != ERR_QOS && code != ERR_RESERVATION)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct site site = site_of(inventory, &arena);
    struct job_spec adapted = *spec;
    adapted.warnings = (string_vector){ 0 };
    foreign_names_adapt(inventory, &adapted, &arena);
    const struct resources *asked = &adapted.resources;
    const struct {
        const char *kind;
        name_test *is_known;
        string_vector names;
    } lists[] = {
        { "partition", has_partition, text_split(&arena, spec->partition, ",") },
        { "reservation", has_reservation, text_split(&arena, spec->reservation, "") },
        { "GPU type", has_gpu_type, text_split(&arena, asked->gpu_type, "") },
        { "resource", has_gres, names_of(&arena, &asked->gres) },
        { "licence", has_license, names_of(&arena, &asked->licenses) },
        { "feature", has_feature, text_split(&arena, asked->constraint, OPERATORS) },
        { "feature", has_feature, text_split(&arena, asked->prefer, OPERATORS) },
        { "node", has_node, names_in_host_list(&arena, asked->nodelist) },
        { "node", has_node, names_in_host_list(&arena, asked->exclude) },
    };
    AUTO_BUFFER struct buffer others = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < MIN(lists[i].names.count, MAX_NAMES); j++) {
            const char *name = lists[i].names.items[j];
            bool is_named = strstr(err->text, arena_printf(&arena, "\"%s\"", name)) ||
                            strstr(err->text, arena_printf(&arena, ":%s\"", name)) ||
                            strstr(err->text, arena_printf(&arena, "\"%s:", name));
            if (!is_named && !lists[i].is_known(&site, name))
                buffer_printf(&others, "%s %s \"%.60s\"",
                              others.size ? "," : "; also unknown:", lists[i].kind, name);
        }
    }
    if (asked->gpu_type && !has_gpu_type(&site, asked->gpu_type))
        buffer_printf(&others, "; %s", site_names_describe_gpus(&arena, &site.names));
    error_fill(err, code, "%s%s", err->text, buffer_text(&others));
}
