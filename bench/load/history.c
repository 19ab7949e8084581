/* history.c: fills a new store with ended jobs, for the benchmarks of sacct. */
#include "load.h"

#include "base/size.h"
#include "os/clock.h"
#include "store/store.h"

#define SPAN_MS ((int64_t)100 * 86400 * 1000)

enum {
    JOBS_PER_COMMIT = 20000,
    RUN_MS = 600 * 1000,
};

static void add_ended_job(struct batch *batch, uint64_t id, int64_t end_ms)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct job_spec spec = load_mixed_spec("past", id, &arena);
    spec.script_hash = spec.context_hash = (struct bytes){ arena_alloc(&arena, 32), 32 };
    struct node_alloc alloc = { "s1", 1, spec.resources.cpus_per_task, spec.resources.memory.bytes,
                                .released = true };
    struct outcome outcome = { .usage = { USAGE_CGROUP_V2, 500000000, 9000000, .memory_peak_bytes = GIB,
                                          .max_rss_bytes = GIB } };
    struct allocation allocation = { "main", { &alloc, 1 }, end_ms - RUN_MS, .outcome = &outcome };
    batch_add_attempt(batch, &(struct job){ .id = id,
                                            .attempt = 1,
                                            .state = JOB_COMPLETED,
                                            .submit_ms = allocation.start_ms,
                                            .eligible_ms = maybe_of(allocation.start_ms),
                                            .end_ms = maybe_of(end_ms),
                                            .time_limit_s = spec.time_limit_s.value,
                                            .node_count = 1,
                                            .allocation = &allocation,
                                            .spec = &spec });
    batch->next_id = id + 1;
}

bool load_history(const char *dir, uint32_t count, struct error *err)
{
    AUTO_FREE char *path = xasprintf("%s/rota.db", dir);
    AUTO_STORE struct store *store = store_open(&(struct store_place){ .path = path }, err);
    bool fine =
        store &&
        (store_is_empty(store) || error_set(err, ERR_INVALID, "%s is in use; name a new folder", dir)) &&
        store_lead(store, &(uint64_t){ 0 }, err);
    int64_t start_ms = clock_wall_ms() - SPAN_MS;
    for (uint64_t id = 1; fine && id <= count;) {
        struct batch batch = { 0 };
        for (; id <= count && batch.writes.count < JOBS_PER_COMMIT; id++)
            add_ended_job(&batch, id, start_ms + SPAN_MS / count * (int64_t)id);
        fine = store_commit(store, &batch, err);
        batch_free(&batch);
    }
    return fine;
}
