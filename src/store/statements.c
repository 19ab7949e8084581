/* Parameters from ?1 are numbers, and those from ?11 are blobs. A query gives its record first. */
#include "store/database.h"

#define IN_STATES "(?3 >> state) & 1"

const char *const statement_texts[STATEMENT_COUNT] = {
    [WRITE_LIVE_JOB] = "REPLACE INTO live_jobs (id, record) VALUES (?1, ?11)",
    [WRITE_JOB_GONE] = "DELETE FROM live_jobs WHERE id = ?1",
    [WRITE_ATTEMPT] = "INSERT INTO history (id, array_id, task, uid, state, end_ms, record)"
                      " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?11)",
    [WRITE_STEP] = "INSERT INTO steps (job, record) VALUES (?1, ?11)",
    [WRITE_SERIES] = "INSERT INTO series (job, attempt, record) VALUES (?1, ?2, ?11)",
    [WRITE_ARRAY] = "REPLACE INTO arrays (id, ended, record) VALUES (?1, ?2, ?11)",
    [WRITE_NODE] = "REPLACE INTO nodes (name, record) VALUES (?11, ?12)",
    [WRITE_NODE_GONE] = "DELETE FROM nodes WHERE name = ?11",
    [WRITE_OVERRIDES_GONE] = "DELETE FROM partition_overrides",
    [WRITE_OVERRIDE] = "INSERT INTO partition_overrides (record) VALUES (?11)",
    [WRITE_ENTRY] = "REPLACE INTO entries (kind, key, record) VALUES (?11, ?12, ?13)",
    [WRITE_ENTRY_GONE] = "DELETE FROM entries WHERE kind = ?11 AND key = ?12",
    [WRITE_PAYLOAD] = "INSERT OR IGNORE INTO payloads (hash, data) VALUES (?11, ?12)",
    [WRITE_RETRY_KEY] = "INSERT INTO retry_keys (id, uid, submit_ms, key) VALUES (?1, ?2, ?3, ?11)",
    /* Two go for each that comes, so the table shrinks again after a burst. */
    [WRITE_RETRY_KEYS_EXPIRED] = "DELETE FROM retry_keys WHERE submit_ms < ?1"
                                 " AND id IN (SELECT id FROM retry_keys ORDER BY id LIMIT 2)",
    [WRITE_NEXT_ID] = "UPDATE cluster SET next_id = ?1 WHERE next_id < ?1",
    [WRITE_PROBE] = "REPLACE INTO probe (id, filler) VALUES (1, randomblob(?1))",

    [QUERY_BEGIN] = "BEGIN IMMEDIATE",
    [QUERY_COMMIT] = "COMMIT",
    [QUERY_NEW_EPOCH] = "UPDATE cluster SET epoch = epoch + 1 RETURNING epoch",
    [QUERY_NEXT_ID] = "SELECT next_id FROM cluster",
    [QUERY_ENTRIES] = "SELECT record, kind, key FROM entries WHERE kind = coalesce(?11, kind) ORDER BY 2, 3",
    [QUERY_NODES] = "SELECT record FROM nodes",
    [QUERY_OVERRIDES] = "SELECT record FROM partition_overrides ORDER BY position",
    [QUERY_LIVE_ARRAYS] = "SELECT record FROM arrays WHERE NOT ended",
    [QUERY_LIVE_JOBS] = "SELECT record FROM live_jobs ORDER BY id",
    [QUERY_PAYLOAD] = "SELECT data FROM payloads WHERE hash = ?11",
    /* Asked only after a lost reply, so a scan from the newest is cheaper than an index on every submission.
     */
    [QUERY_RETRY] = "SELECT id FROM retry_keys WHERE uid = ?1 AND key = ?11 ORDER BY id DESC LIMIT 1",
    [QUERY_ARRAY] = "SELECT record FROM arrays WHERE id = ?1",
    [QUERY_LAST_ATTEMPT] = "SELECT record FROM history WHERE id = ?1 ORDER BY position DESC LIMIT 1",
    [QUERY_SERIES] = "SELECT record FROM series WHERE job = ?1 AND attempt = ?2",
    [QUERY_STEPS] = "SELECT record, position FROM steps WHERE job = ?1 AND position > ?2 ORDER BY position",

    /* These give the record, or NULL where the columns already rule it out, and then the cursor. */
    [QUERY_HISTORY_OF_JOB] =
        "SELECT record, ?1, position FROM history WHERE id = ?5 AND array_id IS NOT ?5 AND position > ?2"
        " UNION ALL SELECT iif(" IN_STATES
        " AND end_ms >= ?4 AND coalesce(task BETWEEN ?6 AND ?7, 1), record, NULL),"
        " ?1, position FROM history WHERE array_id = ?5 AND position > ?2 ORDER BY 3",
    [QUERY_HISTORY_OF_USER] = "SELECT iif(" IN_STATES ", record, NULL), end_ms, position FROM history"
                              " WHERE uid = ?5 AND (end_ms, position) > (?1, ?2) ORDER BY end_ms, position",
    [QUERY_HISTORY] = "SELECT iif(" IN_STATES ", record, NULL), end_ms, position FROM history"
                      " WHERE (end_ms, position) > (?1, ?2) ORDER BY end_ms, position",
};
