/* show_limits.h: `scontrol show assoc_mgr`, which prints each limit of the accounts and QOS beside its use.
 */
#pragma once

#include "cli/slurm/listing/value.h"
#include "cli/slurm/scontrol/show.h"
#include "client/client.h"

/* `words` may hold users=, accounts=, qos= and flags=, each with a list. */
bool show_limits(struct client *client, struct view *view, const struct scontrol_view *how,
                 const string_vector *words, struct error *err);
