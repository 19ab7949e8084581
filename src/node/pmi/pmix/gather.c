/* This file gathers the fences that involve only some of the ranks. Only the main thread runs this code. */
#include "node/pmi/pmix/parts.h"

#include "base/map.h"

struct gathering {
    size_t nodes_awaited;
    VECTOR(struct pmi_note) answers;
    struct buffer data;
};

/* The open fences, keyed by their members. The library runs one fence at a time for any one set of ranks. */
static struct map gatherings;

static size_t count_nodes(const struct pmi_world *world, const u32_vector *ranks)
{
    AUTO_FREE bool *seen = xcalloc(world->nodes.count, sizeof *seen);
    size_t count = 0;
    vector_each (rank, ranks) {
        if (*rank >= world->node_of_rank.count)
            continue;
        count += !seen[world->node_of_rank.items[*rank]];
        seen[world->node_of_rank.items[*rank]] = true;
    }
    return count;
}

void gather_part(const struct pmi_world *world, const struct pmi_note *part)
{
    size_t key_size = part->ranks.count * sizeof *part->ranks.items;
    if (!key_size)
        return;
    struct gathering *gathering = map_get(&gatherings, part->ranks.items, key_size);
    if (!gathering) {
        gathering = xcalloc(1, sizeof *gathering);
        gathering->nodes_awaited = count_nodes(world, &part->ranks);
        map_put(&gatherings, part->ranks.items, key_size, gathering);
    }
    vector_push(&gathering->answers, { .to = part->from, .call = part->call });
    buffer_append(&gathering->data, part->data.data, part->data.size);
    if (gathering->answers.count < gathering->nodes_awaited)
        return;

    vector_each (answer, &gathering->answers) {
        answer->data = buffer_bytes(&gathering->data);
        relay_send(MSG_PMIX_ANSWER, answer);
    }
    map_put(&gatherings, part->ranks.items, key_size, NULL);
    vector_free(&gathering->answers);
    buffer_free(&gathering->data);
    free(gathering);
}
