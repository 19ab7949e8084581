/* client.h: requests to the controller, for every front end. Replies live in the caller's arena.
 *
 * A request that meets an outage is repeated for as long as outage.h says, and acts at most once. */
#pragma once

#include "client/cluster_link.h"
#include "client/outage.h"
#include "wire/requests.h"

struct client;

#define AUTO_CLIENT CLEANUP(client_close_indirect)

/* A NULL `dir` finds the cluster as commands do. ERR_NO_CLUSTER says how to start one. */
struct client *client_open(const char *dir, struct error *err);
/* For the verbs that manage daemons: neither this nor the client's requests wait for a daemon that is away.
 */
struct client *client_open_now(const char *dir, struct error *err);
/* For `rota status` and `rota doctor`. A daemon that is not running is reported at once, but a client that
 * has connected waits out a takeover, and reaches the new leader through this host's agent. */
struct client *client_open_to_examine(const char *dir, struct error *err);
/* For commands that follow jobs. The client waits out any outage, unless the cluster has been taken down. */
struct client *client_open_to_follow(const char *dir, struct error *err);
/* A second client of the very same cluster. It connects at its first request. */
struct client *client_open_beside(const struct client *client);
void client_set_policy(struct client *client, enum outage_policy policy);
/* For OUTAGE_WAIT_SHORT: how much longer than usual to wait. */
void client_extend_timeout(struct client *client, int extra_ms);
const char *client_dir(const struct client *client);
/* For requests whose replies are awaited among other things. */
struct cluster_link *client_link(struct client *client);
struct blocking_link *client_blocking_link(struct client *client);
/* As message_expect, for a reply that was read there. */
bool client_expect(const struct message *reply, enum message_kind kind, struct error *err);
void client_close(struct client *client); /* Accepts NULL. */
void client_close_indirect(struct client **client);

/* One request, and the body of its reply. NULL if it was refused, with the controller's error. */
void *client_call(struct client *client, enum message_kind kind, const void *request,
                  enum message_kind reply_kind, struct arena *arena, struct error *err);
/* Its two halves, for a caller that has work to do between them. */
bool client_send(struct client *client, enum message_kind kind, const void *request, struct error *err);
void *client_receive(struct client *client, enum message_kind reply_kind, struct arena *arena,
                     struct error *err);

/* For a request whose reply may take any time. It leaves the client with OUTAGE_FOLLOW. */
void *client_await(struct client *client, enum message_kind kind, const void *request,
                   enum message_kind reply_kind, struct arena *arena, struct error *err);

/* Fills in the retry key. */
struct submit_reply *client_submit(struct client *client, struct submit_request *request, struct arena *arena,
                                   struct error *err);
/* Returns when the job or array has ended for good, however often the controller restarts meanwhile. */
bool client_wait(struct client *client, uint64_t id, uint32_t *status, struct error *err);

struct job_listing {
    job_vector jobs; /* By id, then attempt. Each has its spec, and jobs may share one. */
    const char *cluster_name;
    int64_t now_ms; /* On the controller's clock. */
};

/* All pages. With REACH_RECENT only a job's latest attempt is kept. Blocks are not cut to the tasks named. */
bool client_list_jobs(struct client *client, const struct job_query *query, struct arena *arena,
                      struct job_listing *listing, struct error *err);
/* All pages, as one. */
struct cluster_page *client_list_cluster(struct client *client, struct arena *arena, struct error *err);
