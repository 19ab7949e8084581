#include "core/planner/fabric.h"

#include "core/planner/inventory.h"

/* The state of one laying out. */
struct survey {
    struct inventory *inventory;
    struct fabric fabric;
    struct arena scratch;
    uint32_t *sizes;  /* The number of hosts under each leaf. */
    struct map known; /* The lists of leaves that some branch has. */
};

static int compare_levels(const void *left, const void *right)
{
    const struct network_switch *a = *(const struct network_switch *const *)left,
                                *b = *(const struct network_switch *const *)right;
    return a->level != b->level ? COMPARE(a->level, b->level) : COMPARE((uintptr_t)a, (uintptr_t)b);
}

uint32_t *fabric_count_by_leaf(const struct inventory *inventory, const struct fabric *fabric,
                               const host_set *hosts)
{
    uint32_t *counts = xcalloc(fabric->leaf_count, sizeof *counts);
    for (size_t word = 0; word < inventory->set_words; word++) {
        for (uint64_t bits = hosts[word]; bits; bits &= bits - 1)
            counts[fabric->leaf_of[64 * word + (size_t)__builtin_ctzll(bits)]]++;
    }
    return counts;
}

/* Leaf 0 has the hosts that no switch has taken. */
static void add_leaf(struct survey *survey, const host_set *hosts)
{
    uint32_t leaf = survey->fabric.leaf_count++;
    host_set_each (host, survey->inventory, hosts) {
        if (survey->fabric.leaf_of[host->place])
            continue;
        survey->fabric.leaf_of[host->place] = leaf;
        survey->sizes[leaf]++;
        survey->sizes[0]--;
    }
}

/* Adds a branch of the leaves whose hosts are all in the set. */
static void add_branch(struct survey *survey, uint32_t level, const host_set *hosts)
{
    AUTO_FREE uint32_t *counts = fabric_count_by_leaf(survey->inventory, &survey->fabric, hosts);
    struct branch branch = { level };
    for (uint32_t leaf = 0; leaf < survey->fabric.leaf_count; leaf++) {
        if (counts[leaf] && counts[leaf] == survey->sizes[leaf])
            arena_push(&survey->inventory->layout, &branch.leaves, leaf);
    }
    size_t key_size = branch.leaves.count * sizeof *branch.leaves.items;
    if (!key_size || map_get(&survey->known, branch.leaves.items, key_size))
        return;
    map_put(&survey->known, branch.leaves.items, key_size, survey);
    arena_push(&survey->inventory->layout, &survey->fabric.branches, branch);
}

struct fabric fabric_lay_out(struct inventory *inventory)
{
    const struct network *network = &inventory->config->network;
    if (!network->switches.count)
        return (struct fabric){ 0 };
    struct survey survey = {
        inventory, { 1, arena_alloc(&inventory->layout, inventory->places.count * sizeof(uint32_t)) }
    };
    struct arena *scratch = &survey.scratch;
    survey.sizes = arena_alloc(scratch, (network->switches.count + 1) * sizeof *survey.sizes);
    survey.sizes[0] = (uint32_t)inventory->places.count;
    VECTOR(const struct network_switch *) switches = { 0 };
    vector_each (each, &network->switches)
        arena_push(scratch, &switches, each);
    vector_sort(&switches, compare_levels);
    uint32_t top = 0;
    vector_each (each, &switches) {
        top = (*each)->level;
        const host_set *hosts = inventory_set_of(inventory, scratch, (*each)->nodes);
        if (!(*each)->level)
            add_leaf(&survey, hosts);
        add_branch(&survey, (*each)->level, hosts);
    }

    /* Nothing is known of the remaining hosts, so a job takes several of them only as a last resort. */
    host_set *remaining = inventory_new_set(inventory, scratch);
    vector_each (host, &inventory->places)
        host_set_put(remaining, *host, !survey.fabric.leaf_of[(*host)->place]);
    add_branch(&survey, top + 1, remaining);
    if (network->kind == NETWORK_BLOCKS || network->is_optional)
        add_branch(&survey, top + 2, inventory_set_of(inventory, scratch, "ALL"));
    map_free(&survey.known, NULL);
    arena_free(scratch);
    return survey.fabric;
}

size_t fabric_most_connected(const struct inventory *inventory, const host_set *hosts)
{
    AUTO_FREE uint32_t *counts = fabric_count_by_leaf(inventory, &inventory->fabric, hosts);
    size_t most = 0;
    vector_each (branch, &inventory->fabric.branches) {
        size_t below = 0;
        vector_each (leaf, &branch->leaves)
            below += counts[*leaf];
        most = MAX(most, below);
    }
    return most;
}
