#include "controller/loop/entry_map.h"

#include "controller/loop/open_commit.h"

static void remember(void *map, const struct entry *entry)
{
    void *earlier = map_get_text(map, entry->key);
    map_put_text(map, entry->key, entry->record ? record_clone(entry->type, entry->record) : NULL);
    free(earlier);
}

bool entry_map_load(struct map *map, struct store *store, const struct record_type *type, struct error *err)
{
    return store_load_entries(store, type, remember, map, err);
}

void entry_map_put(struct map *map, struct controller *controller, const struct entry *entry)
{
    batch_put_entry(open_commit_batch(controller), entry);
    remember(map, entry);
}
