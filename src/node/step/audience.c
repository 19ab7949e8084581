#include "node/step/audience.h"

#include "wire/tree_messages.h"

struct guest *audience_add(struct audience *audience, int fd, bool is_launcher)
{
    vector_push(&audience->guests, (struct guest){ .conduit.fd = fd, .is_launcher = is_launcher });
    return &audience->guests.items[audience->guests.count - 1];
}

void audience_drop(struct audience *audience, struct guest *guest)
{
    conduit_close(&guest->conduit);
    *guest = audience->guests.items[--audience->guests.count];
}

void audience_tell(struct audience *audience, enum message_kind kind, const void *body)
{
    vector_each (guest, &audience->guests)
        conduit_send(&guest->conduit, kind, body);
}

bool audience_is_behind(const struct audience *audience)
{
    vector_each (guest, &audience->guests) {
        if (conduit_unsent_bytes(&guest->conduit) >= STEP_BACKLOG_BYTES)
            return true;
    }
    return false;
}

void audience_ask_for_input(struct audience *audience)
{
    vector_each (guest, &audience->guests) {
        /* One that does not read must not be owed ever more. */
        if (guest->taken_bytes == guest->input_bytes ||
            conduit_unsent_bytes(&guest->conduit) >= 8 * STEP_BACKLOG_BYTES)
            continue;
        guest->taken_bytes = guest->input_bytes;
        conduit_send(&guest->conduit, MSG_INPUT_TAKEN, &(struct input_taken){ guest->taken_bytes });
    }
}
