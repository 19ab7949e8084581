/* client.h: sends requests to the controller, for every command and for the web server. Replies are
 * allocated in the caller's arena.
 *
 * A request that meets an outage is repeated for as long as outage.h says, and takes effect at most once. */
#pragma once

#include "client/cluster_link.h"
#include "client/outage.h"
#include "wire/requests.h"

struct client;

#define AUTO_CLIENT CLEANUP(client_close_indirect)

/* Connects to the cluster in `dir`. If `dir` is NULL, the cluster is looked for in the default places. The
 * text of ERR_NO_CLUSTER says how to start a cluster. */
struct client *client_open(const char *dir, struct error *err);
/* For the verbs that manage daemons. Neither this function nor the client's requests wait for a daemon
 * that is not running. */
struct client *client_open_now(const char *dir, struct error *err);
/* For `rota status` and `rota doctor`. A daemon that is not running is reported at once, but a client that
 * has connected waits out a takeover, and reaches the new leader through this host's agent. */
struct client *client_open_to_examine(const char *dir, struct error *err);
/* For commands that follow jobs. The client waits out any outage, unless the cluster has been taken down. */
struct client *client_open_to_follow(const char *dir, struct error *err);
/* Makes a second client of the same cluster. The new client connects at its first request. */
struct client *client_open_beside(const struct client *client);
void client_set_policy(struct client *client, enum outage_policy policy);
/* Lengthens the wait of OUTAGE_WAIT_SHORT by `extra_ms`. */
void client_extend_timeout(struct client *client, int extra_ms);
const char *client_dir(const struct client *client);
/* These two give the connection to callers that poll it together with other descriptors. */
struct cluster_link *client_link(struct client *client);
struct blocking_link *client_blocking_link(struct client *client);
/* Like message_expect, for a reply that the caller has read from that connection. */
bool client_expect(const struct message *reply, enum message_kind kind, struct error *err);
void client_close(struct client *client); /* Accepts NULL. */
void client_close_indirect(struct client **client);

/* Sends one request, and returns the body of its reply. If the request is refused, returns NULL with the
 * controller's error. */
void *client_call(struct client *client, enum message_kind kind, const void *request,
                  enum message_kind reply_kind, struct arena *arena, struct error *err);
/* These are the two halves of client_call, for a caller that has work to do between them. */
bool client_send(struct client *client, enum message_kind kind, const void *request, struct error *err);
void *client_receive(struct client *client, enum message_kind reply_kind, struct arena *arena,
                     struct error *err);
/* Like client_receive, but leaves the decoding to the caller, who can send its next request first. */
const struct bytes *client_receive_encoded(struct client *client, enum message_kind reply_kind,
                                           struct arena *arena, struct error *err);

/* Like client_call, for a request whose reply may take any time. The client keeps the policy OUTAGE_FOLLOW
 * afterwards. */
void *client_await(struct client *client, enum message_kind kind, const void *request,
                   enum message_kind reply_kind, struct arena *arena, struct error *err);

/* Submits a job, after filling in the request's retry key. */
struct submit_reply *client_submit(struct client *client, struct submit_request *request, struct arena *arena,
                                   struct error *err);
/* Returns when the job or array has ended for good, however often the controller restarts meanwhile. */
bool client_wait(struct client *client, uint64_t id, uint32_t *status, struct error *err);

struct job_listing {
    /* The jobs are sorted by id and then by attempt. Each has a spec, and several jobs may share one spec. */
    job_vector jobs;
    const char *cluster_name;
    int64_t now_ms; /* The time of the listing, on the controller's clock. */
};

/* Fetches every page of a listing. With REACH_RECENT, only each job's latest attempt is kept. A block of
 * waiting array tasks is not cut down to the tasks that the query names. */
bool client_list_jobs(struct client *client, const struct job_query *query, struct arena *arena,
                      struct job_listing *listing, struct error *err);
/* Fetches every page of the nodes and partitions, and joins the pages into one. */
struct cluster_page *client_list_cluster(struct client *client, struct arena *arena, struct error *err);
