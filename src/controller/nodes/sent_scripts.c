#include "controller/nodes/sent_scripts.h"

#include "wire/agent_messages.h"

#include <string.h>

struct sent_scripts {
    struct map by_peer; /* From an agent's peer id to a struct buffer with the script's hash. */
};

static void free_hash(void *hash)
{
    buffer_free(hash);
    free(hash);
}

bool sent_scripts_note(const struct peer *agent, const struct launch_effect *launch)
{
    struct bytes hash = launch->job->spec->script_hash;
    if (!(agent->capabilities & CAPABILITY_KEPT_SCRIPT) || launch->alloc ||
        launch->job->spec->kind != JOB_BATCH || !hash.size)
        return false;
    struct map *by_peer = &agent->controller->sent_scripts->by_peer;
    struct buffer *last = map_get_id(by_peer, agent->id);
    if (!last)
        map_put_id(by_peer, agent->id, last = xcalloc(1, sizeof *last));
    if (last->size == hash.size && memcmp(last->data, hash.data, hash.size) == 0)
        return true;
    buffer_resize(last, 0);
    buffer_append(last, hash.data, hash.size);
    return false;
}

void sent_scripts_forget_peer(struct peer *peer)
{
    struct map *by_peer = &peer->controller->sent_scripts->by_peer;
    struct buffer *last = map_get_id(by_peer, peer->id);
    if (last) {
        map_put_id(by_peer, peer->id, NULL);
        free_hash(last);
    }
}

void sent_scripts_forget_all(struct controller *controller)
{
    map_free(&controller->sent_scripts->by_peer, free_hash);
}

void sent_scripts_open(struct controller *controller)
{
    controller->sent_scripts = xcalloc(1, sizeof *controller->sent_scripts);
}

void sent_scripts_close(struct controller *controller)
{
    sent_scripts_forget_all(controller);
    free(controller->sent_scripts);
}
