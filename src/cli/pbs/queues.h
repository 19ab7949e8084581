/* queues.h: prints the reports of PBS's qstat on the queues and on the server. */
#pragma once

#include "cli/pbs/attribute_report.h"

enum queue_layout {
    QUEUES_LIMITS, /* qstat -q */
    QUEUES_STATES, /* qstat -Q */
    QUEUES_SERVER, /* qstat -B */
};

/* Prints a table, or every attribute if `report` is not NULL. If `names` is empty, all queues are printed. */
bool pbs_print_queues(struct cluster_cache *cache, enum queue_layout layout, const string_vector *names,
                      struct report *report, struct error *err);
/* Fails if no queue has this name. */
bool pbs_check_queue(struct cluster_cache *cache, const char *name, struct error *err);
