/* node_gpus.h: keeps the agent's knowledge of its GPUs up to date. A thread inspects them, because a busy or
 * broken driver can block for seconds. The driver's library belongs to the process, and so does this state.
 *
 * Only the event loop's thread may call these functions. What they return lasts until the loop's next turn.
 */
#pragma once

#include "node/confine/found_gpu.h"

struct event_base;
struct node_gpus_listener;

/* The first call takes the first inspection, and waits for it. */
const struct found_gpus *node_gpus(void);
const struct gpu_device *node_gpus_find(const char *uuid); /* Returns NULL if there is no such GPU. */
struct gpu_report node_gpus_report(struct arena *arena);

/* Notes which GPUs a job holds. The agent stays attached to those, and takes their processes for the job's.
 */
void node_gpus_hold(uint64_t job, const string_vector *uuids);
void node_gpus_release(uint64_t job);
/* Starts an inspection at once if the job has GPUs, since one of them may be why a run of the job has failed.
 */
void node_gpus_suspect(uint64_t job);
/* Returns whether that inspection has yet to end. It is given up if the driver hangs. */
bool node_gpus_is_suspect(uint64_t job);

struct node_gpus_handlers {
    void (*on_change)(void *context);  /* The report has changed. */
    void (*on_cleared)(void *context); /* Some job has ceased to be suspect. */
};

struct node_gpus_listener *node_gpus_listen(struct event_base *base,
                                            const struct node_gpus_handlers *handlers, void *context);
void node_gpus_stop_listening(struct node_gpus_listener *listener); /* Accepts NULL. */
