/* world.h: the fault simulator, a small cluster in one thread, on simulated time, with every choice drawn
 * from one seed.
 *
 * The controller is the real one, from its listeners' callbacks inward: dispatch, access, the request queue,
 * submission, the commit path, stalls, hellos, claims, adoption, heartbeats, exits and leases. So are the
 * core, restores, the codecs and the store, which is SQLite in memory. On a node, the uplink, the agent's
 * table of runs and the shepherd's deadlines are real.
 *
 * Simulated are the clocks, the network, certificates, the store's thread and its failures, processes, users,
 * and the code that ties an agent together. seams.h lists where the one meets the other. */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "controller/loop/state.h"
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
    RESEND_MS = 700, /* How long TCP waits before it sends a lost packet again. */
};

enum fault {
    FAULT_BREAK,      /* A connection ends, and the messages that were on their way are lost. */
    FAULT_REPEAT,     /* Messages between a node and the controller arrive twice. */
    FAULT_CONTROLLER, /* The controller is killed, on either side of a commit. */
    FAULT_AGENT,      /* An agent is killed, or cannot start a shepherd. */
    FAULT_CLOCK,      /* The controller's wall clock jumps, or the nodes' does. */
    FAULT_CLONE,      /* A node's folder is copied to another machine, and an agent is started there. */
    FAULT_STORE,      /* Commits fail, once or for a while, as on a full disk. */
    FAULT_STALL,      /* A commit hangs for a while, before or after it reaches the disk. */
    /* The remaining faults may cost a job an attempt. */
    FAULT_DELAY,
    FAULT_PARTITION,
    FAULT_REBOOT,
    FAULT_COMMAND, /* A user cancels, requeues, holds or releases a job. */
    FAULT_RESTORE, /* The store is lost, and restored from a backup that was made a while ago. */
    FAULT_COUNT,
};

#define COSTLY_FAULTS (~0U << FAULT_DELAY)

/* The product knows a host by its event loop. Here that pointer is a node's struct sim_node, or this for the
 * controller. */
#define CONTROLLER_HOST ((struct event_base *)&world)

/* The descriptors of the controller's two listening sockets. */
enum {
    TCP_LISTENER_FD,
    UNIX_LISTENER_FD,
};

/* One end of a connection. */
struct link {
    struct link *other;
    struct event_base *host;
    struct sim_node *node;                /* The node at either end, or NULL for a user's command. */
    const struct link_handlers *handlers; /* NULL once this end is closed. */
    void *context;
    int64_t last_arrival_ms;
    struct event *timeout;
    int timeout_s;
};

/* One machine. */
struct sim_node {
    const char *name;
    const char *folder_id, *address;
    struct sim_node *twin; /* The other machine that may have this name. */
    bool is_unused;        /* The machine has no certificate: it was never cloned to, or was turned away. */
    uint32_t boots;
    int64_t cut_off_until_ms;
    struct list shepherds;
    struct link *last_link; /* The machine's end of its latest connection, or NULL. */

    /* The rest belongs to the agent. `runs` is NULL while the agent is dead. */
    struct runs *runs;
    struct uplink *uplink;
    struct uplink_lease saved_lease;
    bool is_welcomed, describes_runs, is_leaving;
    const struct shepherds_handlers *shepherds_handlers;
    void *shepherds_context;
    const struct agent_welcome *welcome;
    int64_t lease_until_ms;
};

struct shepherd {
    struct list_link link;
    struct sim_node *node;
    const struct run_assignment *assignment;
    const struct launch *launch, *kept_launch;
    struct deadlines deadlines;
    int64_t lease_until_ms, work_left_ms, checked_ms;
    bool started, active, ignores_sigterm, reported, given_up;
    struct run_progress *end;
};

/* One job that a user wants, and submits until the controller acknowledges it. */
struct user_request {
    struct submission submission;
    submission_vector later_parts;
    uint32_t key_number; /* Each new retry key has the next number. */
    bool was_sent;
    bool is_in_doubt;    /* A submission with the present key may have made a job. */
    bool has_dependency; /* The last submission was sent with the dependency. */
    bool acknowledged;
    uint64_t id;
    bool is_backed_up;
    bool is_lost; /* A restore has gone back to before the job was acknowledged. */
};

struct world {
    uint64_t seed, random;
    unsigned faults;     /* One bit for each kind of fault that this seed has. */
    bool injects_faults; /* True in the first part of a run. In the rest, the cluster must finish its jobs. */
    bool verbose;
    int64_t now_ms, controller_skew_ms, node_skew_ms;
    struct event_base *host; /* The host whose code is running, and whose wall clock is therefore read. */
    struct arena arena;
    struct heap agenda;
    uint64_t event_count;

    struct sim_node nodes[MACHINE_COUNT];
    struct user_request requests[SUBMISSION_COUNT];
    struct store *store, *backup;
    int64_t store_fails_until_ms;
    bool was_restored;
    struct controller *controller; /* NULL while the controller is dead. */
    struct map starts; /* Every run that has ever started: from its task, attempt and node allocation to its
                          shepherd. */
    /* The tasks that were requeued between a backup and its restore. For these, nothing records which attempt
     * is the last. */
    struct map requeued_unseen;
};

extern struct world world;

static inline bool has_fault(enum fault fault)
{
    return world.injects_faults && world.faults & 1U << fault;
}

static inline bool has_script(const struct launch *launch)
{
    return !launch->alloc && !launch->job.het_offset;
}

/* time.c */

int64_t draw(int64_t bound); /* Returns a random number from 0 to just below `bound`. */
void after_ms(int64_t wait_ms, void (*action)(void *context), void *context);
void time_begin(void);
void time_step(void); /* Moves the clock on to the next event, and runs that event. */
void trace(const char *format, ...) PRINTF_LIKE(1, 2);

/* links.c */

/* Returns the end at `host` of a new connection to the controller. Neither end has handlers yet. */
struct link *links_new_pair(struct event_base *host, struct sim_node *node);
/* One of the two ends, chosen at random, finds the connection reset. */
void links_break(struct link *link);
bool links_node_is_cut_off(const struct sim_node *node);

/* network.c */

/* Connects a user's command to the controller's own socket. */
struct link *network_connect_command(const struct link_handlers *handlers, void *context);
/* Closes the controller's end of every connection, as the kernel does for a process that is killed. */
void network_close_controllers_ends(void);
/* Stores every node as a member of the cluster, with the key that its simulated certificate shows. */
void network_enrol_nodes(void);

/* controller.c */

void controller_start(void *unused);
void controller_kill(void);
void controller_pass(void);
/* Whether the controller is alive, its store can be written, and everything in its memory is on disk. */
bool controller_is_settled(void);

/* users.c */

/* Makes up a job, and has its user submit it at a random time before `latest_ms`. */
void users_plan_request(struct user_request *request, int64_t latest_ms);
/* Sends a command about the job with that id or, with 0, about every job that the verb suits. */
void users_command(enum job_verb verb, uint64_t id);
/* Has the operator run `rota confirm --all` soon, and again until that succeeds. */
void users_confirm_restore(void);

/* backups.c */

void backups_inject_fault(void);
void backups_release_jobs(void);

/* agent.c and shepherds.c */

void agent_start(void *context);
void agent_kill(struct sim_node *node);
void agent_clone(struct sim_node *node);
void agent_advance(struct sim_node *node);
void shepherds_advance(struct sim_node *node);
uint32_t exit_code_of(uint64_t job);

/* rules.c. Each check ends the program if a rule is broken. */

/* A restore gives the pending tasks of an array other ids, so the rules know a task by this number. */
uint64_t task_key(const struct job *job);
job_vector known_jobs(struct arena *arena); /* Returns every attempt that the store or the core has. */
void rules_allow_rerun(const struct job *job);
void rules_check_start(struct shepherd *shepherd);
void rules_check_moment(void);
void rules_check_store(void);
void rules_check_end(void);
_Noreturn void rules_fail(const char *format, ...) PRINTF_LIKE(1, 2);
