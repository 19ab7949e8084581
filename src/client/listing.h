/* listing.h: a listing of jobs a page at a time, for callers that cannot hold all of it. */
#pragma once

#include "client/client.h"

/* Start one as { client, query }. */
struct job_pages {
    struct client *client;
    struct job_query query;
    /* The controller makes each page while the caller works on the last. The caller must then make no other
     * request until it is done. */
    bool ask_ahead;
    bool asked, done;
};

/* Each job has its spec. Live jobs come before ended ones, so one that ends meanwhile comes twice. */
struct job_page *job_pages_next(struct job_pages *pages, struct arena *arena, struct error *err);

/* As client_list_cluster, but an operator also gets the nodes that other users have joined. */
struct cluster_page *client_list_every_node(struct client *client, struct arena *arena, struct error *err);
