#include "client/items.h"

bool client_get_items(struct client *client, const struct job *job, struct arena *arena, string_vector *items,
                      struct error *err)
{
    *items = (string_vector){ 0 };
    if (!job->spec->has_items)
        return true;
    const struct payload_reply *payload = client_call(
        client, MSG_GET_PAYLOAD, &(struct payload_request){ { .id = job->id } }, MSG_PAYLOAD, arena, err);
    if (payload)
        *items = text_split(arena, payload->context.items, "\n");
    return payload;
}
