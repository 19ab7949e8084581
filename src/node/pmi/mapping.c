#include "node/pmi/mapping.h"

#include "base/text.h"
#include "node/pmi/keys.h"

/* Returns the length of the shortest prefix that gives the whole sequence when it is repeated. */
static size_t shortest_period(const uint32_t *items, size_t count)
{
    /* border[n] is the length of the longest proper prefix of the first n items that is also their suffix. */
    AUTO_FREE size_t *border = xcalloc(count + 1, sizeof *border);
    for (size_t i = 1; i < count; i++) {
        size_t length = border[i];
        while (length && items[i] != items[length])
            length = border[length];
        border[i + 1] = length + (items[i] == items[length]);
    }
    return count - border[count];
}

static size_t run_length(const uint32_t *items, size_t count)
{
    size_t length = 0;
    while (length < count && items[length] == items[0])
        length++;
    return length;
}

const char *pmi_mapping_vector(struct arena *arena, const u32_vector *node_of_rank)
{
    const uint32_t *nodes = node_of_rank->items;
    size_t count = shortest_period(nodes, node_of_rank->count);
    AUTO_BUFFER struct buffer text = { 0 };
    buffer_add(&text, "(vector");
    for (size_t rank = 0; rank < count;) {
        uint32_t first = nodes[rank], spanned = 0;
        size_t each = run_length(nodes + rank, count - rank);
        for (;
             rank < count && nodes[rank] == first + spanned && run_length(nodes + rank, count - rank) == each;
             rank += each)
            spanned++;
        buffer_printf(&text, ",(%u,%u,%zu)", first, spanned, each);
    }
    buffer_add(&text, ")");
    /* MPICH reads a reply into a buffer of a value's size, so the reply's other words must fit too. */
    return text.size < PMI_VALUE_BYTES - 64 ? arena_strdup(arena, text.data) : NULL;
}

const char *pmi_mapping_by_node(struct arena *arena, const u32_vector *node_of_rank, size_t node_count)
{
    u32_vector *ranks = arena_alloc(arena, node_count * sizeof *ranks);
    for (uint32_t rank = 0; rank < node_of_rank->count; rank++)
        arena_push(arena, &ranks[node_of_rank->items[rank]], rank);
    string_vector lists = { 0 };
    for (size_t node = 0; node < node_count; node++)
        arena_push(arena, &lists, pmi_mapping_list(arena, &ranks[node]));
    return text_join(arena, &lists, ";");
}

u32_vector pmi_mapping_ranks_on(struct arena *arena, const u32_vector *node_of_rank, uint32_t node)
{
    u32_vector ranks = { 0 };
    for (uint32_t rank = 0; rank < node_of_rank->count; rank++) {
        if (node_of_rank->items[rank] == node)
            arena_push(arena, &ranks, rank);
    }
    return ranks;
}

const char *pmi_mapping_list(struct arena *arena, const u32_vector *ranks)
{
    AUTO_BUFFER struct buffer text = { 0 };
    vector_each (rank, ranks) {
        buffer_separate(&text, ",");
        buffer_printf(&text, "%u", *rank);
    }
    return arena_strdup(arena, buffer_text(&text));
}
