/* provider.h: one call to a pool's provider. docs/pools.md gives the contract. */
#pragma once

#include "controller/loop/state.h"
#include "controller/loop/worker.h"
#include "core/pools.h"
#include "wire/saved_exits.h"

/* A silent node may be a pilot that gave up waiting for the controller, and left its jobs' exits in a file.
 */
struct silent_node {
    const char *name;
    run_exit_vector exits;
};

struct provider_call {
    struct work_item work;
    struct arena arena; /* Holds everything that the call points to, but not the call itself. */
    const char *const *words, *const *environment;
    const char *tag, *dir;
    VECTOR(struct silent_node) silent_nodes;
    int64_t timeout_s;
    int out, errors;
    pid_t pid;
    bool committed; /* The call's order is on disk. */
    bool spawning;
    struct provider_answer answer;
};

/* Returns the tag that tells this pool's machines from those of every other pool and cluster. */
const char *provider_tag(const struct controller *controller, const char *pool, struct arena *arena);
/* Returns the secret of the order's join token. The secret is derived rather than random, so that a start can
 * be repeated with the same token. */
struct bytes provider_secret(const struct controller *controller, const struct pool_order *order,
                             struct arena *arena);

struct provider_call *provider_prepare(const struct controller *controller, const struct pool_action *action);
void provider_begin(struct provider_call *call, struct worker *worker);
/* Returns true once the call's answer is complete. This never waits. */
bool provider_poll(struct provider_call *call);
void provider_free(struct provider_call *call);
