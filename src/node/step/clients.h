/* clients.h: who is connected to a step's shepherd: its launcher, which is srun or a relay, and those that
 * have attached since. All get the tasks' output, and the slowest sets the pace. */
#pragma once

#include "wire/polled_link.h"

struct client {
    struct polled_link link;
    bool is_launcher;
    uint64_t input_bytes, taken_bytes;
};

/* A zeroed one is empty. */
struct clients {
    VECTOR(struct client) list;
};

/* Takes `fd`. These two move the other clients. */
struct client *clients_add(struct clients *clients, int fd, bool is_launcher);
void clients_drop(struct clients *clients, struct client *client);
void clients_send(struct clients *clients, enum message_kind kind, const void *body);
bool clients_are_behind(const struct clients *clients);
/* Tells each that all of its input so far has been taken. */
void clients_ask_for_input(struct clients *clients);
