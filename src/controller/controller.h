/* controller.h: one event loop around the core. It feeds in events, and carries out what comes back.
 *
 * Nothing leaves before the changes made ahead of it are on disk: replies and effects wait in the open
 * commit, which takes in everything that happens while the one before it is being written. */
#pragma once

#include "controller/loop/worker.h"
#include "controller/loop/stats.h"
#include "core/core.h"
#include "store/store.h"
#include "wire/link.h"

struct controller_settings {
    const char *dir;
    const char *config_path; /* May be NULL. */
    const char *listen;      /* NULL: only this host can reach it. */
    const char *advertise;   /* The address of each controller, with commas. May be NULL. */
};

/* A connection. It is a command's until it says hello as an agent. */
struct peer {
    struct controller *controller;
    uint64_t id; /* Kept across events in place of a pointer, since the peer may go at any time. */
    struct link *link;
    struct arena arena;
    struct caller caller;
    const char *node;              /* Set for an agent. */
    struct remote_peer *remote;    /* Set for a connection from another host. */
    struct connection *connection; /* Set for a command. It counts against its user's limits. */
    enum message_kind request;     /* The one that it awaits the answer to, or 0. */
    const struct machine *machine; /* An agent's, as it said in its hello. */
    u64_vector claimants; /* An agent's: the peers that want its name, until it shows that it lives. */
    /* An agent's: runs that it should not have, and cannot be told of while the store is in trouble. It gets
     * no lease until they have ended. In the arena. */
    run_id_vector stale_runs;
    struct maybe awaited_job;
    struct list_link waiter_link, follower_link;
    struct map attended;
    struct step_wait *step_wait;
    bool cut_off; /* Its command may still be there, though the way to it is not. */
};

struct request_queue {
    struct map users;
    struct list quick, bulk; /* The user's queues that have requests, the next to be served first. */
    uint64_t pass, waiting;
    int64_t served_us,
        bulk_due_us; /* When the user's queues were last served, and when listings have rested. */
};

struct controller {
    struct event_base *base;
    struct arena arena;
    const char *dir;
    uint64_t epoch;
    int64_t start_ms;
    struct core *core;
    struct event *alarm;
    bool stopping, failed;
    /* The planner has more to do, but only once what it has done is on its way. Commits then stay short, and
     * so does the wait of every reply in them. */
    bool planning_waits;

    struct store *store;
    struct worker *store_worker;
    struct commit *open_commit;
    /* While the store cannot be written the core mirrors the disk, hears nothing from nodes and starts
     * nothing. */
    struct error store_error;
    struct event *probe_timer;
    bool write_despite_store_error;
    u64_vector lacking_agents; /* Those that missed a launch, as its script could not be read. */
    struct event *relaunch_timer;
    struct event *purge_timer;
    int64_t next_sweep_ms;

    struct listener *listener;
    struct members *members;
    struct tls_listener *tls_listener; /* NULL unless it listens on a network. */
    struct lease_timer *lease_timer;
    struct map peers, agents;  /* By id, and by node. */
    struct map waiters;        /* From a job's id to a list of peers. */
    int64_t writable_since_ms; /* On the steady clock: when it began to serve, or its store last recovered. */
    struct map user_groups;    /* By uid: what this host's databases last said. */
    struct connections *connections;
    struct stall *stall;
    struct map store_quotas; /* What each user has lately added to the store. */
    struct receipts *receipts;
    struct map late_signals; /* By node: those that wait for its agent. */
    uint64_t last_peer_id;
    struct request_queue request_queue;
    struct list followers; /* The peers that wait for an event. */
    uint64_t last_event;
    struct live_stats stats;
    struct map api_tokens; /* By the digests of their secrets. */

    struct bytes secret;
    const char *cluster_id;
    const char *restore_note; /* Set if it found at its start that the store was a copy. */
    struct folder_watch *folder_watch;
    struct map attachments, step_waits;
    struct list orphans; /* Attachments that have no peer, the oldest first. */
    struct event *orphan_timer;

    struct map questions; /* Those that nodes have still to answer, by id. */
    uint64_t last_question_id;

    struct hook_runs *hook_runs; /* NULL until the submit hook is first run. */
    struct worker *mail_worker, *config_worker;
    struct pool_actions *pool_actions; /* NULL until there is a pool of nodes. */
    struct maybe shutdown_peer;
};

/* controller.c */

/* standby.h has the way to open one. */
void controller_run(struct controller *controller);
/* One slice of planning, which each pass of the loop has anyway. */
void controller_advance(struct controller *controller);
void controller_close(struct controller *controller);
/* Replaces the core with one that knows only what is stored. */
bool controller_restore_core(struct controller *controller, struct config *config, struct error *err);
bool controller_has_store_error(const struct controller *controller);

/* routes.c */

struct route {
    void (*handle)(struct peer *peer, const struct message *message); /* NULL: nobody may send it. */
    bool from_agent;
};

const struct route *routes_find(enum message_kind kind);

/* peers.c */

struct peer *peers_find(const struct controller *controller, uint64_t id);
void peer_close(struct peer *peer);
void peers_close_all(struct controller *controller);
/* Each ends the peer's request. The answer goes with the open commit. */
void peer_reply(struct peer *peer, enum message_kind kind, const void *body);
void peer_refuse(struct peer *peer, const struct error *err);
/* Sends at once, if the peer is still there, and lets it ask again. */
void peers_deliver(struct controller *controller, uint64_t id, struct bytes frames);

/* request_queue.c */

/* Hands a command's request to its handler, now or when its user's turn comes. */
void request_queue_take(struct peer *peer, const struct message *message);
void request_queue_serve(struct controller *controller); /* Once in each pass of the loop. */
bool request_queue_are_due(const struct controller *controller);
void request_queue_close(struct controller *controller); /* After the peers have gone. */

/* commits.c */

/* A read from the store, made after the open commit, on behalf of a peer or, if that is 0, of nobody. */
struct store_read {
    struct arena arena; /* Holds the store read itself. */
    uint64_t peer;
    bool (*read)(struct store_read *store_read, struct store *store,
                 struct error *err); /* On the store's thread. */
    /* On the loop, if the read went well and the peer is still there. True if the store read is to be made
     * again.
     */
    bool (*use)(struct store_read *store_read, struct peer *peer);
    /* May be NULL. On the loop, with the changes of the commit that the read would follow. True if nothing is
     * left to read: it is then used before the core hears of anything else. */
    bool (*on_commit)(struct store_read *store_read, const struct core *core, const struct changes *changes);
    bool failed;
    struct error err;
};

/* `type` has a struct store_read as its first member. */
#define store_read_new(type, peer) \
    ((type *)commits_new_store_read((peer)->controller, (peer)->id, sizeof(type)))
struct store_read *commits_new_store_read(struct controller *controller, uint64_t peer, size_t size);
size_t commits_store_read_count(const struct controller *controller);
struct batch *commits_batch(struct controller *controller);
void commits_send(struct controller *controller, uint64_t peer, enum message_kind kind, const void *body);
/* Hands the open commit to the store's thread, if that is free and there is anything in it. */
void commits_flush(struct controller *controller);
/* Gives the store's trouble, if it has any. */
bool commits_check_store(const struct controller *controller, struct error *err);
bool commits_idle(const struct controller *controller);
void commits_open(struct controller *controller);
void commits_close(struct controller *controller);

/* history_fetch.c: fetching the ended jobs that a request refers to. */

/* Adds the ids that the request needs to know about. */
typedef void history_fetch_namer(const void *request, u64_vector *ids);
typedef void history_fetch_handler(struct peer *peer, const void *request,
                                   const struct ended_jobs *ended_jobs);

struct history_fetch_plan {
    const struct record_type *type;
    history_fetch_namer *name_ids;
    history_fetch_handler *handle;
    /* May be NULL. The references whose every ended job, each task of an array too, is wanted. */
    const struct job_filter *(*name_families)(const void *request);
};

/* Calls the plan's handler, at once if every job named is live. */
void history_fetch_then(struct peer *peer, const struct history_fetch_plan *plan, const void *request);
void history_fetch_name_targets(const struct dependency *dependency, u64_vector *ids);

/* Requests. Each ends with a reply or a refusal, now or later. */

void submit_handle(struct peer *peer, const struct message *message);
void listing_handle_jobs(struct peer *peer, const struct message *message);
void listing_handle_payload(struct peer *peer, const struct message *message);
void listing_handle_cluster(struct peer *peer, const struct message *message);
void commands_handle_jobs(struct peer *peer, const struct message *message);
void commands_handle_nodes(struct peer *peer, const struct message *message);
void commands_handle_partition(struct peer *peer, const struct message *message);
void listing_handle_steps(struct peer *peer, const struct message *message);
void steps_handle_await_start(struct peer *peer, const struct message *message);
void steps_handle_make(struct peer *peer, const struct message *message);
void steps_handle_join(struct peer *peer, const struct message *message);
void steps_handle_attend(struct peer *peer, const struct message *message);
void steps_handle_release(struct peer *peer, const struct message *message);
void waiters_handle_wait(struct peer *peer, const struct message *message);
void admin_handle_status(struct peer *peer, const struct message *message);
void admin_handle_reconfigure(struct peer *peer, const struct message *message);
void admin_handle_shutdown(struct peer *peer, const struct message *message);

/* events.c */

void events_handle_list(struct peer *peer, const struct message *message);
/* Adds the nodes' events to the jobs', puts them in the open commit, and wakes those who wait. */
void events_record(struct controller *controller, struct changes *changes);
void events_forget(struct peer *peer);

/* maintenance.c and stats.c */

void maintenance_start(struct controller *controller);
void maintenance_handle_backup(struct peer *peer, const struct message *message);
void stats_handle(struct peer *peer, const struct message *message);

/* waiters.c */

void waiters_answer(struct controller *controller, uint64_t job, uint32_t status);
void waiters_forget(struct peer *peer);

/* steps.c */

/* Makes a step over the whole of the peer's new job, if the job can start at once. Otherwise NULL. */
const struct step_grant *steps_make_first(struct peer *peer, uint64_t id, struct step_request request,
                                          struct arena *arena);
void steps_take_notification(struct controller *controller, const struct notification *notification);
void steps_forget(struct peer *peer);

/* attachment.c */

/* Makes the job or step last no longer than this connection, or the others that are tied to it. */
void attachment_tie(struct peer *peer, const struct run_id *run);
void attachment_forget(struct peer *peer);
/* Gives the commands of a restored core their time to come back. */
void attachment_await_all(struct controller *controller);
void attachment_close(struct controller *controller);

/* keys.c: what they give is in the arena. */

bool keys_open(struct controller *controller, struct error *err);
struct bytes keys_hash(struct bytes data, struct arena *arena);
struct bytes keys_for_run(const struct controller *controller, const struct run_id *run, struct arena *arena);
struct bytes keys_for_ticket(struct bytes run_key, struct bytes ticket, struct arena *arena);

/* admin.c */

/* Answers a request to shut down, once no job runs. */
void admin_follow_shutdown(struct controller *controller);

/* agents.c */

void agents_handle_hello(struct peer *peer, const struct message *message);
void agents_handle_exit(struct peer *peer, const struct message *message);
void agents_forget(struct peer *peer);
/* Tells each agent the present settings, and dismisses those whose node is gone. */
void agents_welcome_all(struct controller *controller);
/* Each will dial again and report all that it has. */
void agents_hang_up(struct controller *controller);

/* mail.c */

void mail_send(struct controller *controller, const struct mail_effect *mail);
