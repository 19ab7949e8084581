#include "controller/requests/explain/held_cpus.h"

#include "controller/loop/reply.h"
#include "controller/requests/explain/node_query.h"
#include "controller/requests/privacy.h"

/* `inquiries` maps the name of each node to its inquiry. */
static void add_job(struct arena *arena, const struct job *job, struct map *inquiries)
{
    vector_each (alloc, &job->allocation->node_allocs) {
        if (alloc->released)
            continue;
        struct usage_inquiry *inquiry = map_get_text(inquiries, alloc->node);
        if (!inquiry)
            map_put_text(inquiries, alloc->node, inquiry = arena_new(arena, struct usage_inquiry));
        arena_push(
            arena, &inquiry->held,
            (struct held_cpus){ job->id, job->attempt, arena_strdup(arena, alloc->node), alloc->cpus });
    }
}

static void reply(struct node_query *query, struct peer *peer)
{
    struct held_cpus_reply all = { 0 };
    vector_each (question, &query->questions) {
        vector_each (answered, &(*question)->answer->held) {
            struct held_cpus held = *answered;
            held.node = (*question)->node; /* A node may speak only for itself. */
            arena_push(&query->arena, &all.held, held);
        }
    }
    peer_reply(peer, MSG_HELD_CPUS, &all);
}

void held_cpus_handle(struct peer *peer, const struct message *message)
{
    const struct held_cpus_request *request = message->body;
    struct node_query *query = node_query_new(peer, &held_cpus_request_type, &(struct held_cpus_request){ 0 },
                                              &(struct job_details){ 0 });
    struct map inquiries = { 0 }, seen = { 0 };
    for (size_t i = 0; i < MIN(request->jobs.count, HELD_CPUS_MAX_JOBS); i++) {
        uint64_t id = request->jobs.items[i];
        if (map_get_id(&seen, id))
            continue;
        map_put_id(&seen, id, query);
        AUTO_ARENA struct arena arena = { 0 };
        const struct job *job = core_find_job(peer->controller->core, id, &arena);
        if (job && job->allocation && !privacy_hides_job(peer, ASPECT_PRESENCE, job))
            add_job(&query->arena, job, &inquiries);
    }
    map_each (entry, &inquiries) {
        struct usage_inquiry *inquiry = entry->value;
        node_query_ask(query, inquiry->held.items[0].node, MSG_USAGE_INQUIRY, inquiry, &inquiry->id);
    }
    map_free(&inquiries, NULL);
    map_free(&seen, NULL);
    node_query_await(query, reply);
}
