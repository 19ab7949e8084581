/* state.h: the controller itself, which almost every function in this program is given.
 *
 * The struct holds what all files share, and one pointer for each file that has state of its own. Only that
 * file defines the struct behind the pointer, so including this header gives no access to any feature. */
#pragma once

#include "core/core.h"
#include "store/store.h"

/* The controller's command line. */
struct controller_settings {
    const char *dir;
    const char *config_path; /* May be NULL. */
    const char *listen;      /* NULL if only this host may reach the controller. */
    const char *advertise;   /* The address of each controller, separated by commas. May be NULL. */
};

struct controller {
    struct event_base *base;
    struct arena arena;
    const char *dir;
    uint64_t epoch;
    int64_t start_ms;
    struct core *core; /* A failed commit replaces the core, so keep no pointer to it across events. */
    struct store *store;
    const char *restore_note; /* Set if the controller found at its start that the store was a copy. */
    bool stopping;            /* The loop ends as soon as the last commit has been written. */
    bool failed; /* The state could not be read back after a failed commit, and the loop ends at once. */

    /* The state of the files in loop/. */
    struct attachments *attachments;
    struct audit_trail *audit_trail;
    struct commit *open_commit;
    struct commits *commits;
    struct keys *keys;
    struct peers *peers;
    struct planning *planning;
    struct receipts *receipts;
    struct request_queue *request_queue;
    struct stall *stall;
    struct live_stats *stats;
    struct store_health *store_health;

    /* The state of the files in nodes/ and pools/. */
    struct group_checks *group_checks;
    struct late_signals *late_signals;
    struct lease_timer *lease_timer; /* NULL until the controller listens. */
    struct members *members;
    struct remote_peers *remote_peers;
    struct sent_scripts *sent_scripts;
    struct tls_listener *tls_listener; /* NULL unless the controller listens on a network. */
    struct pool_actions *pool_actions; /* NULL until there is a pool of nodes. */

    /* The state of the files in requests/. */
    struct api_tokens *api_tokens;
    struct events *events;
    struct job_scripts *job_scripts;
    struct submit_hook *submit_hook; /* NULL until the submit hook is first run. */
    struct job_waiters *job_waiters;
    struct mailer *mailer;
    struct maintenance *maintenance;
    struct node_history *node_history;
    struct node_queries *node_queries;
    struct reconfigure *reconfigure;
    struct shutdown *shutdown;
    struct sliced_commands *sliced_commands;
    struct store_quotas *store_quotas;

    /* The state of the wiring. */
    struct listener *unix_listener;
    struct folder_watch *folder_watch;
};
