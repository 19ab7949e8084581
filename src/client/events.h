/* events.h: changes to jobs and nodes, from a cursor that outlasts the controller. */
#pragma once

#include "client/client.h"
#include "client/json_build.h"
#include "wire/maintenance_requests.h"

/* The events after a cursor, or with none, the present cursor. It waits up to `wait_ms` for the first, which
 * may be BLOCKING_LINK_NO_TIMEOUT. After ERR_TIMEOUT the client is good only for closing. */
struct event_page *client_list_events(struct client *client, struct maybe after, int wait_ms,
                                      struct arena *arena, struct error *err);

/* docs/api.md has the members. The caller owns each result. */
json_t *event_json(const struct cluster_event *event);
/* Stands for the events that a page says were missed. */
json_t *event_gap_json(const struct event_page *page);

const char *hold_name(enum hold hold); /* "user", or NULL for none. */
