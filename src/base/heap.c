#include "base/heap.h"

static struct heap_link *at(const struct heap *heap, size_t place)
{
    return heap->links.items[place - 1];
}

static void put(struct heap *heap, size_t place, struct heap_link *link)
{
    heap->links.items[place - 1] = link;
    link->place = place;
}

void heap_place(struct heap *heap, struct heap_link *link)
{
    if (!link->place) {
        vector_push(&heap->links, link);
        link->place = heap->links.count;
    }
    size_t place = link->place;
    for (; place > 1 && heap->comes_before(link, at(heap, place / 2)); place /= 2)
        put(heap, place, at(heap, place / 2));
    for (size_t child; (child = 2 * place) <= heap->links.count; place = child) {
        child += child < heap->links.count && heap->comes_before(at(heap, child + 1), at(heap, child));
        if (!heap->comes_before(at(heap, child), link))
            break;
        put(heap, place, at(heap, child));
    }
    put(heap, place, link);
}

void heap_remove(struct heap *heap, struct heap_link *link)
{
    if (!link->place)
        return;
    struct heap_link *last = at(heap, heap->links.count);
    heap->links.count--;
    if (last != link) {
        put(heap, link->place, last);
        heap_place(heap, last);
    }
    link->place = 0;
}

struct heap_link *heap_first(const struct heap *heap)
{
    return heap->links.count ? at(heap, 1) : NULL;
}

void heap_free(struct heap *heap)
{
    vector_free(&heap->links);
}
