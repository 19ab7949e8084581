/* audience.h: who is connected to a step's shepherd: its launcher, which is srun or a relay, and those that
 * have attached since. All get the tasks' output, and the slowest sets the pace. */
#pragma once

#include "wire/conduit.h"

struct guest {
    struct conduit conduit;
    bool is_launcher;
    uint64_t input_bytes, taken_bytes;
};

/* A zeroed one is empty. */
struct audience {
    VECTOR(struct guest) guests;
};

/* Takes `fd`. These two move the other guests. */
struct guest *audience_add(struct audience *audience, int fd, bool is_launcher);
void audience_drop(struct audience *audience, struct guest *guest);
void audience_tell(struct audience *audience, enum message_kind kind, const void *body);
bool audience_is_behind(const struct audience *audience);
/* Tells each that all of its input so far has been taken. */
void audience_ask_for_input(struct audience *audience);
