/* step_session.h: a command's connection to a running step, which carries the step's launch, streams,
 * signals and end.
 *
 * The caller owns the loop. The caller takes events until there is none, and then polls the descriptor
 * from step_session_pollfd along with its own descriptors. While the caller takes no events, the tasks'
 * output waits, and in time the tasks block too. If the session is closed, or the process dies, a step
 * that the session launched is killed. */
#pragma once

#include "model/output_path.h"
#include "model/step_launch.h"
#include "wire/step_parts.h"

#include <poll.h>

struct step_session;

enum step_event_kind {
    STEP_EVENT_OUTPUT, /* A task wrote output. Sets rank, stream and data. */
    /* A task ended. Sets rank, node, exit_code and signal. This event follows all of that task's output. */
    STEP_EVENT_TASK_EXIT,
    STEP_EVENT_BAD_EXIT,  /* A task failed under kill_on_bad_exit, so the step is being stopped. */
    STEP_EVENT_WAIT_OVER, /* wait_s has passed since the first exit, so the step is being stopped. */
    /* The controller or a time limit is ending the step. Sets node and stop. This event comes once. */
    STEP_EVENT_STOPPING,
    /* A node was lost, a launch failed or MPI aborted, so every task is being killed. Sets text and
     * exit_code. */
    STEP_EVENT_FAULT,
    STEP_EVENT_END, /* This is the last event. After a fault, some tasks may have had no exit event. */
};

/* An event's pointers stay valid until the next event is taken. */
struct step_event {
    enum step_event_kind kind;
    uint32_t rank;
    const char *node;
    enum stream stream;
    /* The output comes in whole lines, with these exceptions: the step is unbuffered, has one task or has
     * a terminal; the line is over 1 MiB; or the stream ends without a newline. */
    struct bytes data;
    uint32_t exit_code, signal;
    /* In a task's exit, this means that the kernel has killed some process of the step for lack of memory. */
    bool out_of_memory;
    enum stop_cause stop;
    const char *text;
};

/* Launches the step. None of these three functions borrows its arguments. */
struct step_session *step_session_launch(const struct step_grant *grant, const struct step_launch *launch,
                                         struct error *err);
/* Launches several steps as one. The first part's launch says when a task's exit ends them all. */
struct step_session *step_session_launch_parts(const struct step_parts *parts, struct error *err);
/* Attaches to a step that runs already, with a grant from MSG_JOIN_STEP. The output starts with what the
 * tasks wrote most recently. */
struct step_session *step_session_attach(const struct step_grant *grant, struct error *err);
void step_session_close(struct step_session *session); /* Accepts NULL. */

struct pollfd step_session_pollfd(const struct step_session *session);
/* The functions that send never block, so call this one when poll gives POLLOUT. */
void step_session_flush(struct step_session *session);
/* Whether the next process on the way to the tasks has yet to read something that was sent. */
bool step_session_has_unread(const struct step_session *session);
/* Returns the longest time that poll may wait, or -1 for no limit. */
int step_session_timeout_ms(const struct step_session *session);
/* Takes the next event, without blocking. Returns false if there is no event now. */
bool step_session_next(struct step_session *session, struct step_event *event);

/* Returns how many bytes of input may be sent now. While this is 0, leave stdin unread. Taking events
 * raises the number again. */
size_t step_session_input_capacity(const struct step_session *session);
/* Empty `data` ends the input. */
void step_session_input(struct step_session *session, struct bytes data);
void step_session_resize(struct step_session *session, struct window_size size);
/* Sends the signal to every process of the step. */
void step_session_signal(struct step_session *session, int signal);
/* Sends SIGTERM, and then SIGKILL after KillWait. With `at_once`, sends only SIGKILL. Events go on until
 * the step has ended. */
void step_session_stop(struct step_session *session, bool at_once);
