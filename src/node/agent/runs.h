/* runs.h: tracks every attempt that this node was given, from its launch until its exit is acknowledged. */
#pragma once

#include "model/memory_use.h"
#include "node/common/spool.h"
#include "wire/agent_messages.h"

struct event_base;
struct runs;

struct runs_handlers {
    void (*on_exit)(void *context, const struct run_exit *exit);
    /* Called when a run is dropped because it never started and its launch is lost. Only a new hello makes
     * the controller send the launch again. */
    void (*on_dropped)(void *context);
    void (*on_memory_report)(void *context, const struct memory_report *report); /* May be NULL. */
    void (*on_idle_gpus)(void *context, const struct idle_gpus *report);
};

/* The result starts with the runs that an earlier agent left. `spool` and `boot_id` must outlive the
 * result. */
struct runs *runs_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                       const struct runs_handlers *handlers, void *context, struct error *err);
/* Opens the port for steps, and returns its address for machine.step_address, or NULL on failure. With a NULL
 * `host`, only this machine can reach the port. Otherwise `host` is what other nodes should dial: either a
 * numeric address, which is then the only one bound, or a name. The same host gives the same result, which
 * lasts as long as `runs`. */
const char *runs_listen(struct runs *runs, const char *host, struct error *err);
run_id_vector runs_list(const struct runs *runs, struct arena *arena);
uint64_t runs_count_jobs(const struct runs *runs);
/* See allocator_name_cpus. */
u32_vector runs_name_cpus(struct runs *runs, struct run_id run, uint32_t count, struct arena *arena);
/* Fills in all that a hello says about the runs. Set the hello's `describes_runs` first. */
void runs_describe(const struct runs *runs, struct agent_hello *hello, struct arena *arena);
/* Calls on_exit again for each exit that is not acknowledged. */
void runs_repeat_exits(const struct runs *runs);
/* Acts on a message from the controller, unless a later controller has sent a welcome. */
void runs_handle(struct runs *runs, const struct message *message);
/* The jobs go on running. Accepts NULL. */
void runs_close(struct runs *runs);
