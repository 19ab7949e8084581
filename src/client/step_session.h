/* step_session.h: a command's hold on a running step: its launch, streams, signals and end.
 *
 * The caller owns the loop. It takes events until there is none, then polls what step_session_watch
 * gives, along with its own. While it takes no events the tasks' output waits, and in time so do the tasks.
 * Closing the session, or dying, kills a step that it launched. */
#pragma once

#include "model/output_path.h"
#include "model/step_launch.h"
#include "wire/step_requests.h"

#include <poll.h>

struct step_session;

enum step_event_kind {
    STEP_EVENT_OUTPUT,    /* rank, stream, data */
    STEP_EVENT_TASK_EXIT, /* rank, node, exit_code, signal. It follows that task's output. */
    STEP_EVENT_BAD_EXIT,  /* kill_on_bad_exit: the session has begun to stop the step. */
    STEP_EVENT_WAIT_OVER, /* wait_s has passed: likewise. */
    STEP_EVENT_STOPPING,  /* node, stop: the controller or a time limit is ending the step. Comes once. */
    STEP_EVENT_FAULT,     /* text, exit_code: a node was lost, a launch failed or MPI aborted. All is being
                             killed. */
    STEP_EVENT_END,       /* The last. After a fault, some tasks may have had no exit. */
};

/* What it points to lasts until the next event is taken. */
struct step_event {
    enum step_event_kind kind;
    uint32_t rank;
    const char *node;
    enum stream stream;
    /* Whole lines, unless the step is unbuffered, has one task or a terminal, or the line is over 1 MiB or
     * is the stream's unfinished last. */
    struct bytes data;
    uint32_t exit_code, signal;
    bool out_of_memory; /* With a task's exit: the kernel has killed something in the step for its memory. */
    enum stop_cause stop;
    const char *text;
};

/* Both borrow nothing. */
struct step_session *step_session_launch(const struct step_grant *grant, const struct step_launch *launch,
                                         struct error *err);
/* With a grant from MSG_JOIN_STEP. The output starts with the latest that the tasks have written. */
struct step_session *step_session_attach(const struct step_grant *grant, struct error *err);
void step_session_close(struct step_session *session); /* Accepts NULL. */

struct pollfd step_session_watch(const struct step_session *session);
/* Nothing that sends waits. Call this when the poll gives POLLOUT. */
void step_session_flush(struct step_session *session);
/* Whether the next process on the way to the tasks has yet to read something that was sent. */
bool step_session_has_unread(const struct step_session *session);
/* The longest that poll may wait. -1: for ever. */
int step_session_timeout_ms(const struct step_session *session);
/* Never waits. False if there is no event now. */
bool step_session_next(struct step_session *session, struct step_event *event);

/* How much input may be sent now. While it is 0, leave your stdin unread; taking events makes room. */
size_t step_session_input_room(const struct step_session *session);
/* Empty `data` ends the input. */
void step_session_input(struct step_session *session, struct bytes data);
void step_session_resize(struct step_session *session, struct window_size size);
void step_session_signal(struct step_session *session, int signal); /* To every process of the step. */
/* SIGTERM, and SIGKILL after KillWait; or with `at_once`, only SIGKILL. Events go on until the end. */
void step_session_stop(struct step_session *session, bool at_once);
