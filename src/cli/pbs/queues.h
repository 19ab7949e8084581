/* queues.h: qstat's reports on queues and on the server. */
#pragma once

#include "cli/pbs/attribute_report.h"

enum queue_layout {
    QUEUES_LIMITS, /* -q */
    QUEUES_STATES, /* -Q */
    QUEUES_SERVER, /* -B */
};

/* Prints a table, or with a `report`, everything. With no names, all queues. */
bool pbs_print_queues(struct cluster_cache *cache, enum queue_layout layout, const string_vector *names,
                      struct report *report, struct error *err);
/* Fails for a name that is no queue's. */
bool pbs_check_queue(struct cluster_cache *cache, const char *name, struct error *err);
