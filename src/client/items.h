/* items.h: fetches the lines of an array that was made with --each. */
#pragma once

#include "client/client.h"

/* Sets `items` so that the line of task N is at index N - 1. Any other job has no items, and costs no
 * request. Only the job's owner and operators may read the lines. */
bool client_get_items(struct client *client, const struct job *job, struct arena *arena, string_vector *items,
                      struct error *err);
