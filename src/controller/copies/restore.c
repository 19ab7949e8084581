#include "controller/copies/restore.h"

#include "base/map.h"
#include "base/ranges.h"
#include "base/text.h"
#include "model/restore_point.h"
#include "wire/api_tokens.h"
#include "wire/trust_messages.h"

enum {
    /* Ids jump by the first number, and by one more for each so many milliseconds of the backup's age. Two
     * restores of one backup therefore give different ids too. */
    MIN_ID_JUMP = 10 * 1000 * 1000,
    MS_PER_ID = 10,
    /* A store without events does not show its age. */
    UNKNOWN_AGE_S = 30 * 24 * 3600,
};

struct restoring {
    struct batch *batch;
    struct restore_summary *summary;
    uint64_t stored_next_id;
    struct map recent; /* From an array's id to a clone of its recent changes. */
};

static void note_next_id(void *context, uint64_t next_id)
{
    ((struct restoring *)context)->stored_next_id = next_id;
}

static void mark_credential(const struct restoring *restoring, const struct entry *entry)
{
    AUTO_FREE void *record = record_clone(entry->type, entry->record);
    if (entry->type == &member_type)
        ((struct member *)record)->awaits_confirmation = true;
    else if (entry->type == &join_token_type)
        ((struct join_token *)record)->awaits_confirmation = true;
    else if (entry->type == &api_token_type)
        ((struct api_token *)record)->awaits_confirmation = true;
    else
        return;
    ++*(entry->type == &member_type ? &restoring->summary->nodes : &restoring->summary->tokens);
    batch_put_entry(restoring->batch, &(struct entry){ entry->type, entry->key, record });
}

static void take_entry(void *context, const struct entry *entry)
{
    const struct array *array = entry->type == &array_type ? entry->record : NULL;
    if (array && !array->ended)
        map_put_id(&((struct restoring *)context)->recent, array->id, record_clone(&array_type, array));
    else
        mark_credential(context, entry);
}

static void mark_node(void *context, const struct node *node)
{
    struct node marked = *node;
    marked.restored = true;
    batch_put_node(((struct restoring *)context)->batch, &marked);
}

static void skip_override(void *context, const struct partition_command *command)
{
    (void)context, (void)command;
}

static void skip_array(void *context, const struct array *array)
{
    (void)context, (void)array;
}

/* A block's record may still list tasks that have left it. See core/lifecycle/array_records.h. */
static uint64_t count_tasks(const struct restoring *restoring, const struct job *job)
{
    if (!job->tasks)
        return 1;
    const struct array *recent = map_get_id(&restoring->recent, job->array_id);
    AUTO_RANGES struct ranges tasks = { 0 }, split = { 0 };
    ranges_parse_stored(&tasks, job->tasks);
    ranges_parse_stored(&split, recent ? recent->indices : NULL);
    AUTO_RANGES struct ranges gone = ranges_common(&tasks, &split);
    return ranges_count(&tasks) - ranges_count(&gone);
}

/* A job that was held already keeps its own hold, so that releasing the others does not release it. */
static void mark_job(void *context, const struct job *job)
{
    const struct restoring *restoring = context;
    struct job marked = *job;
    struct allocation allocation;
    marked.hold_cause = HOLD_CAUSE_RESTORE;
    if (job->allocation) {
        allocation = *job->allocation;
        allocation.steps_made += RESTORE_STEP_JUMP;
        allocation.internal_steps_made += RESTORE_STEP_JUMP;
        marked.allocation = &allocation;
        restoring->summary->running_jobs++;
    } else if (job->hold == HOLD_NONE) {
        marked.hold = HOLD_USER;
        restoring->summary->held_jobs += count_tasks(restoring, job);
    } else {
        return;
    }
    batch_put_live_job(restoring->batch, &marked);
}

/* Whatever gives an id or starts a job makes an event, so none of that happened between the last one and the
 * backup. */
static bool find_backup_time(struct store *store, int64_t now_ms, int64_t *backup_ms, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct event_list last = { 0 };
    uint64_t number;
    if (!store_find_last_event(store, &number, err) ||
        (number && !store_list_events(store, number - 1, &arena, &last, err)))
        return false;
    *backup_ms =
        last.events.count ? MIN(last.events.items[0].at_ms, now_ms) : now_ms - UNKNOWN_AGE_S * INT64_C(1000);
    return true;
}

bool restore_plan(struct store *store, int64_t now_ms, uint64_t given_id, struct batch *batch,
                  struct restore_summary *summary, struct error *err)
{
    static const struct store_loader loader = { note_next_id,  take_entry, mark_node,
                                                skip_override, skip_array, mark_job };
    struct restoring restoring = { batch, summary };
    struct restore_point point;
    *summary = (struct restore_summary){ 0 };
    bool loaded =
        find_backup_time(store, now_ms, &point.backup_ms, err) && store_load(store, &loader, &restoring, err);
    map_free(&restoring.recent, free);
    if (!loaded)
        return false;
    point.first_lost_id = restoring.stored_next_id;
    point.first_new_id =
        MAX(point.first_lost_id, given_id) + MIN_ID_JUMP + (uint64_t)(now_ms - point.backup_ms) / MS_PER_ID;
    summary->next_id = batch->next_id = point.first_new_id;
    batch_put_entry(batch, &(struct entry){ &restore_point_type, "last", &point });
    return true;
}

static const char *counted(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%" PRIu64 " %s%s", count, noun, text_plural(count));
}

string_vector restore_describe(const struct restore_summary *summary, struct arena *arena)
{
    string_vector lines = { 0 };
    arena_push(arena, &lines,
               arena_printf(arena,
                            "Job ids go on from %" PRIu64
                            ", past any that may have been given since the backup.",
                            summary->next_id));
    if (summary->held_jobs)
        arena_push(arena, &lines,
                   arena_printf(arena,
                                "Held %s that may have run since then. Release or cancel each, or release "
                                "all with `rota confirm --jobs`.",
                                counted(arena, summary->held_jobs, "waiting job")));
    if (summary->running_jobs)
        arena_push(
            arena, &lines,
            arena_printf(arena,
                         "The backup has %s. Each goes on if its node still has it, and is held otherwise.",
                         counted(arena, summary->running_jobs, "running job")));
    arena_push(arena, &lines, "Jobs that began since then, and that nodes still have, are left to finish.");
    if (summary->nodes || summary->tokens)
        arena_push(arena, &lines,
                   arena_printf(arena,
                                "Shut out %s and %s, which may have been revoked since then. `rota confirm` "
                                "lists them, and `rota confirm --all` lets them back in.",
                                counted(arena, summary->nodes, "joined node"),
                                counted(arena, summary->tokens, "token")));
    return lines;
}
