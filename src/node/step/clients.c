#include "node/step/clients.h"

#include "wire/tree_messages.h"

struct client *clients_add(struct clients *clients, int fd, bool is_launcher)
{
    vector_push(&clients->list, (struct client){ .link.fd = fd, .is_launcher = is_launcher });
    return &clients->list.items[clients->list.count - 1];
}

void clients_drop(struct clients *clients, struct client *client)
{
    polled_link_close(&client->link);
    *client = clients->list.items[--clients->list.count];
}

void clients_send(struct clients *clients, enum message_kind kind, const void *body)
{
    vector_each (client, &clients->list)
        polled_link_send(&client->link, kind, body);
}

bool clients_are_behind(const struct clients *clients)
{
    vector_each (client, &clients->list) {
        if (polled_link_unsent_bytes(&client->link) >= STEP_BACKLOG_BYTES)
            return true;
    }
    return false;
}

void clients_ask_for_input(struct clients *clients)
{
    vector_each (client, &clients->list) {
        /* A client that does not read is sent no more acknowledgements, or its queue would grow without
         * bound. */
        if (client->taken_bytes == client->input_bytes ||
            polled_link_unsent_bytes(&client->link) >= 8 * STEP_BACKLOG_BYTES)
            continue;
        client->taken_bytes = client->input_bytes;
        polled_link_send(&client->link, MSG_INPUT_TAKEN, &(struct input_taken){ client->taken_bytes });
    }
}
