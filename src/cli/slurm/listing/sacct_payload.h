/* sacct_payload.h: implements sacct --batch-script and sacct --env-vars. */
#pragma once

#include "cli/slurm/listing/sacct_options.h"

/* Fetches and prints the script or the environment of the row's job, whichever the options ask for. */
bool sacct_print_payload(const struct sacct *sacct, struct client *client, const struct row *row,
                         struct error *err);
