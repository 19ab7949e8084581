#include "core/leases.h"

#include "base/number.h"

#include <string.h>

struct node_lease {
    struct heap_link link;
    int64_t end_ms;
    char node[];
};

static struct node_lease *lease_at(const struct heap_link *link)
{
    return CONTAINER_OF(link, struct node_lease, link);
}

static bool ends_before(const struct heap_link *a, const struct heap_link *b)
{
    return lease_at(a)->end_ms < lease_at(b)->end_ms;
}

/* A node counts its lease from when it asked for the renewal, which is earlier than the controller's count.
 * The margin also allows for a slow clock on the node, and for the time that freezing the jobs takes. */
static int64_t with_margin_ms(uint32_t length_s)
{
    int64_t length_ms = length_s * INT64_C(1000);
    return length_ms + length_ms / 10 + 500;
}

static void drop(struct leases *leases, struct node_lease *lease)
{
    heap_remove(&leases->by_end, &lease->link);
    map_put_text(&leases->by_node, lease->node, NULL);
    free(lease);
}

void leases_renew(struct leases *leases, const char *node, int64_t now_ms, uint32_t length_s)
{
    struct node_lease *lease = map_get_text(&leases->by_node, node);
    if (!length_s) {
        if (lease)
            drop(leases, lease);
        return;
    }
    if (!lease) {
        size_t size = strlen(node) + 1;
        lease = xcalloc(1, sizeof *lease + size);
        memcpy(lease->node, node, size);
        map_put_text(&leases->by_node, node, lease);
    }
    lease->end_ms = MAX(lease->end_ms, now_ms + with_margin_ms(length_s));
    leases->by_end.comes_before = ends_before;
    heap_place(&leases->by_end, &lease->link);
}

const char *leases_take_expired(struct leases *leases, int64_t now_ms, struct arena *arena)
{
    const struct heap_link *first = heap_first(&leases->by_end);
    if (!first || lease_at(first)->end_ms > now_ms)
        return NULL;
    const char *node = arena_strdup(arena, lease_at(first)->node);
    drop(leases, lease_at(first));
    return node;
}

void leases_free(struct leases *leases)
{
    heap_free(&leases->by_end);
    map_free(&leases->by_node, free);
}
