/* vitals.h: the controller's figures about itself, for sdiag. */
#pragma once

#include "base/histogram.h"
#include "base/map.h"
#include "model/cluster_event.h"

struct vital_signs {
    int64_t since_ms;
    uint64_t submitted, started, completed, cancelled, failed;
    struct histogram pass_us, planning_us, commit_us, commit_writes;
    struct map users; /* From a uid to its struct request_totals. */
};

void vitals_reset(struct vital_signs *signs, int64_t now_ms); /* Leaves nothing to free. */
void vitals_count_request(struct vital_signs *signs, uint32_t uid, int64_t busy_us);
void vitals_count_events(struct vital_signs *signs, const struct event_list *list);
