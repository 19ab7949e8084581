/* This file defines the store's tables, as a list of upgrade steps. Never change a step that has been
 * released: add another. */
#include "store/database.h"

#include "base/text.h"

#include <string.h>

/* Each `record` column holds a message of wire/schema/, or a script, followed by a checksum. The other
 * columns repeat the values that queries search by. A `position` numbers the rows in the order in which they
 * were written. */
static const char *const steps[] = {
    "CREATE TABLE cluster (epoch INTEGER NOT NULL, next_id INTEGER NOT NULL);"
    "INSERT INTO cluster VALUES (0, 1);"
    "CREATE TABLE live_jobs (id INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE history (position INTEGER PRIMARY KEY, id INTEGER NOT NULL, array_id INTEGER, task INTEGER,"
    " uid INTEGER NOT NULL, state INTEGER NOT NULL, end_ms INTEGER NOT NULL,"
    " submit_ms INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX history_by_id ON history (id, position);"
    "CREATE INDEX history_by_array ON history (array_id, position) WHERE array_id IS NOT NULL;"
    "CREATE INDEX history_by_end ON history (end_ms, position, submit_ms);"
    "CREATE INDEX history_by_user ON history (uid, end_ms, position, submit_ms);"
    "CREATE TABLE steps (position INTEGER PRIMARY KEY, job INTEGER NOT NULL, end_ms INTEGER NOT NULL,"
    " record BLOB NOT NULL);"
    "CREATE INDEX steps_by_job ON steps (job, position);"
    "CREATE TABLE series (position INTEGER PRIMARY KEY, job INTEGER NOT NULL, attempt INTEGER NOT NULL,"
    " end_ms INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX series_by_job ON series (job);"
    "CREATE TABLE events (position INTEGER PRIMARY KEY, end_ms INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE TABLE entries (kind BLOB NOT NULL, key BLOB NOT NULL, record BLOB NOT NULL,"
    " PRIMARY KEY (kind, key));"
    "CREATE TABLE arrays (id INTEGER PRIMARY KEY, end_ms INTEGER, record BLOB NOT NULL);"
    "CREATE INDEX arrays_by_end ON arrays (end_ms);"
    "CREATE TABLE nodes (name BLOB PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE partition_overrides (position INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE payloads (hash BLOB PRIMARY KEY, used_ms INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX payloads_by_use ON payloads (used_ms);"
    "CREATE TABLE retry_keys (position INTEGER PRIMARY KEY, uid INTEGER NOT NULL, end_ms INTEGER NOT NULL,"
    " key BLOB NOT NULL);"
    "CREATE INDEX retry_keys_by_key ON retry_keys (key);"
    "CREATE TABLE set_aside (found_ms INTEGER NOT NULL, source BLOB NOT NULL, record BLOB NOT NULL);"
    "CREATE TABLE probe (filler BLOB NOT NULL);",

    /* A `serial` numbers the rows of one ring. The rows about nodes' states have the uid -1. */
    "CREATE TABLE audit (position INTEGER PRIMARY KEY, ring BLOB NOT NULL, serial INTEGER NOT NULL,"
    " uid INTEGER NOT NULL, at_ms INTEGER NOT NULL, record BLOB NOT NULL);"
    "CREATE INDEX audit_by_ring ON audit (ring, serial);"
    "CREATE INDEX audit_by_user ON audit (uid, position);",
};

int64_t layout_latest(void)
{
    return COUNT_OF(steps);
}

bool layout_check(struct store *store, struct error *err)
{
    return store->engine->calls->read_format(store->engine, &store->format, err) &&
           (store->format <= layout_latest() ||
            error_set(err, ERR_UNSUPPORTED,
                      "%s is from a newer release of rota (its format is %" PRId64
                      ", and this release reads up "
                      "to %" PRId64
                      "); it is untouched, so run the newer release, or choose another folder with --dir",
                      store_name(store), store->format, layout_latest()));
}

bool layout_upgrade(struct store *store, int64_t format, struct error *err)
{
    AUTO_BUFFER struct buffer statements = { 0 };
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        if ((int64_t)step >= store->format && (int64_t)step < format)
            buffer_add(&statements, steps[step]);
    }
    if (!store->engine->calls->upgrade(store->engine, buffer_text(&statements), format, err))
        return false;
    store->format = format;
    return true;
}

string_vector layout_tables(int64_t format, struct arena *arena)
{
    string_vector tables = { 0 };
    for (size_t step = 0; step < COUNT_OF(steps) && (int64_t)step < format; step++) {
        string_vector statements = text_split(arena, steps[step], ";");
        vector_each (statement, &statements) {
            const char *name = text_after(*statement, "CREATE TABLE ");
            if (name)
                arena_push(arena, &tables, arena_copy(arena, name, strcspn(name, " ")));
        }
    }
    return tables;
}
