/* sacct.h: reads a Slurm site's past from the output of `sacct --parsable2`. */
#pragma once

#include "model/config/config.h"
#include "sim/workload.h"

/* This command prints every column that a replay uses. */
#define SACCT_COMMAND                                                                                      \
    "sacct --allusers --allocations --duplicates --parsable2 --starttime=now-30days "                      \
    "--format=JobID,User,Account,QOS,Partition,Submit,Eligible,Start,End,Elapsed,Timelimit,State,ReqTRES," \
    "AllocTRES"

/* Returns whether the text starts as sacct's output does, in any of its layouts. */
bool sacct_recognises(const char *text);
/* `config` is the site's configuration, which has the nodes and partitions. */
bool sacct_read(struct workload *workload, const char *name, const char *text, const struct config *config,
                struct error *err);
