#include "controller/requests/privacy.h"

#include "core/lifecycle/definitions.h"

bool privacy_applies(const struct peer *peer, enum job_aspect aspect)
{
    const struct config *config = core_config(peer->controller->core);
    return !peer->caller.is_operator &&
           (config->private_jobs || (aspect == ASPECT_USE && config->private_usage));
}

bool privacy_hides(const struct peer *peer, enum job_aspect aspect, uint32_t owner, const char *account)
{
    return privacy_applies(peer, aspect) && owner != peer->caller.uid &&
           !core_user_coordinates(peer->controller->core, peer->caller.uid, account);
}

bool privacy_hides_job(const struct peer *peer, enum job_aspect aspect, const struct job *job)
{
    return privacy_hides(peer, aspect, job->spec->uid, job->spec->account);
}

bool privacy_check_job(const struct peer *peer, enum job_aspect aspect, const struct job *job,
                       struct error *err)
{
    if (privacy_hides_job(peer, ASPECT_PRESENCE, job))
        return error_set(err, ERR_NO_JOB, "there is no job %" PRIu64 "; `squeue` and `sacct` list them",
                         job->id);
    return !privacy_hides_job(peer, aspect, job) ||
           error_set(err, ERR_PERMISSION,
                     "this cluster keeps each user's use private; ask the job's owner or an operator");
}

void privacy_filter_jobs(const struct peer *peer, enum job_aspect aspect, job_vector *jobs)
{
    if (!privacy_applies(peer, aspect))
        return;
    size_t kept = 0;
    vector_each (job, jobs) {
        if (!privacy_hides_job(peer, aspect, job))
            jobs->items[kept++] = *job;
    }
    jobs->count = kept;
}

/* The counts stay, so that a user still learns how many jobs are in the way. */
void privacy_filter_waiting_facts(const struct peer *peer, struct waiting_facts *facts)
{
    facts->private_preempting_count = facts->preempting.count;
    privacy_filter_jobs(peer, ASPECT_PRESENCE, &facts->preempting);
    facts->private_preempting_count -= facts->preempting.count;
    vector_each (license, &facts->licenses)
        privacy_filter_jobs(peer, ASPECT_PRESENCE, &license->holders);
    vector_each (capacity, &facts->capacities) {
        privacy_filter_jobs(peer, ASPECT_PRESENCE, &capacity->ahead);
        size_t kept = 0;
        vector_each (blocker, &capacity->blockers) {
            if (!privacy_hides_job(peer, ASPECT_PRESENCE, blocker->job))
                capacity->blockers.items[kept++] = *blocker;
        }
        capacity->private_blocker_count = capacity->blockers.count - kept;
        capacity->blockers.count = kept;
    }
}

/* Every account stays, because commands need the whole tree. An account's use would reveal that of its other
 * users, so it is left out. */
void privacy_filter_associations(const struct peer *peer, association_usage_vector *associations)
{
    const struct core *core = peer->controller->core;
    uint32_t uid = peer->caller.uid;
    if (peer->caller.is_operator || !core_config(core)->private_usage)
        return;
    size_t kept = 0;
    vector_each (each, associations) {
        const struct association *record = &each->association;
        if (maybe_or(record->uid, -1) == uid || core_user_coordinates(core, uid, record->account))
            associations->items[kept++] = *each;
        else if (!record->uid.set)
            associations->items[kept++] = (struct association_usage){ *record, each->implied };
    }
    associations->count = kept;
}

static bool hides_any_holder(const struct peer *peer, const struct gpu *gpu)
{
    AUTO_ARENA struct arena scratch = { 0 };
    for (size_t i = 0; privacy_applies(peer, ASPECT_USE) && i < gpu->jobs.count; i++) {
        const struct job *job = core_find_job(peer->controller->core, gpu->jobs.items[i], &scratch);
        if (!job || privacy_hides_job(peer, ASPECT_USE, job))
            return true;
    }
    return false;
}

const struct machine_load *privacy_filter_gpu_samples(const struct peer *peer, const struct node *listed,
                                                      bool is_wanted, struct arena *arena)
{
    struct machine_load *load = arena_copy(arena, listed->load, sizeof *load);
    load->gpus = (gpu_sample_vector){ 0 };
    if (!is_wanted)
        return load;
    vector_each (sample, &listed->load->gpus) {
        struct maybe number = gpu_find(&listed->gpus, sample->uuid);
        const struct gpu *gpu = number.set ? &listed->gpus.items[number.value] : NULL;
        if (gpu && gpu->jobs.count && !hides_any_holder(peer, gpu))
            arena_push(arena, &load->gpus, *sample);
    }
    return load;
}

void privacy_mask_gpu_jobs(const struct peer *peer, struct node *listed)
{
    if (!privacy_applies(peer, ASPECT_PRESENCE))
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    vector_each (gpu, &listed->gpus) {
        vector_each (id, &gpu->jobs) {
            const struct job *job = core_find_job(peer->controller->core, *id, &scratch);
            if (!job || privacy_hides_job(peer, ASPECT_PRESENCE, job))
                *id = 0;
        }
    }
}
