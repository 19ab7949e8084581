/* The rows of a query's result are read here, and any damaged records among them are set aside. */
#include "store/database.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/log.h"

#include <string.h>

struct rows rows_open(struct store *store, const char *table, const struct statement *query)
{
    store->engine->calls->query(store->engine, query);
    return (struct rows){ .store = store, .table = table };
}

bool rows_next(struct rows *rows)
{
    struct engine *engine = rows->store->engine;
    rows->width = engine->calls->next_row(engine, rows->cells);
    rows->store->progress++;
    rows->count += rows->width > 0;
    return rows->width;
}

int64_t rows_number(const struct rows *rows, size_t column)
{
    return rows->cells[column].number.value;
}

static void *note_damage(struct rows *rows)
{
    struct bytes record = rows->cells[0].bytes;
    arena_push(&rows->arena, &rows->damaged,
               (struct bytes){ arena_copy(&rows->arena, record.data, record.size), record.size });
    return NULL;
}

const char *rows_payload(struct rows *rows, struct arena *arena, size_t *size)
{
    struct bytes data = rows->cells[0].bytes;
    if (!unseal(&data))
        return note_damage(rows);
    *size = data.size;
    return arena_copy(arena, data.data, data.size);
}

void *rows_record(struct rows *rows, const struct codec *codec, struct arena *arena)
{
    struct bytes encoded = rows->cells[0].bytes;
    if (!encoded.data)
        return NULL;
    void *record = unseal(&encoded) ? codec_decode(codec, encoded, arena, NULL) : NULL;
    return record ? record : note_damage(rows);
}

/* If the commit fails, the records stay where they are, and will be found and skipped again. */
static void set_aside(struct rows *rows)
{
    struct batch batch = { 0 };
    const char *removal = arena_printf(&rows->arena, "DELETE FROM %s WHERE record = ?1", rows->table);
    struct bytes table = { rows->table, strlen(rows->table) };
    vector_each (record, &rows->damaged) {
        batch_add(&batch, STATEMENT("INSERT INTO set_aside VALUES (?1, ?2, ?3)", NUMBER(clock_wall_ms()),
                                    BYTES(table), BYTES(*record)));
        batch_add(&batch, STATEMENT(removal, BYTES(*record)));
    }
    struct error err;
    bool moved = store_commit(rows->store, &batch, &err);
    rows->store->has_skipped_damage = true;
    if (moved)
        rows->store->damaged_count += rows->damaged.count;
    log_error("found %zu damaged record%s in the table %s of %s; %s", rows->damaged.count,
              text_plural(rows->damaged.count), rows->table, store_name(rows->store),
              moved ? "see the table set_aside, and check the disk" : err.text);
    batch_free(&batch);
}

bool store_has_had_damage(const struct store *store)
{
    return store->damaged_count || store->has_skipped_damage;
}

bool rows_close(struct rows *rows, struct error *err)
{
    bool fine = engine_finish(rows->store->engine, err);
    if (fine && rows->damaged.count)
        set_aside(rows);
    arena_free(&rows->arena);
    return fine;
}

bool rows_read_number(struct store *store, const struct statement *query, struct maybe *number,
                      struct error *err)
{
    struct rows rows = rows_open(store, NULL, query);
    *number = rows_next(&rows) ? rows.cells[0].number : (struct maybe){ 0 };
    return rows_close(&rows, err);
}
