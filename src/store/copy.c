/* Backing up, restoring and changing engines are all one copy, row by row, in the format of the source. */
#include "store/database.h"

#include "os/clock.h"
#include "wire/restore_messages.h"

static const char *insertion(const char *table, size_t width, struct arena *arena)
{
    const char *sql = arena_printf(arena, "INSERT INTO %s VALUES (?1", table);
    for (size_t i = 2; i <= width; i++)
        sql = arena_printf(arena, "%s, ?%zu", sql, i);
    return arena_printf(arena, "%s)", sql);
}

static bool copy_table(struct store *from, struct engine *to, const char *table, uint64_t *row_count,
                       struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    to->calls->write(to, PLAIN_STATEMENT(arena_printf(&arena, "DELETE FROM %s", table)));
    struct rows rows =
        rows_open(from, table, PLAIN_STATEMENT(arena_printf(&arena, "SELECT * FROM %s", table)));
    for (const char *sql = NULL; !engine_has_failed(to) && rows_next(&rows);) {
        sql = sql ? sql : insertion(table, rows.width, &arena);
        to->calls->write(to, &(struct statement){ sql, rows.cells, rows.width });
    }
    *row_count += rows.count;
    return rows_close(&rows, err);
}

/* A copy that fails leaves the tables, but no controller has led there, so it can be tried again. */
static bool check_unused(struct store *to, int64_t format, struct error *err)
{
    struct maybe epoch = { 0 };
    if (to->format && !rows_read_number(to, PLAIN_STATEMENT("SELECT epoch FROM cluster"), &epoch, err))
        return false;
    return (!epoch.value && to->format <= format) ||
           error_set(err, ERR_INVALID,
                     "%s holds a cluster already; empty the database, or move only rota.db* aside, as the "
                     "rest of the folder keeps track of running jobs",
                     store_name(to));
}

static void mark_as_backup(struct engine *target)
{
    struct batch batch = { 0 };
    batch_put_entry(&batch, &(struct entry){ &store_home_type, STORE_HOME_KEY,
                                             &(struct store_home){ .is_backup = true } });
    vector_each (write, &batch.writes)
        target->calls->write(target, *write);
    batch_free(&batch);
}

bool store_copy(struct store *from, struct store *to, uint64_t *row_count, struct error *err)
{
    if (store_is_empty(from))
        return error_set(err, ERR_INVALID, "%s holds no cluster; name a backup, or a cluster's rota.db",
                         store_name(from));
    if (!check_unused(to, from->format, err) || !layout_upgrade(to, from->format, err))
        return false;
    struct engine *source = from->engine, *target = to->engine;
    source->calls->write(source, PLAIN_STATEMENT(source->calls->begin_snapshot));
    target->calls->write(target, PLAIN_STATEMENT("BEGIN"));
    AUTO_ARENA struct arena arena = { 0 };
    string_vector tables = layout_tables(from->format, &arena);
    bool read = true;
    *row_count = 0;
    vector_each (table, &tables)
        read = read && copy_table(from, target, *table, row_count, err);
    mark_as_backup(target);
    /* Agents may have met later epochs than a backup's. No cluster restarts once a second for long. */
    target->calls->write(target,
                         STATEMENT("UPDATE cluster SET epoch = CASE WHEN epoch < ?1 THEN ?1 ELSE epoch END",
                                   NUMBER(clock_wall_ms() / 1000)));
    struct error ignored;
    source->calls->write(source, PLAIN_STATEMENT("ROLLBACK"));
    engine_finish(source, &ignored);
    target->calls->write(target, PLAIN_STATEMENT(read ? "COMMIT" : "ROLLBACK"));
    return engine_finish(target, read ? err : &ignored) && read;
}
