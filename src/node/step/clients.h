/* clients.h: the clients that are connected to a step's shepherd. One is the launcher, which is srun or a
 * relay, and the others have attached since. Every client gets the tasks' output, and the slowest client sets
 * the pace. */
#pragma once

#include "wire/polled_link.h"

struct client {
    struct polled_link link;
    bool is_launcher;
    uint64_t input_bytes, taken_bytes;
};

/* A zeroed struct has no clients. */
struct clients {
    VECTOR(struct client) list;
};

/* clients_add takes `fd`. Both functions invalidate pointers to the other clients. */
struct client *clients_add(struct clients *clients, int fd, bool is_launcher);
void clients_drop(struct clients *clients, struct client *client);
void clients_send(struct clients *clients, enum message_kind kind, const void *body);
bool clients_are_behind(const struct clients *clients);
/* Tells each client that all of its input so far has been taken, so that it may send more. */
void clients_ask_for_input(struct clients *clients);
