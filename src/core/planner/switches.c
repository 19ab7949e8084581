#include "core/planner/switches.h"

enum {
    SHORTLIST_HOSTS = 256,
};

/* What some offers add up to, or what a job still lacks. */
struct supply {
    uint64_t nodes, tasks, gpus;
};

struct leaf {
    offer_vector offers; /* These leave out the required nodes. */
    struct supply supply;
    bool is_required;
};

struct search {
    const struct demand *demand;
    const offer_vector *all;
    struct leaf *leaves;
    size_t required_leaves, max_leaves;
    struct supply lacking; /* What the job needs besides its required nodes. */
    size_t min_nodes;
};

/* One way to place the job. */
struct choice {
    offer_vector offers;
    size_t leaves;
    size_t unwanted_gpu_nodes; /* How many of the nodes have GPUs, if the job uses none. */
    uint64_t free_nodes;       /* How many nodes the whole branch could give. */
    size_t best_rank;
};

typedef VECTOR(const struct leaf *) leaf_vector;

int64_t switches_wait_ms(const struct network *network, const struct resources *asked)
{
    return asked->max_switches && network->switches.count
               ? 1000 * MIN(maybe_or(asked->switch_wait_s, INT64_MAX), (int64_t)network->max_wait_s)
               : 0;
}

bool switches_matter(const struct demand *demand, const offer_vector *chosen)
{
    const struct inventory *inventory = demand->inventory;
    return inventory->fabric.branches.count && chosen->count > MAX(demand->required.count, 1) &&
           (!inventory->config->network.is_optional || demand->asked->max_switches);
}

static uint32_t leaf_of(const struct demand *demand, const struct offer *offer)
{
    return demand->inventory->fabric.leaf_of[offer->host->place];
}

/* Marks the leaves of the offers in a new array, and counts them. */
static bool *mark_leaves(struct arena *arena, const struct demand *demand, const offer_vector *offers,
                         size_t *count)
{
    bool *marks = arena_alloc(arena, demand->inventory->fabric.leaf_count * sizeof *marks);
    *count = 0;
    vector_each (offer, offers) {
        *count += !marks[leaf_of(demand, offer)];
        marks[leaf_of(demand, offer)] = true;
    }
    return marks;
}

bool switches_allow(const struct demand *demand, const offer_vector *chosen, uint32_t max_leaves)
{
    AUTO_ARENA struct arena scratch = { 0 };
    size_t count;
    const bool *is_used = mark_leaves(&scratch, demand, chosen, &count);
    if (max_leaves && count > max_leaves)
        return false;
    vector_each (branch, &demand->inventory->fabric.branches) {
        size_t below = 0;
        vector_each (leaf, &branch->leaves)
            below += is_used[*leaf];
        if (below == count)
            return true;
    }
    return false;
}

static size_t count_unwanted_gpu_nodes(const struct demand *demand, const offer_vector *offers)
{
    size_t count = 0;
    bool uses_gpus = resources_gpu_count(demand->asked, 1) || resources_want_share(demand->asked);
    vector_each (offer, offers)
        count += !uses_gpus && gres_count(&offer->host->hardware->gres, "gpu", NULL);
    return count;
}

/* The required nodes do not count. They have the lowest ranks. */
static uint32_t highest_weight(const struct demand *demand, const offer_vector *offers)
{
    uint32_t weight = 0;
    vector_each (offer, offers)
        weight =
            offer->rank < demand->required.count ? weight : MAX(weight, inventory_weight_of(offer->host));
    return weight;
}

bool switches_cost_more(const struct demand *demand, const offer_vector *offers, const offer_vector *rival)
{
    return highest_weight(demand, offers) > highest_weight(demand, rival) ||
           count_unwanted_gpu_nodes(demand, offers) > count_unwanted_gpu_nodes(demand, rival);
}

const host_set *switches_shortlist(struct arena *arena, const struct demand *demand, const host_set *hosts,
                                   size_t nodes)
{
    const struct inventory *inventory = demand->inventory;
    const struct fabric *fabric = &inventory->fabric;
    AUTO_FREE uint32_t *counts = fabric_count_by_leaf(inventory, fabric, hosts);
    bool *is_listed = arena_alloc(arena, fabric->leaf_count * sizeof *is_listed);
    size_t total = 0, listed = 0;
    for (uint32_t leaf = 0; leaf < fabric->leaf_count; leaf++)
        total += counts[leaf];
    while (total > SHORTLIST_HOSTS && !demand->required.count && listed < SHORTLIST_HOSTS) {
        uint32_t best = 0;
        for (uint32_t leaf = 1; leaf < fabric->leaf_count; leaf++)
            best = !is_listed[leaf] && counts[leaf] >= nodes && (!best || counts[leaf] < counts[best]) ? leaf
                                                                                                       : best;
        if (!best)
            break;
        is_listed[best] = true;
        listed += counts[best];
    }
    if (!listed)
        return NULL;
    host_set *shortlist = inventory_new_set(inventory, arena);
    for (size_t place = 0; place < inventory->places.count; place++)
        shortlist[place / 64] |= hosts[place / 64] & (host_set)is_listed[fabric->leaf_of[place]]
                                                         << place % 64;
    return shortlist;
}

static struct supply supply_less(struct supply a, struct supply b)
{
    return (struct supply){ amount_less(a.nodes, b.nodes), amount_less(a.tasks, b.tasks),
                            amount_less(a.gpus, b.gpus) };
}

static bool is_nothing(struct supply supply)
{
    return !supply.nodes && !supply.tasks && !supply.gpus;
}

/* Returns the part of what the job lacks that the leaf could give, of the amount that it falls shortest of.
 */
static double coverage(const struct leaf *leaf, struct supply lacking)
{
    double nodes = lacking.nodes ? (double)leaf->supply.nodes / (double)lacking.nodes : 1;
    double tasks = lacking.tasks ? (double)leaf->supply.tasks / (double)lacking.tasks : 1;
    double gpus = lacking.gpus ? (double)leaf->supply.gpus / (double)lacking.gpus : 1;
    return MIN(MIN(nodes, tasks), MIN(gpus, 1));
}

/* Removes and returns the leaf that covers most of what the job lacks. Among the leaves that cover all of it,
 * the smallest is taken, so that larger leaves stay whole. */
static const struct leaf *take_leaf(leaf_vector *leaves, struct supply lacking)
{
    size_t best = 0;
    double best_coverage = -1;
    for (size_t i = 0; i < leaves->count; i++) {
        const struct leaf *leaf = leaves->items[i], *rival = leaves->items[best];
        double covered = coverage(leaf, lacking);
        bool is_tighter = leaf->supply.nodes != rival->supply.nodes
                              ? leaf->supply.nodes < rival->supply.nodes
                              : leaf->offers.items[0].rank < rival->offers.items[0].rank;
        if (covered > best_coverage || (covered == best_coverage && is_tighter)) {
            best = i;
            best_coverage = covered;
        }
    }
    const struct leaf *taken = leaves->items[best];
    leaves->items[best] = leaves->items[--leaves->count];
    return taken;
}

/* Chooses among the required nodes and the offers of the leaves. Earlier leaves are filled first. */
static bool choose_under(struct arena *arena, const struct search *search, const leaf_vector *leaves,
                         struct choice *choice)
{
    const struct demand *demand = search->demand;
    offer_vector *offers = &choice->offers;
    offers->count = 0;
    for (size_t i = 0; i < demand->required.count; i++)
        arena_push(arena, offers, search->all->items[i]);
    choice->best_rank = SIZE_MAX;
    vector_each (leaf, leaves) {
        vector_each (each, &(*leaf)->offers) {
            struct offer offer = *each;
            choice->best_rank = MIN(choice->best_rank, offer.rank);
            offer.rank = offers->count;
            arena_push(arena, offers, offer);
        }
    }
    if (!offers_choose(demand, offers) || offers->count < search->min_nodes)
        return false;
    mark_leaves(arena, demand, offers, &choice->leaves);
    choice->unwanted_gpu_nodes = count_unwanted_gpu_nodes(demand, offers);
    return true;
}

static bool choose_in_branch(struct arena *arena, const struct search *search, const struct branch *branch,
                             struct choice *choice)
{
    leaf_vector taken = { 0 }, spare = { 0 };
    struct supply lacking = search->lacking;
    vector_each (index, &branch->leaves) {
        const struct leaf *leaf = &search->leaves[*index];
        choice->free_nodes += leaf->supply.nodes;
        if (leaf->is_required)
            lacking = supply_less(lacking, leaf->supply);
        if (leaf->is_required || leaf->offers.count)
            arena_push(arena, leaf->is_required ? &taken : &spare, leaf);
    }
    if (taken.count < search->required_leaves || taken.count > search->max_leaves ||
        choice->free_nodes < search->lacking.nodes)
        return false;
    /* Offers that add up to enough may still be too many small ones for the job's count of nodes. The number
     * of leaves is then doubled for each further try. */
    for (size_t least = 0;; least = 2 * taken.count) {
        while (spare.count && taken.count < search->max_leaves &&
               (!is_nothing(lacking) || taken.count < least)) {
            const struct leaf *leaf =
                take_leaf(&spare, is_nothing(lacking) ? (struct supply){ .tasks = UINT32_MAX } : lacking);
            lacking = supply_less(lacking, leaf->supply);
            arena_push(arena, &taken, leaf);
        }
        if (is_nothing(lacking) && choose_under(arena, search, &taken, choice))
            return true;
        if (!spare.count || taken.count == search->max_leaves)
            return false;
    }
}

static bool is_better(const struct choice *a, const struct choice *b)
{
    int comparison = COMPARE(a->leaves, b->leaves);
    comparison = comparison ? comparison : COMPARE(a->unwanted_gpu_nodes, b->unwanted_gpu_nodes);
    comparison = comparison ? comparison : COMPARE(a->free_nodes, b->free_nodes);
    return comparison ? comparison < 0 : a->best_rank < b->best_rank;
}

static void sort_into_leaves(struct arena *arena, struct search *search, uint32_t max_weight)
{
    const struct demand *demand = search->demand;
    search->leaves = arena_alloc(arena, demand->inventory->fabric.leaf_count * sizeof *search->leaves);
    search->lacking = (struct supply){ search->min_nodes, demand->tasks, demand->loose_gpus };
    for (size_t i = 0; i < search->all->count; i++) {
        const struct offer *offer = &search->all->items[i];
        struct leaf *leaf = &search->leaves[leaf_of(demand, offer)];
        if (i < demand->required.count) {
            search->required_leaves += !leaf->is_required;
            leaf->is_required = true;
            search->lacking = supply_less(search->lacking, (struct supply){ 1, offer->tasks, offer->gpus });
        } else if (inventory_weight_of(offer->host) <= max_weight) {
            arena_push(arena, &leaf->offers, *offer);
            leaf->supply = (struct supply){ leaf->supply.nodes + 1, leaf->supply.tasks + offer->tasks,
                                            leaf->supply.gpus + offer->gpus };
        }
    }
}

static bool choose_up_to(struct arena *arena, struct search search, uint32_t max_weight, offer_vector *chosen)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct choice best = { 0 };
    uint32_t best_level = UINT32_MAX;
    sort_into_leaves(&scratch, &search, max_weight);
    vector_each (branch, &search.demand->inventory->fabric.branches) {
        struct choice choice = { 0 };
        if (branch->level > best_level)
            break;
        if (choose_in_branch(&scratch, &search, branch, &choice) &&
            (!best.leaves || is_better(&choice, &best))) {
            best = choice;
            best_level = branch->level;
        }
    }
    if (best.leaves)
        *chosen = (offer_vector){ arena_copy(arena, best.offers.items,
                                             best.offers.count * sizeof *best.offers.items),
                                  best.offers.count };
    return best.leaves;
}

bool switches_choose(struct arena *arena, const struct demand *demand, const offer_vector *all,
                     uint32_t max_leaves, offer_vector *chosen)
{
    uint32_t weight = highest_weight(demand, chosen);
    struct search search = { demand, all, .max_leaves = max_leaves ? max_leaves : SIZE_MAX,
                             .min_nodes = MIN(chosen->count, demand->wanted_nodes) };
    if (choose_up_to(arena, search, weight, chosen) || choose_up_to(arena, search, UINT32_MAX, chosen))
        return true;
    search.min_nodes = demand->min_nodes;
    return demand->min_nodes < demand->wanted_nodes && choose_up_to(arena, search, UINT32_MAX, chosen);
}
