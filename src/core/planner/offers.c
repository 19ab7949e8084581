#include "core/planner/offers.h"

#include "base/hostlist.h"

static int compare_offers(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;
    if (a->gpus != b->gpus)
        return COMPARE(b->gpus, a->gpus);
    if (a->tasks != b->tasks)
        return COMPARE(b->tasks, a->tasks);
    return a->is_low_on_memory != b->is_low_on_memory ? COMPARE(a->is_low_on_memory, b->is_low_on_memory)
                                                      : COMPARE(a->rank, b->rank);
}

static int compare_names(const void *left, const void *right)
{
    return hostlist_compare(host_name(((const struct offer *)left)->host),
                            host_name(((const struct offer *)right)->host));
}

bool offers_choose(const struct demand *demand, offer_vector *offers)
{
    size_t required = demand->required.count, count = 0;
    if (offers->count > required + 1)
        qsort(offers->items + required, offers->count - required, sizeof *offers->items, compare_offers);
    uint64_t tasks = 0, gpus = 0;
    for (; count < MIN(offers->count, demand->max_nodes); count++) {
        if (count >= demand->wanted_nodes && tasks >= demand->tasks && gpus >= demand->loose_gpus)
            break;
        tasks += offers->items[count].tasks;
        gpus += offers->items[count].gpus;
    }
    offers->count = count;
    vector_sort(offers, compare_names);
    return count >= demand->min_nodes && tasks >= demand->tasks && gpus >= demand->loose_gpus;
}
