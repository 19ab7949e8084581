/* This file reads all of the live state, which a controller does when it starts. */
#include "store/database.h"

#include "wire/entries.h"

#include <string.h>

static bool load_table(struct store *store, const char *table, const char *sql, const struct codec *codec,
                       const struct store_loader *loader, void *context, struct error *err)
{
    struct rows rows = rows_open(store, table, PLAIN_STATEMENT(sql));
    while (rows_next(&rows)) {
        AUTO_ARENA struct arena arena = { 0 };
        const void *record = rows_record(&rows, codec, &arena);
        if (!record)
            continue;
        if (codec == &node_codec)
            loader->node(context, record);
        else if (codec == &partition_command_codec)
            loader->override(context, record);
        else if (codec == &array_codec)
            loader->array(context, record);
        else
            loader->job(context, record);
    }
    return rows_close(&rows, err);
}

static const char *text_of(const struct cell *cell, struct arena *arena)
{
    return arena_copy(arena, cell->bytes.data, cell->bytes.size);
}

bool store_load_entries(struct store *store, const struct record_type *type,
                        void (*take)(void *context, const struct entry *entry), void *context,
                        struct error *err)
{
    const char *name = type ? entry_kind_of(type)->name : "";
    struct bytes wanted = { name, strlen(name) };
    struct rows rows = rows_open(
        store, "entries",
        type ? STATEMENT("SELECT record, kind, key FROM entries WHERE kind = ?1 ORDER BY key", BYTES(wanted))
             : PLAIN_STATEMENT("SELECT record, kind, key FROM entries ORDER BY kind, key"));
    while (rows_next(&rows)) {
        AUTO_ARENA struct arena arena = { 0 };
        const struct entry_kind *kind = entry_kind_named(text_of(&rows.cells[1], &arena));
        const void *record = kind ? rows_record(&rows, &kind->codec, &arena) : NULL;
        if (record)
            take(context, &(struct entry){ kind->codec.type, text_of(&rows.cells[2], &arena), record });
    }
    return rows_close(&rows, err);
}

bool store_load(struct store *store, const struct store_loader *loader, void *context, struct error *err)
{
    struct maybe next_id;
    if (!rows_read_number(store, PLAIN_STATEMENT("SELECT next_id FROM cluster"), &next_id, err))
        return false;
    loader->begin(context, (uint64_t)next_id.value);
    return store_load_entries(store, NULL, loader->entry, context, err) &&
           load_table(store, "nodes", "SELECT record FROM nodes", &node_codec, loader, context, err) &&
           load_table(store, "partition_overrides",
                      "SELECT record FROM partition_overrides ORDER BY position", &partition_command_codec,
                      loader, context, err) &&
           load_table(store, "arrays", "SELECT record FROM arrays WHERE end_ms IS NULL", &array_codec, loader,
                      context, err) &&
           load_table(store, "live_jobs", "SELECT record FROM live_jobs ORDER BY id", &job_codec, loader,
                      context, err);
}
