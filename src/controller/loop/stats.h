/* stats.h: the counters that the controller keeps about itself. requests/stats_report.c reports them to
 * sdiag. */
#pragma once

#include "base/histogram.h"
#include "controller/loop/state.h"

struct live_stats {
    int64_t since_ms;
    uint64_t submitted, started, completed, cancelled, failed;
    struct histogram pass_us, planning_us, commit_us, commit_writes;
    struct map users; /* From a uid to its struct request_totals. */
};

void stats_open(struct controller *controller);
void stats_close(struct controller *controller);
void stats_reset(struct live_stats *stats, int64_t now_ms);
void stats_count_request(struct live_stats *stats, uint32_t uid, int64_t busy_us);
void stats_count_events(struct live_stats *stats, const struct event_list *list);
