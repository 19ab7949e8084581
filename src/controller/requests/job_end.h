/* job_end.h: waiting for a job to end, as `sbatch --wait` does. The reply leaves with the commit that ends
 * the job. */
#pragma once

#include "controller/loop/peer.h"

void job_end_handle_wait(struct peer *peer, const struct message *message);
