#include "core/planner/gpu_choice.h"

enum {
    /* Only this many candidates are compared, because the search takes cubic time. A set is then one word. */
    MAX_CANDIDATES = 64,
};

struct link_table {
    size_t count;
    uint8_t between[MAX_CANDIDATES][MAX_CANDIDATES];
};

/* A set of candidates, with a bit for each index. */
struct gpu_set {
    uint64_t members;
    uint32_t inner; /* The sum of the links between members. */
    uint32_t cut;   /* The sum of the links from a member to a candidate that is left free. */
};

/* Returns false if all the links are equal, so that there is nothing to choose. */
static bool read_links(const gpu_vector *gpus, const u32_vector *candidates, struct link_table *links)
{
    bool differ = false;
    links->count = MIN(candidates->count, MAX_CANDIDATES);
    for (size_t a = 0; a < links->count; a++) {
        links->between[a][a] = 0;
        for (size_t b = 0; b < a; b++) {
            uint32_t link = gpu_link_to(&gpus->items[candidates->items[a]], candidates->items[b]);
            links->between[a][b] = links->between[b][a] = (uint8_t)MIN(link, UINT8_MAX);
            differ |= links->between[a][b] != links->between[1][0];
        }
    }
    return differ;
}

/* Starts from one GPU, and adds the GPU with the best links to the set until the set is large enough. */
static struct gpu_set grow(const struct link_table *links, size_t first, size_t count)
{
    struct gpu_set set = { 0 };
    uint32_t to_set[MAX_CANDIDATES] = { 0 };
    for (size_t next = first; count; count--) {
        size_t added = next;
        set.members |= UINT64_C(1) << added;
        set.inner += to_set[added];
        set.cut = 0;
        for (size_t other = 0; other < links->count; other++) {
            if (set.members >> other & 1)
                continue;
            to_set[other] += links->between[added][other];
            set.cut += to_set[other];
            next = next == added || to_set[other] > to_set[next] ? other : next;
        }
    }
    return set;
}

void gpu_choice_narrow(const struct host *host, u32_vector *candidates, size_t count)
{
    const gpu_vector *gpus = &host->stored->gpus;
    struct link_table links;
    if (count >= candidates->count)
        return;
    if (count < MAX_CANDIDATES && candidates->items[candidates->count - 1] < gpus->count &&
        read_links(gpus, candidates, &links)) {
        struct gpu_set best = grow(&links, 0, count);
        for (size_t first = 1; first < links.count; first++) {
            struct gpu_set set = grow(&links, first, count);
            if (set.inner != best.inner ? set.inner > best.inner : set.cut < best.cut)
                best = set;
        }
        for (size_t i = 0; i < count; i++, best.members &= best.members - 1)
            candidates->items[i] = candidates->items[__builtin_ctzll(best.members)];
    }
    candidates->count = count;
}
