/* sacct_payload.h: sacct --batch-script and --env-vars. */
#pragma once

#include "cli/slurm/listing/sacct_options.h"

/* Fetches and prints whichever of the two was asked for, of the row's job. */
bool sacct_print_payload(const struct sacct *sacct, struct client *client, const struct row *row,
                         struct error *err);
