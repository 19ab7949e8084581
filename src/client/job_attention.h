/* job_attention.h: finds which of a user's jobs need attention, for `rota why` with no job named. */
#pragma once

#include "client/diagnosis.h"

struct attention {
    /* The jobs are sorted by id. Each keeps only the groups and findings that need attention. */
    VECTOR(explanation_group_vector) jobs;
    /* These count jobs and whole arrays. The work is bounded, so old jobs may be passed over. */
    size_t examined, passed_over;
};

/* Examines the user's live jobs, and the jobs that ended within the last `within_ms`. */
bool client_find_attention(struct client *client, uint32_t uid, int64_t within_ms, struct arena *arena,
                           struct attention *attention, struct error *err);
