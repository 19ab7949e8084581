/* reservations.h: reservations as scontrol and sinfo show them. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "cli/slurm/scontrol/show.h"
#include "client/client.h"

/* `name` may be NULL. */
bool reservations_show(struct client *client, struct view *view, const struct scontrol_view *how,
                       const char *name, struct error *err);
/* sinfo -T */
bool reservations_list(struct client *client, struct view *view, bool header, struct error *err);
