/* pipes.h: a step's shepherd's ends of its tasks' standard streams, and of the terminal that rank 0 may
 * have. */
#pragma once

#include "node/step/clients.h"
#include "wire/tree_messages.h"

struct pipes;

/* `launch` and `clients` must outlive the result. `uid` and `gid` are those of the job's owner. */
struct pipes *pipes_new(const struct step_launch *launch, struct clients *clients, bool is_only_task,
                        uint32_t uid, uint32_t gid);
/* Makes a task's pipes, and puts the task's three ends in `ends`, which the caller closes. An end is -1 if
 * its stream does not pass through the shepherd. */
bool pipes_add_task(struct pipes *pipes, uint32_t rank, int ends[3], struct error *err);

/* Appends the descriptors to poll. Pass the first appended entry to pipes_pump, with no other call on the
 * pipes between the two. */
void pipes_watch(const struct pipes *pipes, pollfd_vector *watched);
void pipes_pump(struct pipes *pipes, const struct pollfd *polled);
/* Passes on all that the task has written, however far behind the clients are. */
void pipes_drain_task(struct pipes *pipes, uint32_t rank);
void pipes_drain_all(struct pipes *pipes);
/* Sends a client that has just attached the latest output of each stream. */
void pipes_replay(const struct pipes *pipes, struct polled_link *to);

/* Call this function once every task has been added. Input is buffered until then. */
void pipes_open_input(struct pipes *pipes);
void pipes_add_input(struct pipes *pipes, struct bytes data);
void pipes_end_input(struct pipes *pipes);
void pipes_resize(const struct pipes *pipes, struct window_size size);
