/* command_slices.c: finding the jobs that a command names, and working through them a slice at a time.
 * core/job_commands.h declares these functions. */
#include "core/job_commands.h"

#include "core/lifecycle/arrays.h"
#include "core/lifecycle/het_jobs.h"
#include "core/lifecycle/job_commands.h"
#include "core/lifecycle/live_commands.h"
#include "core/lifecycle/pending.h"
#include "core/lifecycle/tables.h"

/* Work is counted in units of about a fifth of a microsecond, including the encoding of the changes. */
enum {
    JOB_WORK = 32,
    REF_WORK = 4,
    SLOTS_MOVED_PER_WORK = 256,
    SLOTS_PER_MEMBER = 8, /* Visiting this many other jobs is no worse than gathering one member at once. */
    SLICE_WORK = JOBS_PER_SLICE * (JOB_WORK + REF_WORK + 1),
};

static bool is_requeue(const struct job_command *request)
{
    return request->verb == VERB_REQUEUE || request->verb == VERB_REQUEUE_HOLD;
}

/* Returns NULL if the command names no jobs, and so chooses among all. */
static const struct job_ref *current_ref(const struct live_command *command)
{
    const struct job_filter *filter = &command->request->filter;
    return filter->jobs.count ? &filter->jobs.items[command->progress.refs_done] : NULL;
}

static void explain_absence(const struct core *core, const struct job_ref *ref, struct error *err)
{
    AUTO_BUFFER struct buffer name = { 0 };
    job_ref_format(ref, &name);
    const struct live_array *array = tables_find_array(core, ref->id);
    AUTO_RANGES struct ranges tasks = { 0 };
    bool existed = ref->id < core->next_id && !(ref->het_offset.set && core_is_live(core, ref->id));
    if (ref->tasks && core_is_live(core, ref->id))
        existed = array && ranges_parse(&tasks, ref->tasks, err) && ranges_overlap(&array->indices, &tasks);
    if (existed)
        error_fill(err, ERR_JOB_ENDED, "job %.80s has ended; `sacct -j %" PRIu64 "` shows how", name.data,
                   ref->id);
    else
        error_fill(err, ERR_NO_JOB, "there is no job %.80s; `squeue` lists them", name.data);
}

/* Tasks that were cancelled as one block can be requeued only as one block. */
static void gather_ended_members(struct live_command *command, const struct job_ref *ref)
{
    const struct ended_members *members = map_get_id(&command->ended_members, ref->id);
    if (!members)
        return;
    if (!ref->tasks || ranges_count(&command->tasks) >= members->ids.count) {
        vector_each (id, &members->ids)
            vector_push(&command->ids, *id);
        return;
    }
    vector_each (run, &command->tasks.runs) {
        range_each (task, run) {
            const struct job *job = map_get_id(&members->by_task, task);
            if (job)
                vector_push(&command->ids, job->id);
        }
    }
}

static void gather_all(struct live_command *command)
{
    vector_each (slot, &command->core->slots) {
        if (slot->job)
            vector_push(&command->ids, slot->id);
    }
}

/* Walking a large array's members would itself take several slices' time, while the ids of all jobs lie
 * together. */
static bool is_much_of_queue(const struct core *core, const struct live_array *array)
{
    return array->singles.count > JOBS_PER_SLICE && array->singles.count > core->job_count / SLOTS_PER_MEMBER;
}

static void gather_named(struct live_command *command, const struct job_ref *ref)
{
    if (ref->tasks && !ranges_parse(&command->tasks, ref->tasks, &command->err))
        return;
    const struct live_array *array = tables_find_array(command->core, ref->id);
    command->has_strangers =
        array && !ref->het_offset.set && !ref->tasks && is_much_of_queue(command->core, array);
    if (command->has_strangers)
        gather_all(command);
    else if (array && !ref->het_offset.set)
        arrays_find_members(array, ref->tasks ? &command->tasks : NULL, &command->ids);
    else if (!ref->tasks)
        het_jobs_add_named(command->core, ref, command->ended_jobs, &command->ids);
    gather_ended_members(command, ref);
    u64s_sort_unique(&command->ids);
}

/* A job that is newer than an interrupted command was split from a block, which the command may or may not
 * have reached by then. Such a job is therefore visited only if a second visit would change nothing. */
static bool is_left_to_do(const struct live_command *command, uint64_t id)
{
    const struct job_command *request = command->request;
    if (id < command->progress.first_new_id)
        return id > command->progress.last_job;
    const struct live_job *job = tables_find_job(command->core, id);
    bool is_repeatable =
        request->verb == VERB_CANCEL || request->verb == VERB_HOLD || request->verb == VERB_USER_HOLD ||
        request->verb == VERB_RELEASE ||
        (request->verb == VERB_UPDATE && request->changes && !request->changes->time_limit_change_s.set);
    return is_repeatable && job && job_family(&job->record) < command->progress.first_new_id;
}

/* Acting on one job may end or split other jobs, so the ids are gathered first. */
static void open_ref(struct live_command *command)
{
    const struct job_ref *ref = current_ref(command);
    u64_vector *ids = &command->ids;
    if (ref)
        gather_named(command, ref);
    else
        gather_all(command);
    command->step = ref ? ref->step : (struct maybe){ 0 };
    command->ref_is_open = true;
    if (!command->progress.last_job)
        return;
    size_t kept = 0;
    vector_each (id, ids) {
        if (is_left_to_do(command, *id))
            ids->items[kept++] = *id;
    }
    ids->count = kept;
}

/* A reference is refused only if the command could act on none of its jobs. But a limit may admit only some
 * of the ended tasks of an array, and that must not pass for a success. */
static void close_ref(struct live_command *command)
{
    const struct job_ref *ref = current_ref(command);
    struct error *err = command->revival_err.code ? &command->revival_err : &command->err;
    if (ref && (!command->progress.ref_has_acted || command->revival_err.code)) {
        if (err->code == ERR_NONE)
            explain_absence(command->core, ref, err);
        arena_push(&command->arena, &command->result.refusals,
                   (struct job_refusal){ *ref, err->code, arena_strdup(&command->arena, err->text) });
    }
    command->err.code = command->revival_err.code = ERR_NONE;
    command->ids.count = command->visited = 0;
    ranges_free(&command->tasks);
    command->ref_is_open = command->progress.ref_has_acted = false;
    command->progress.last_job = 0;
    command->progress.refs_done++;
}

/* Returns the work that the visit took. */
static uint64_t visit(struct live_command *command, uint64_t id)
{
    struct core *core = command->core;
    const struct job_ref *ref = current_ref(command);
    const struct ranges *tasks = ref && ref->tasks ? &command->tasks : NULL;
    struct live_job *job = tables_find_job(core, id);
    bool may_be_stranger = ref && command->has_strangers;
    if (job && may_be_stranger && job->record.array_id != ref->id)
        return 0;
    if (job &&
        (ref ? !tasks || arrays_has_any(job, tasks) : live_commands_may_act_on(command, job->record.spec)))
        return job_commands_apply(command, job, ref, tasks) ? JOB_WORK : 0;
    const struct job *ended = !job && ref && command->ended_jobs && is_requeue(command->request)
                                  ? map_get_id(&command->ended_jobs->jobs, id)
                                  : NULL;
    if (!ended || (may_be_stranger && ended->array_id != ref->id) ||
        (tasks && !(ended->task.set && ranges_contain(tasks, (uint32_t)ended->task.value))) ||
        !het_jobs_may_revive(core, ref, ended, &command->err))
        return 0;
    job_commands_revive(command, ended);
    return JOB_WORK + (core->slots.count - tables_seek_job(core, id)) / SLOTS_MOVED_PER_WORK;
}

static bool is_finished(const struct live_command *command)
{
    return command->progress.refs_done >= MAX(command->request->filter.jobs.count, 1);
}

static void work(struct live_command *command, uint64_t max_work)
{
    for (uint64_t done = 0; !is_finished(command); done++) {
        if (command->ref_is_open && command->visited == command->ids.count) {
            close_ref(command);
        } else if (done >= max_work) {
            break;
        } else if (command->unindexed) {
            live_commands_index_next(command);
            done++;
        } else if (!command->ref_is_open) {
            open_ref(command);
            done += REF_WORK + command->ids.count / JOB_WORK;
        } else {
            uint64_t id = command->ids.items[command->visited++];
            command->progress.last_job = id;
            done += visit(command, id);
        }
    }
}

struct live_command *core_begin_command(struct core *core, const struct caller *caller,
                                        const struct job_command *request, struct ended_jobs *ended_jobs)
{
    struct live_command *command = xmalloc(sizeof *command);
    *command = (struct live_command){
        .core = core, .caller = caller, .ended_jobs = ended_jobs, .progress.first_new_id = core->next_id
    };
    command->request = request = record_copy(&command->arena, &job_command_type, request);
    command->names = job_names_of(&command->arena, request->filter.jobs.items, request->filter.jobs.count);
    vector_each (ref, &request->filter.jobs)
        command->names_tasks |= ref->tasks != NULL;
    if (ended_jobs && is_requeue(request))
        command->unindexed = map_next(&ended_jobs->jobs, NULL);
    list_append(&core->commands, &command->link);
    return command;
}

void core_resume_command(struct live_command *command, const struct command_progress *progress,
                         const struct job_command_result *result)
{
    command->progress = *progress;
    command->result =
        *(struct job_command_result *)record_copy(&command->arena, &job_command_result_type, result);
}

bool core_continue_command(struct live_command *command, int64_t now_ms, bool to_the_end)
{
    struct core *core = command->core;
    const struct job_command *request = command->request;
    tables_begin_event(core, now_ms);
    if (command->is_sliced)
        pending_renew_allowance(core);
    work(command, to_the_end ? UINT64_MAX : SLICE_WORK);
    bool is_done = is_finished(command);
    if (is_done)
        live_commands_release(command);
    command->is_sliced = !is_done;
    command->follows_endings = !is_done && command->ended_jobs &&
                               (is_requeue(request) || (request->changes && request->changes->dependency));
    pending_settle(core);
    return is_done;
}

const struct job_command_result *core_command_result(const struct live_command *command)
{
    return &command->result;
}

const struct command_progress *core_command_progress(const struct live_command *command)
{
    return &command->progress;
}

void core_end_command(struct live_command *command)
{
    if (!is_finished(command))
        live_commands_release(command);
    live_commands_free(command);
}

struct job_command_result core_change_jobs(struct core *core, int64_t now_ms, const struct caller *caller,
                                           const struct job_command *request, struct ended_jobs *ended_jobs,
                                           struct arena *arena)
{
    struct live_command *command = core_begin_command(core, caller, request, ended_jobs);
    core_continue_command(command, now_ms, true);
    const struct job_command_result *result = record_copy(arena, &job_command_result_type, &command->result);
    core_end_command(command);
    return *result;
}
