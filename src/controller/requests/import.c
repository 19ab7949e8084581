#include "controller/requests/import.h"

#include "controller/loop/open_commit.h"
#include "controller/loop/reply.h"
#include "core/job_ids.h"
#include "store/import.h"

struct importing {
    struct store_read store_read;
    const struct history_import *import;
    struct import_result result;
};

static bool write_batch(struct store_read *store_read, struct store *store, struct error *err)
{
    struct importing *importing = (struct importing *)store_read;
    return store_import(store, importing->import, &store_read->arena, &importing->result, err);
}

static bool answer(struct store_read *store_read, struct peer *peer)
{
    peer_reply(peer, MSG_IMPORTED, &((struct importing *)store_read)->result);
    return false;
}

/* Whatever reads the history relies on these properties of an ended attempt. */
static bool is_whole(const struct job *job, uint64_t next_id)
{
    return job->id && MAX(job->id, job->array_id) < next_id && job->attempt && job->spec && job->end_ms.set &&
           job->state < JOB_STATE_COUNT && job_state_is_final(job->state) &&
           (!job->allocation || job->allocation->node_allocs.count);
}

static bool check(const struct history_import *import, struct error *err)
{
    if (import->jobs.count > IMPORT_MAX_JOBS || import->next_id > UINT32_MAX)
        return error_set(err, ERR_TOO_LARGE, "an import takes %d jobs at a time, with ids below %u",
                         IMPORT_MAX_JOBS, UINT32_MAX);
    vector_each (job, &import->jobs) {
        if (!is_whole(job, import->next_id))
            return error_set(err, ERR_INVALID, "the record of job %" PRIu64 " is not that of an ended job",
                             job->id);
    }
    return true;
}

void import_handle_history(struct peer *peer, const struct message *message)
{
    const struct history_import *import = message->body;
    struct controller *controller = peer->controller;
    struct error err;
    if (!caller_check_operator(&peer->caller, "import jobs", &err) || !check(import, &err)) {
        peer_refuse(peer, &err);
        return;
    }
    /* The batch is written after the open commit, so its ids are out of use by then. */
    if (!import->dry_run)
        batch_keep_next_id(open_commit_batch(controller),
                           core_skip_job_ids(controller->core, import->next_id));
    struct importing *importing = store_read_new(struct importing, peer);
    importing->store_read.read = write_batch;
    importing->store_read.use = answer;
    importing->import = record_copy(&importing->store_read.arena, &history_import_type, import);
}
