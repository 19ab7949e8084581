/* history.h: reads a running cluster's ended jobs, with its nodes, accounts and QOS. */
#pragma once

#include "sim/workload.h"

/* Asks the cluster for the jobs that ended in this period. `dir` may be NULL. */
bool history_read(struct workload *workload, const char *dir, struct maybe since_ms, struct maybe until_ms,
                  struct error *err);
