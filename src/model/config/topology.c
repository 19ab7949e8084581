/* topology.c: reads topology.conf, which describes either a tree of switches or a row of blocks. */
#include "model/config/loader.h"

#include "base/hostlist.h"

enum {
    MAX_LEVELS = 16,
};

#define OF_SWITCH(setter, member) .apply = (setter), .offset = offsetof(struct switch_line, shown.member)

static const struct key switch_rows[] = {
    { "Nodes", OF_SWITCH(key_set_text, nodes) },
    { "Switches", OF_SWITCH(key_set_text, children) },
    { "LinkSpeed", OF_SWITCH(key_set_count, link_speed) },
};
static const struct key_table switch_keys = { "a switch", switch_rows, COUNT_OF(switch_rows) };
static const struct key_table block_keys = { "a block", switch_rows, 1 };

bool topology_set_plugin(const struct assignment *to, struct error *err)
{
    enum network_kind kind = key_value_in(to, "topology/tree,tree")     ? NETWORK_TREE
                             : key_value_in(to, "topology/block,block") ? NETWORK_BLOCKS
                                                                        : NETWORK_FLAT;
    to->loader->config->network.kind = kind;
    to->loader->topology.place = to->loader->place;
    return kind != NETWORK_FLAT || key_value_in(to, "topology/none,topology/flat,topology/default") ||
           key_ignore(to, "rota knows topology/tree and topology/block", err);
}

bool topology_set_parameters(const struct assignment *to, struct error *err)
{
    (void)err;
    string_vector items = text_split(to->arena, to->value, ",");
    vector_each (item, &items) {
        if (text_equal_nocase(*item, "TopoOptional"))
            to->loader->config->network.is_optional = true;
        else
            loader_warn(to->loader, "TopologyParam=%.60s has no effect: rota knows only TopoOptional", *item);
    }
    return true;
}

static bool read_block_sizes(struct loader *loader, const char *text, struct error *err)
{
    u32_vector *sizes = &loader->topology.block_sizes;
    string_vector items = text_split(loader->arena, text, ",");
    sizes->count = 0;
    vector_each (item, &items) {
        uint32_t size, previous = sizes->count ? sizes->items[sizes->count - 1] : 0;
        if (!number_parse_u32(*item, &size) || size <= previous || (previous && size % previous))
            return error_set(err, ERR_CONFIG,
                             "BlockSizes=%.60s must list numbers of nodes, each a larger multiple of the one "
                             "before, such as 4,8,32",
                             text);
        arena_push(loader->arena, sizes, size);
    }
    return true;
}

static bool read_line(struct loader *loader, const setting_vector *line, struct error *err)
{
    struct topology_file *file = &loader->topology;
    bool is_tree = loader->config->network.kind == NETWORK_TREE;
    const char *key = line->items[0].key, *name = line->items[0].value;
    if (!is_tree && line->count == 1 && text_equal_nocase(key, "BlockSizes"))
        return read_block_sizes(loader, name, err);
    if (!text_equal_nocase(key, is_tree ? "SwitchName" : "BlockName") || !*name)
        return error_set(err, ERR_CONFIG, "with TopologyPlugin=%s, a line must start with %s",
                         network_plugin_name(loader->config->network.kind),
                         is_tree ? "SwitchName=NAME" : "BlockName=NAME, or hold only BlockSizes=");
    const struct switch_line *earlier = map_get_text(&file->by_name, name);
    if (earlier)
        return error_set(err, ERR_CONFIG, "%.60s is already declared at %s; give each a name of its own",
                         name, earlier->place);
    struct switch_line *each = arena_new(loader->arena, struct switch_line);
    *each = (struct switch_line){ { .name = name, .link_speed = 1 }, loader->place };
    if (!loader_apply(loader, is_tree ? &switch_keys : &block_keys, each, line, err))
        return false;
    if (is_tree && !each->shown.nodes == !each->shown.children)
        return error_set(err, ERR_CONFIG,
                         "switch %.60s needs either Nodes= or Switches=, and cannot have both", name);
    map_put_text(&file->by_name, name, each);
    arena_push(loader->arena, &file->lines, each);
    return true;
}

static const char *fold(struct arena *arena, const string_vector *names)
{
    AUTO_BUFFER struct buffer text = { 0 };
    hostlist_fold(names, &text);
    return arena_strdup(arena, buffer_text(&text));
}

static void adopt(struct arena *scratch, struct switch_line *parent, const struct switch_line *child)
{
    parent->shown.level = MAX(parent->shown.level, child->shown.level + 1);
    vector_each (name, &child->node_names)
        arena_push(scratch, &parent->node_names, *name);
}

static void list_nodes(struct arena *arena, struct switch_line *line)
{
    hostlist_sort_unique(&line->node_names);
    line->shown.nodes = fold(arena, &line->node_names);
    line->is_resolved = true;
}

/* Works out the switch's level and nodes. A node need not be declared, because it may join later. */
static bool resolve(struct loader *loader, struct arena *scratch, struct switch_line *line, uint32_t depth,
                    struct error *err)
{
    if (line->is_resolved)
        return true;
    loader->place = line->place;
    if (depth == MAX_LEVELS)
        return error_set(err, ERR_CONFIG,
                         "switch %.60s is below itself, or over %d levels deep; list only a switch's "
                         "children in Switches=",
                         line->shown.name, MAX_LEVELS);
    string_vector children = { 0 };
    if (!hostlist_expand(scratch, text_or(line->shown.nodes, ""), &line->node_names, err) ||
        !hostlist_expand(scratch, text_or(line->shown.children, ""), &children, err))
        return false;
    hostlist_sort_unique(&children);
    vector_each (name, &children) {
        struct switch_line *child = map_get_text(&loader->topology.by_name, *name);
        loader->place = line->place;
        if (!child)
            return error_set(err, ERR_CONFIG,
                             "no SwitchName line declares %.60s; add one, or correct this list", *name);
        if (!resolve(loader, scratch, child, depth + 1, err))
            return false;
        adopt(scratch, line, child);
    }
    list_nodes(loader->arena, line);
    return true;
}

/* Adds a switch above each run of `span` neighbouring blocks. */
static void group_blocks(struct loader *loader, uint32_t level, size_t span, uint32_t size)
{
    const struct topology_file *file = &loader->topology;
    for (size_t first = 0; first + 1 < file->lines.count; first += span) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct switch_line group = { .shown.block_size = size };
        string_vector blocks = { 0 };
        for (size_t i = first; i < MIN(first + span, file->lines.count); i++) {
            adopt(&scratch, &group, file->lines.items[i]);
            arena_push(&scratch, &blocks, file->lines.items[i]->shown.name);
        }
        list_nodes(loader->arena, &group);
        group.shown.level = level;
        group.shown.name = group.shown.children = fold(loader->arena, &blocks);
        arena_push(loader->arena, &loader->config->network.switches, group.shown);
    }
}

/* Without BlockSizes, the first block sets the size, and each level has twice the size of the one below. */
static void size_blocks(struct loader *loader)
{
    const struct topology_file *file = &loader->topology;
    const u32_vector *sizes = &file->block_sizes;
    uint32_t base = sizes->count ? sizes->items[0] : (uint32_t)file->lines.items[0]->node_names.count;
    vector_each (block, &loader->config->network.switches)
        block->block_size = base;
    for (uint32_t level = 1; level < sizes->count; level++)
        group_blocks(loader, level, sizes->items[level] / sizes->items[0], sizes->items[level]);
    for (uint32_t level = 1; !sizes->count && (size_t)1 << (level - 1) < file->lines.count; level++)
        group_blocks(loader, level, (size_t)1 << level, base << level);
}

static bool resolve_all(struct loader *loader, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct topology_file *file = &loader->topology;
    struct network *network = &loader->config->network;
    vector_each (line, &file->lines) {
        if (!resolve(loader, &scratch, *line, 0, err))
            return false;
        arena_push(loader->arena, &network->switches, (*line)->shown);
    }
    if (!file->lines.count) {
        loader->place = file->place;
        loader_warn(loader,
                    "TopologyPlugin has no effect: no topology.conf beside this file describes the network");
        network->kind = NETWORK_FLAT;
    } else if (network->kind == NETWORK_BLOCKS) {
        size_blocks(loader);
    }
    return true;
}

bool topology_finish(struct loader *loader, struct error *err)
{
    bool finished = loader->config->network.kind == NETWORK_FLAT ||
                    (loader_read_beside(loader, "topology.conf", read_line, err) && resolve_all(loader, err));
    map_free(&loader->topology.by_name, NULL);
    return finished;
}
