#include "store/import.h"

#include "base/map.h"
#include "store/database.h"

enum standing {
    STANDING_NEW,
    STANDING_PRESENT,
    STANDING_TAKEN, /* One of the cluster's own jobs has the id of the job, or of its array. */
};

/* Slurm gives an id to several records after a requeue, and after its ids wrap around. The times tell them
 * apart. For a new job, *last_attempt is raised to the highest attempt that is stored under its id. */
static bool find_standing(struct store *store, const struct job *job, enum standing *standing,
                          uint32_t *last_attempt, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct maybe live;
    if (!rows_read_number(store,
                          STATEMENT("SELECT id FROM live_jobs WHERE id IN (?1, ?2)", NUMBER(job->id),
                                    NUMBER(job_family(job))),
                          &live, err))
        return false;
    *standing = live.set ? STANDING_TAKEN : STANDING_NEW;
    struct rows rows = rows_open(store, "history",
                                 STATEMENT("SELECT record FROM history WHERE id IN (?1, ?2)", NUMBER(job->id),
                                           NUMBER(job_family(job))));
    while (*standing == STANDING_NEW && rows_next(&rows)) {
        const struct job *stored = rows_record(&rows, &job_codec, &scratch);
        if (stored && !stored->is_imported)
            *standing = STANDING_TAKEN;
        else if (stored && stored->id == job->id && stored->submit_ms == job->submit_ms &&
                 stored->end_ms.value == job->end_ms.value)
            *standing = STANDING_PRESENT;
        else if (stored && stored->id == job->id)
            *last_attempt = MAX(*last_attempt, stored->attempt);
    }
    return rows_close(&rows, err);
}

void batch_keep_next_id(struct batch *batch, uint64_t next_id)
{
    batch_add(batch, STATEMENT("UPDATE cluster SET next_id = ?1 WHERE next_id < ?1", NUMBER(next_id)));
}

static void attempts_free(struct map *attempts)
{
    map_free(attempts, NULL);
}

/* Attempts are numbered anew, because the sender may not have read those that an earlier import stored. */
bool store_import(struct store *store, const struct history_import *import, struct arena *arena,
                  struct import_result *result, struct error *err)
{
    CLEANUP(batch_free) struct batch batch = { 0 };
    CLEANUP(attempts_free) struct map added = { 0 }; /* Maps an id to its last attempt in this batch. */
    size_t next_step = 0;
    *result = (struct import_result){ 0 };
    vector_each (each, &import->jobs) {
        const struct job *earlier = map_get_id(&added, each->id);
        uint32_t last_attempt = earlier ? earlier->attempt : 0;
        enum standing standing;
        if (!find_standing(store, each, &standing, &last_attempt, err))
            return false;
        struct job *job = arena_new(arena, struct job);
        *job = *each;
        job->is_imported = true;
        job->attempt = last_attempt + 1;
        result->added += standing == STANDING_NEW;
        result->present += standing == STANDING_PRESENT;
        if (standing == STANDING_NEW) {
            batch_add_attempt(&batch, job);
            map_put_id(&added, job->id, job);
        } else if (standing == STANDING_TAKEN) {
            arena_push(arena, &result->taken_ids, job->id);
        }
        for (; next_step < import->steps.count; next_step++) {
            struct job_step step = import->steps.items[next_step];
            if (step.job != each->id || step.attempt != each->attempt)
                break;
            step.attempt = job->attempt;
            if (standing == STANDING_NEW)
                batch_add_step(&batch, &step);
        }
    }
    return import->dry_run || store_commit(store, &batch, err);
}
