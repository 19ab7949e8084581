#include "core/lifecycle/live_commands.h"

#include "core/lifecycle/jobs.h"
#include "core/lifecycle/tables.h"
#include "core/policy/coordinators.h"

/* A coordinator may stop and hold the account's jobs, but not change what they do or run them again. */
bool live_commands_may_act_on(const struct live_command *command, const struct job_spec *spec)
{
    enum job_verb verb = command->request->verb;
    return caller_may_act_for(command->caller, spec->uid) ||
           ((verb == VERB_CANCEL || verb == VERB_HOLD || verb == VERB_USER_HOLD || verb == VERB_RELEASE) &&
            coordinators_include(&command->core->policy->ledger, spec->account, command->caller->uid));
}

static bool names(const struct live_command *command, const struct live_job *job)
{
    return job_family(&job->record) < command->progress.first_new_id &&
           (!command->names.count || job_names_include_parsed(&command->names, &job->record, &job->block)) &&
           live_commands_may_act_on(command, job->record.spec) &&
           jobs_pass_filter(job, &command->request->filter);
}

static bool hold_back(struct core *core, const struct live_job *job, bool only_to_cancel)
{
    list_each (link, &core->commands) {
        struct live_command *command = CONTAINER_OF(link, struct live_command, link);
        if ((only_to_cancel && command->request->verb != VERB_CANCEL) || !names(command, job))
            continue;
        vector_push(&command->held_back, job->record.id);
        return true;
    }
    return false;
}

bool live_commands_hold_back(struct core *core, const struct live_job *job)
{
    return hold_back(core, job, false);
}

bool live_commands_will_cancel(struct core *core, const struct live_job *job)
{
    return hold_back(core, job, true);
}

/* A new id is the highest, so the command's ids stay sorted. */
void live_commands_note_split(struct core *core, uint64_t block, uint64_t part)
{
    list_each (link, &core->commands) {
        struct live_command *command = CONTAINER_OF(link, struct live_command, link);
        u64_vector *ids = &command->ids;
        if (command->visited < ids->count &&
            bsearch(&block, ids->items + command->visited, ids->count - command->visited, sizeof block,
                    u64s_compare))
            vector_push(ids, part);
    }
}

static void index_ended(struct live_command *command, const struct job *job)
{
    const struct named_job *named = job->array_id ? job_names_find(&command->names, job->array_id) : NULL;
    if (!named)
        return;
    struct ended_members *members = map_get_id(&command->ended_members, job->array_id);
    if (!members)
        map_put_id(&command->ended_members, job->array_id, members = xcalloc(1, sizeof *members));
    vector_push(&members->ids, job->id);
    if (job->task.set && command->names_tasks)
        map_put_id(&members->by_task, (uint64_t)job->task.value, (void *)job);
}

static void add_ended(struct live_command *command, struct job *job)
{
    map_put_id(&command->ended_jobs->jobs, job->id, job);
    index_ended(command, job);
}

void live_commands_index_next(struct live_command *command)
{
    index_ended(command, command->unindexed->value);
    command->unindexed = map_next(&command->ended_jobs->jobs, command->unindexed);
    for (size_t i = 0; !command->unindexed && i < command->late_ends.count; i++)
        add_ended(command, command->late_ends.items[i]);
}

void live_commands_note_ended_job(struct core *core, const struct job *job)
{
    list_each (link, &core->commands) {
        struct live_command *command = CONTAINER_OF(link, struct live_command, link);
        if (!command->follows_endings)
            continue;
        struct job *copy = record_copy(&command->arena, &job_type, job);
        if (command->unindexed)
            arena_push(&command->arena, &command->late_ends, copy);
        else
            add_ended(command, copy);
    }
}

void live_commands_note_ended_array(struct core *core, const struct array *array)
{
    list_each (link, &core->commands) {
        struct live_command *command = CONTAINER_OF(link, struct live_command, link);
        if (command->follows_endings)
            map_put_id(&command->ended_jobs->arrays, array->id,
                       record_copy(&command->arena, &array_type, array));
    }
}

static void free_members(void *pointer)
{
    struct ended_members *members = pointer;
    vector_free(&members->ids);
    map_free(&members->by_task, NULL);
    free(members);
}

void live_commands_release(struct live_command *command)
{
    struct core *core = command->core;
    list_remove(&core->commands, &command->link);
    vector_each (id, &command->held_back) {
        struct live_job *job = tables_find_job(core, *id);
        if (job)
            tables_review_soon(core, job);
    }
}

void live_commands_free(struct live_command *command)
{
    vector_free(&command->held_back);
    vector_free(&command->ids);
    ranges_free(&command->tasks);
    map_free(&command->ended_members, free_members);
    arena_free(&command->arena);
    free(command);
}
