/* world.h: a small cluster in one thread, on simulated time, with every choice drawn from one seed.
 *
 * Real: the core, the leases, claims to a node's name, restores, the store (in memory), the codecs, the
 * agent's runs and uplink, and the shepherd's set of deadlines. Simulated: clocks, the network, processes,
 * and the glue of the controller's and agent's loops. */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "controller/loop/persistence.h"
#include "core/leases.h"
#include "node/agent/shepherds.h"
#include "node/exec/deadlines.h"
#include "uplink/uplink.h"

enum {
    NODE_COUNT = 3,
    MACHINE_COUNT = 2 * NODE_COUNT, /* Each node has a second machine, for a clone. */
    NODE_CPUS = 4,
    ARRAY_TASKS = 4,
    LEASE_S = 12,
    SUBMISSION_COUNT = 30,
};

enum fault {
    FAULT_BREAK,      /* A connection ends, and what was on its way is lost. */
    FAULT_REPEAT,     /* Messages come twice. */
    FAULT_CONTROLLER, /* It is killed, on either side of a commit. */
    FAULT_AGENT,
    FAULT_CLOCK,
    FAULT_CLONE, /* A node's folder is copied to another machine, and started there. */
    /* The rest may cost a job an attempt. */
    FAULT_DELAY,
    FAULT_PARTITION,
    FAULT_REBOOT,
    FAULT_COMMAND, /* A user cancels, requeues or suspends. */
    FAULT_RESTORE, /* The store is lost, and restored from a backup that was made a while ago. */
    FAULT_COUNT,
};

#define COSTLY_FAULTS (~0U << FAULT_DELAY)

/* One end of a connection. */
struct link {
    struct link *other;
    struct sim_node *node;
    const struct link_handlers *handlers; /* NULL once it is closed. */
    void *context;
    int64_t last_arrival_ms;
    struct event *timeout;
    int timeout_s;
    /* At the controller's end: */
    const struct machine *machine;
    struct link *claimant;
    bool is_ignored;
};

struct sim_node {
    const char *name;
    const char *folder_id, *address;
    struct sim_node *twin; /* The other machine that may have this name. */
    bool is_unused;        /* It has no certificate: it was never cloned, or was turned away. */
    uint32_t boots;
    int64_t cut_off_until_ms;
    struct list shepherds;

    /* The agent's. `runs` is NULL while it is dead. */
    struct runs *runs;
    struct uplink *uplink;
    struct uplink_lease saved_lease;
    bool settled, describes_runs, is_leaving;
    const struct shepherds_handlers *shepherds_handlers;
    void *shepherds_context;
    const struct agent_welcome *welcome;
    int64_t lease_until_ms;

    struct link *at_controller; /* Set once it has said hello there. */
};

struct shepherd {
    struct list_link link;
    struct sim_node *node;
    const struct run_assignment *assignment;
    const struct launch *launch, *kept_launch;
    struct deadlines deadlines;
    int64_t lease_until_ms, work_left_ms, checked_ms;
    bool started, active, stubborn, reported, given_up;
    struct run_progress *end;
};

/* A user's one request, repeated until it is acknowledged. */
struct user_request {
    struct submission submission;
    bool sent;
    uint64_t id;
    bool acknowledged;
    bool is_backed_up, is_lost; /* The second: a restore has gone back to before it. */
};

struct world {
    uint64_t seed, random;
    unsigned faults; /* A bit for each kind that this seed has. */
    bool stormy, verbose;
    int64_t now_ms, controller_skew_ms, node_skew_ms;
    struct arena arena;
    struct heap agenda;
    uint64_t event_count;

    struct sim_node nodes[MACHINE_COUNT];
    struct user_request requests[SUBMISSION_COUNT];
    struct store *store, *backup;
    bool was_restored;
    struct core *core; /* NULL while the controller is dead. */
    struct map starts; /* What has ever started: from a task, attempt and share to its shepherd. */
    /* The tasks that were requeued between a backup and its restore. Nothing then says which attempt is the
     * last. */
    struct map requeued_unseen;
};

extern struct world world;

static inline bool has_fault(enum fault fault)
{
    return world.stormy && world.faults & 1U << fault;
}

/* time.c */

int64_t draw(int64_t bound); /* From 0 to just below it. */
void after_ms(int64_t wait_ms, void (*action)(void *context), void *context);
void time_begin(void);
void time_step(void); /* Moves on to the next thing that is due, and does it. */
void trace(const char *format, ...) PRINTF_LIKE(1, 2);

/* network.c */

void network_send(struct link *link, struct bytes frames);
void network_break(struct link *link);
/* The end vanishes without a word, as when its machine loses power. */
void network_abandon(struct link *link);

/* controller.c */

void controller_start(void *unused);
void controller_kill(void);
void controller_pass(void);
void controller_accept(struct link *link);
void controller_submit(struct user_request *request);
void controller_command(enum job_verb verb, uint64_t id); /* With 0, for every job that it suits. */

/* backups.c */

void backups_strike(void);
void backups_release_jobs(void);

/* agent.c and shepherds.c */

void agent_start(void *context);
void agent_kill(struct sim_node *node);
void agent_clone(struct sim_node *node);
void agent_advance(struct sim_node *node);
void shepherds_advance(struct sim_node *node);
uint32_t exit_code_of(uint64_t job);

/* rules.c: each ends the program if a rule is broken. */

/* A restore gives the waiting tasks of an array other ids, so the rules know a task by this number. */
uint64_t task_key(const struct job *job);
job_vector known_jobs(struct arena *arena); /* All attempts that the store and the core have. */
void rules_allow_rerun(const struct job *job);
void rules_check_start(struct shepherd *shepherd);
void rules_check_moment(void);
void rules_check_store(void);
void rules_check_end(void);
_Noreturn void rules_fail(const char *format, ...) PRINTF_LIKE(1, 2);
