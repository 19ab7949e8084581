/* listing.h: fetches a listing of jobs one page at a time, for callers that cannot hold the whole listing. */
#pragma once

#include "client/client.h"

/* Initialize this as { client, query }. */
struct job_pages {
    struct client *client;
    struct job_query query;
    /* If this is set, the controller makes each page while the caller works on the previous page. The
     * caller must then make no other request until the listing is done. */
    bool ask_ahead;
    bool asked, done;
    size_t refs_done; /* How many of the filter's job references have been listed. */
};

/* Returns the next page, in which each job has its spec. Live jobs come before ended jobs, so a job that
 * ends during the listing comes twice. */
struct job_page *job_pages_next(struct job_pages *pages, struct arena *arena, struct error *err);

/* Like client_list_cluster, but an operator also gets the nodes that other users have joined. */
struct cluster_page *client_list_every_node(struct client *client, struct arena *arena, struct error *err);
/* Like client_list_cluster, but each node's load has the samples of its GPUs. */
struct cluster_page *client_list_sampled_cluster(struct client *client, struct arena *arena,
                                                 struct error *err);
