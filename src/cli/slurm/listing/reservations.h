/* reservations.h: prints reservations for scontrol and sinfo. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "cli/slurm/scontrol/show.h"
#include "client/client.h"

/* Prints the records of `scontrol show reservation`. A NULL `name` selects every reservation. */
bool reservations_show(struct client *client, struct view *view, const struct scontrol_view *how,
                       const char *name, struct error *err);
/* Prints the table of `sinfo -T`. */
bool reservations_list(struct client *client, struct view *view, bool header, struct error *err);
