/* attempts.h: goes through the attempts that a query finds and that have started, each once and in no order.
 * Only one page of them is in memory at a time. The caller must make no other request until the last has been
 * taken. */
#pragma once

#include "base/map.h"
#include "client/listing.h"

struct attempts {
    struct job_pages pages;
    struct arena arena;
    const struct job_page *page; /* The page of the attempt that was last returned. */
    size_t taken;
    struct map seen_live;
    bool failed;
};

struct attempts attempts_open(struct client *client, const struct job_query *query);
/* Returns NULL at the end, or after a failure. The attempt lasts until the next call. */
const struct job *attempts_next(struct attempts *attempts, struct error *err);
/* Returns false if the listing has failed. */
bool attempts_close(struct attempts *attempts);
