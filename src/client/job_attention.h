/* attention.h: finding those of a user's jobs that need attention. */
#pragma once

#include "client/diagnosis.h"

struct attention {
    VECTOR(explanation_group_vector)
    jobs; /* By id. Each has only the stories and findings that need attention. */
    size_t examined,
        passed_over; /* Jobs and whole arrays. The work is bounded, so old ones may be left out. */
};

/* Among the user's live jobs, and those that ended within that time. */
bool client_find_attention(struct client *client, uint32_t uid, int64_t within_ms, struct arena *arena,
                           struct attention *attention, struct error *err);
