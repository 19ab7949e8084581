/* pipes.h: a shepherd's ends of its tasks' standard streams, and the terminal that rank 0 may have. */
#pragma once

#include "node/step/clients.h"
#include "wire/tree_messages.h"

struct pipes;

/* Both arguments must outlive the result. `uid` and `gid` are the owner's. */
struct pipes *pipes_new(const struct step_launch *launch, struct clients *clients, bool is_only_task,
                        uint32_t uid, uint32_t gid);
/* Gives the task's three ends, which the caller closes. -1 for a stream that does not pass through here. */
bool pipes_add_task(struct pipes *pipes, uint32_t rank, int ends[3], struct error *err);

/* Appends what to poll for. Pass the first of those to pipes_pump, with no other call between the two. */
void pipes_watch(const struct pipes *pipes, watch_vector *watched);
void pipes_pump(struct pipes *pipes, const struct pollfd *polled);
/* Passes on all that the task has written, however far behind the set of clients is. */
void pipes_drain_task(struct pipes *pipes, uint32_t rank);
void pipes_drain_all(struct pipes *pipes);
/* Sends the latest output of each stream. */
void pipes_replay(const struct pipes *pipes, struct polled_link *to);

/* Input is held until this says that every task has been added. */
void pipes_open_input(struct pipes *pipes);
void pipes_add_input(struct pipes *pipes, struct bytes data);
void pipes_end_input(struct pipes *pipes);
void pipes_resize(const struct pipes *pipes, struct window_size size);
