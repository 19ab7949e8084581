/* trace_file.h: reads a file of past jobs, in whichever of the formats it is. */
#pragma once

#include "model/config/config.h"
#include "sim/workload.h"

/* Reads a trace in the Standard Workload Format, or the output of `sacct --parsable2`. Either may be gzipped.
 */
bool trace_file_read(struct workload *workload, const char *path, const struct config *config,
                     struct error *err);
