#include "store/database.h"

#include <errno.h>
#include <string.h>

enum {
    FIRST_BLOB_PARAMETER = 11
};

bool database_fail(const struct store *store, struct error *err)
{
    int code = sqlite3_errcode(store->db), cause = sqlite3_system_errno(store->db);
    bool no_room = code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG);
    if (code == SQLITE_FULL || no_room)
        return error_set(err, ERR_STORE, "the disk that holds %s is full; free some space there",
                         store->path);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return error_set(err, ERR_STORE,
                         "%s is damaged (%s); restore a copy, or move it away to start afresh", store->path,
                         sqlite3_errmsg(store->db));
    if (code == SQLITE_BUSY)
        return error_set(err, ERR_STORE, "another program has locked %s; close it there", store->path);
    return error_set(err, ERR_STORE, "cannot use %s: %s%s%s; check the disk and the file's permissions",
                     store->path, sqlite3_errmsg(store->db), cause ? ": " : "", cause ? strerror(cause) : "");
}

sqlite3_stmt *database_start(struct store *store, int statement, const struct maybe *numbers,
                             size_t number_count, const struct bytes *blobs, size_t blob_count)
{
    sqlite3_stmt *prepared = store->statements[statement];
    for (size_t i = 0; i < number_count; i++) {
        if (numbers[i].set)
            sqlite3_bind_int64(prepared, 1 + (int)i, numbers[i].value);
    }
    for (size_t i = 0; i < blob_count; i++) {
        if (blobs[i].data)
            sqlite3_bind_blob64(prepared, FIRST_BLOB_PARAMETER + (int)i, blobs[i].data, blobs[i].size,
                                SQLITE_STATIC);
    }
    return prepared;
}

void database_reset(sqlite3_stmt **statement)
{
    sqlite3_reset(*statement);
    sqlite3_clear_bindings(*statement);
}

bool database_step(const struct store *store, sqlite3_stmt *statement, bool *found, struct error *err)
{
    int result = sqlite3_step(statement);
    *found = result == SQLITE_ROW;
    return *found || result == SQLITE_DONE || database_fail(store, err);
}

void *database_decode(const struct store *store, sqlite3_stmt *statement, const struct codec *codec,
                      struct arena *arena, struct error *err)
{
    struct bytes encoded = { .data = sqlite3_column_blob(statement, 0) };
    encoded.size = (size_t)sqlite3_column_bytes(statement, 0);
    void *record = codec_decode(codec, encoded, arena, NULL);
    if (record && (codec != &job_codec || ((struct job *)record)->spec))
        return record;
    error_fill(err, ERR_STORE, "%s has a damaged %s record; restore a copy", store->path, codec->type->name);
    return NULL;
}
