#include "cli/slurm/scontrol/cpu_ids.h"

#include "base/ranges.h"
#include "wire/inquiry_messages.h"

static const char *key_of(struct arena *arena, uint64_t job, uint32_t attempt, const char *node)
{
    return arena_printf(arena, "%" PRIu64 " %u %s", job, attempt, text_or(node, ""));
}

static void keep(struct arena *arena, const struct held_cpus *held, struct map *ids)
{
    AUTO_RANGES struct ranges set = { 0 };
    AUTO_BUFFER struct buffer text = { 0 };
    vector_each (id, &held->ids)
        ranges_add(&set, MIN(*id, RANGES_MAX_ID));
    /* Tools read only single numbers and plain ranges, so ranges_format's steps will not do. */
    vector_each (run, &set.runs) {
        range_each (id, run) {
            bool follows = id && ranges_contain(&set, id - 1);
            if (!follows)
                buffer_printf(&text, "%s%u", text.size ? "," : "", id);
            else if (!ranges_contain(&set, id + 1))
                buffer_printf(&text, "-%u", id);
        }
    }
    map_put_text(ids, key_of(arena, held->job, held->attempt, held->node),
                 arena_strdup(arena, buffer_text(&text)));
}

bool cpu_ids_fetch(struct client *client, struct arena *arena, const row_vector *rows, struct map *ids,
                   struct error *err)
{
    u64_vector jobs = { 0 };
    vector_each (row, rows) {
        if (row->job->allocation && !job_state_is_final(row->job->state))
            arena_push(arena, &jobs, row->job->id);
    }
    for (size_t done = 0; done < jobs.count; done += HELD_CPUS_MAX_JOBS) {
        struct held_cpus_request request = { { jobs.items + done, MIN(jobs.count - done, HELD_CPUS_MAX_JOBS),
                                               0 } };
        const struct held_cpus_reply *reply =
            client_call(client, MSG_GET_HELD_CPUS, &request, MSG_HELD_CPUS, arena, err);
        if (!reply)
            return false;
        vector_each (held, &reply->held)
            keep(arena, held, ids);
    }
    return true;
}

const char *cpu_ids_find(const struct map *ids, const struct job *job, const char *node)
{
    AUTO_ARENA struct arena arena = { 0 };
    return ids ? map_get_text(ids, key_of(&arena, job->id, job->attempt, node)) : NULL;
}
