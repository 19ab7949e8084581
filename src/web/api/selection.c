#include "web/api/selection.h"

#include "cli/slurm/job_states.h"
#include "client/diagnosis.h"
#include "web/api/body.h"
#include "web/api/job_json.h"
#include "web/api/rights.h"

static const char *const names[ACTION_COUNT] = { "cancel", "hold", "release", "requeue", "rerun" };

static bool allows(const struct rights *rights, enum action action)
{
    if (action == ACTION_RERUN)
        return rights->is_owner;
    return rights->is_owner || rights->is_operator || (rights->is_coordinator && action != ACTION_REQUEUE);
}

static bool suits(enum action action, const struct job *job, const struct rights *rights)
{
    bool has_script = job->spec->kind == JOB_BATCH && !job->is_adopted && !job->is_imported;
    switch (action) {
    case ACTION_CANCEL:
        return job->state < JOB_COMPLETING;
    case ACTION_HOLD:
        return job->state == JOB_PENDING && job->hold == HOLD_NONE;
    case ACTION_RELEASE:
        return job->state == JOB_PENDING && job->hold != HOLD_NONE &&
               (job->hold != HOLD_ADMIN || rights->is_operator);
    case ACTION_REQUEUE:
        return has_script && job->requeueable && job->allocation && job->state != JOB_COMPLETING;
    case ACTION_RERUN:
        break;
    }
    return has_script && job_state_is_final(job->state);
}

bool selection_add_counts(struct api_call *api, const job_vector *jobs, json_t *summary, struct error *err)
{
    struct rights rights;
    if (!rights_find(api, jobs->items[0].spec, &rights, err))
        return false;
    /* An action on one part of a heterogeneous job may reach the others, so only the whole job offers any. */
    bool is_part = jobs->count < jobs->items[0].het_size;
    json_t *actions = json_add_object(summary, "actions");
    for (enum action action = 0; action < ACTION_COUNT; action++) {
        struct state_counts counts = { 0 };
        vector_each (job, jobs) {
            if (!is_part && allows(&rights, action) && suits(action, job, &rights))
                state_counts_add(&counts, job);
        }
        if (counts.total)
            json_object_set_new(actions, names[action], state_counts_json(&counts));
    }
    return true;
}

/* Adds the job to the selection, and its tasks to `chosen`. `wanted` is NULL if every task is wanted. */
static void add_job(struct selection *selection, const struct job *job, const struct ranges *wanted,
                    struct ranges *chosen)
{
    if (job->tasks) {
        AUTO_RANGES struct ranges block = { 0 }, common = { 0 };
        ranges_parse(&block, job->tasks, &(struct error){ 0 });
        if (wanted)
            common = ranges_extract(&block, wanted);
        const struct ranges *part = wanted ? &common : &block;
        ranges_add_all(chosen, part);
        state_counts_add_many(&selection->counts, job, ranges_count(part));
        selection->uncounted += MAX(ranges_count(part), 1) - 1;
    } else if (!wanted || (job->task.set && ranges_contain(wanted, (uint32_t)job->task.value))) {
        state_counts_add(&selection->counts, job);
        if (job->task.set)
            ranges_add(chosen, (uint32_t)job->task.value);
    }
}

/* A command on the whole job reaches every block of waiting tasks. A requeue does nothing to such a block. */
static bool select_whole(struct api_call *api, enum action action, struct selection *selection,
                         struct error *err)
{
    struct job_query query = { .filter = { .jobs = { .items = &selection->ref, .count = 1 },
                                           .states = JOB_STATE_BIT(JOB_PENDING) } };
    struct job_listing listing = { 0 };
    AUTO_RANGES struct ranges unused = { 0 };
    if (action < ACTION_REQUEUE && !client_list_latest(api->client, &query, api->arena, &listing, err))
        return false;
    vector_each (job, &listing.jobs)
        add_job(selection, job, NULL, &unused);
    return true;
}

static bool select_suited(struct api_call *api, enum action action, const struct ranges *wanted,
                          struct selection *selection, struct error *err)
{
    struct job_listing listing;
    struct rights rights;
    AUTO_RANGES struct ranges chosen = { 0 };
    if (!client_find_jobs(api->client, &selection->ref, api->arena, &listing, err) ||
        !rights_find(api, listing.jobs.items[0].spec, &rights, err))
        return false;
    uint64_t id = job_family(&listing.jobs.items[0]);
    if (!allows(&rights, action))
        return error_set(err, ERR_PERMISSION, "job %" PRIu64 " is another user's; ask them to %s it", id,
                         names[action]);
    vector_each (job, &listing.jobs) {
        if (job->state < JOB_STATE_COUNT && selection->states & JOB_STATE_BIT(job->state) &&
            suits(action, job, &rights))
            add_job(selection, job, wanted, &chosen);
    }
    if (!ranges_empty(&chosen))
        selection->ref = (struct job_ref){ id, ranges_text(api->arena, &chosen) };
    return selection->counts.total ||
           error_set(err, ERR_DISABLED, "job %" PRIu64 " has nothing to %s in that state; look at it again",
                     id, names[action]);
}

bool selection_make(struct api_call *api, enum action action, const json_t *body, struct selection *selection,
                    struct error *err)
{
    const char *tasks;
    AUTO_RANGES struct ranges wanted = { 0 };
    *selection = (struct selection){ .states = JOB_STATES_ALL };
    if (!api_call_job(api, &selection->ref, err) || !api_call_states(api, &selection->states, err) ||
        !api_call_flag(api, "dry_run", &selection->is_dry_run, err) || !body_text(body, "tasks", &tasks, err))
        return false;
    if (tasks && !ranges_parse(&wanted, tasks, err))
        return error_set(err, ERR_INVALID, "cannot read the tasks \"%.40s\"; write them as 3,7-9", tasks);
    if (!tasks && !selection->is_dry_run && !api_call_text(api, "state"))
        return select_whole(api, action, selection, err);
    return select_suited(api, action, tasks ? &wanted : NULL, selection, err);
}

bool selection_reply(struct api_call *api, const struct selection *selection)
{
    json_t *reply = json_object();
    json_set_count(reply, "affected", selection->counts.total);
    json_object_set_new(reply, "states", state_counts_json(&selection->counts));
    json_set_text(reply, "tasks", selection->ref.tasks);
    return api_call_reply(api, reply);
}
