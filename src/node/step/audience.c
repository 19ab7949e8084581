#include "node/step/audience.h"

#include "wire/tree_messages.h"

struct guest *audience_add(struct audience *audience, int fd, bool is_keeper)
{
    struct guest *guest = xmalloc(sizeof *guest);
    *guest = (struct guest){ .conduit.fd = fd, .is_keeper = is_keeper };
    list_append(&audience->guests, &guest->peers);
    return guest;
}

void audience_drop(struct audience *audience, struct guest *guest)
{
    list_remove(&audience->guests, &guest->peers);
    conduit_close(&guest->conduit);
    free(guest);
}

void audience_tell(struct audience *audience, enum message_kind kind, const void *body)
{
    audience_each(guest, audience) conduit_send(&guest->conduit, kind, body);
}

bool audience_is_behind(const struct audience *audience)
{
    audience_each(guest, audience)
    {
        if (conduit_unsent_bytes(&guest->conduit) >= STEP_BACKLOG_BYTES)
            return true;
    }
    return false;
}

void audience_ask_for_input(struct audience *audience)
{
    audience_each(guest, audience)
    {
        /* One that does not read must not be owed ever more. */
        if (guest->taken_bytes == guest->input_bytes ||
            conduit_unsent_bytes(&guest->conduit) >= 8 * STEP_BACKLOG_BYTES)
            continue;
        guest->taken_bytes = guest->input_bytes;
        conduit_send(&guest->conduit, MSG_INPUT_TAKEN, &(struct input_taken){ guest->taken_bytes });
    }
}
