/* events.h: fetches the changes to jobs and nodes that follow a cursor. A cursor stays valid when the
 * controller restarts. */
#pragma once

#include "client/client.h"
#include "client/json_build.h"
#include "wire/maintenance_requests.h"

/* Returns the events after the cursor `after`. If `after` is unset, returns only the present cursor. Waits
 * up to `wait_ms` for the first event, and `wait_ms` may be BLOCKING_LINK_NO_TIMEOUT. After ERR_TIMEOUT,
 * the client can only be closed. */
struct event_page *client_list_events(struct client *client, struct maybe after, int wait_ms,
                                      struct arena *arena, struct error *err);

/* docs/api.md lists the members of an event. The caller owns each result. */
json_t *event_json(const struct cluster_event *event);
/* Returns an event that stands for the events which the page reports as missed. */
json_t *event_gap_json(const struct event_page *page);

const char *hold_name(enum hold hold); /* Returns a name such as "user", or NULL for no hold. */
