#include "model/folded_allocs.h"

#include "base/hostlist.h"
#include "base/map.h"

RECORD_TYPE(folded_allocs, FIELD(folded_allocs, nodes), FIELD_VECTOR_OF(folded_allocs, kinds, node_alloc),
            FIELD(folded_allocs, stretch_kinds), FIELD(folded_allocs, stretch_lengths));

/* `indices` leads from a kind's fingerprint to its index. */
static uint32_t find_or_add_kind(struct arena *arena, struct folded_allocs *folded, struct map *indices,
                                 struct node_alloc kind)
{
    kind.node = NULL;
    kind.gpu_uuids = (string_vector){ 0 };
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&node_alloc_type, &kind, &key);
    uint32_t *index = map_get(indices, key.data, key.size);
    if (!index) {
        index = arena_new(arena, uint32_t);
        *index = (uint32_t)folded->kinds.count;
        map_put(indices, key.data, key.size, index);
        arena_push(arena, &folded->kinds, kind);
    }
    return *index;
}

struct folded_allocs folded_allocs_of(struct arena *arena, const struct allocation *allocation)
{
    struct folded_allocs folded = { 0 };
    struct map indices = { 0 };
    string_vector names = { 0 };
    vector_each (alloc, &allocation->node_allocs) {
        arena_push(arena, &names, alloc->node);
        uint32_t kind = find_or_add_kind(arena, &folded, &indices, *alloc);
        size_t stretches = folded.stretch_kinds.count;
        if (stretches && folded.stretch_kinds.items[stretches - 1] == kind) {
            folded.stretch_lengths.items[stretches - 1]++;
        } else {
            arena_push(arena, &folded.stretch_kinds, kind);
            arena_push(arena, &folded.stretch_lengths, 1);
        }
    }
    map_free(&indices, NULL);
    AUTO_BUFFER struct buffer nodes = { 0 };
    hostlist_fold(&names, &nodes);
    folded.nodes = arena_strdup(arena, buffer_text(&nodes));
    return folded;
}

bool folded_allocs_unfold(struct arena *arena, const struct folded_allocs *folded, uint32_t index,
                          struct allocation *allocation)
{
    string_vector names = { 0 };
    if (allocation->node_allocs.count != 1 || !folded->nodes ||
        folded->stretch_kinds.count != folded->stretch_lengths.count ||
        !hostlist_expand(arena, folded->nodes, &names, &(struct error){ 0 }) || index >= names.count)
        return false;
    struct node_alloc *allocs = arena_alloc(arena, names.count * sizeof *allocs);
    size_t count = 0;
    for (size_t i = 0; i < folded->stretch_kinds.count; i++) {
        uint32_t kind = folded->stretch_kinds.items[i], length = folded->stretch_lengths.items[i];
        if (kind >= folded->kinds.count || length > names.count - count)
            return false;
        for (size_t end = count + length; count < end; count++) {
            allocs[count] = folded->kinds.items[kind];
            allocs[count].node = names.items[count];
        }
    }
    if (count != names.count)
        return false;
    allocs[index] = allocation->node_allocs.items[0];
    allocation->node_allocs = (typeof(allocation->node_allocs)){ allocs, count };
    return true;
}
