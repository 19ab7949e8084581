/* sacct_records.h: turns the rows of Slurm's sacct into the records of rota's history. */
#pragma once

#include "client/sacct_cells.h"
#include "model/job.h"

/* The free texts lie between other columns, so that a newline in one of them cannot end a row. */
#define SACCT_IMPORT_FORMAT                                                                                 \
    "JobID,JobIDRaw,UID,GID,Account,QOS,Partition,Submit,Eligible,Start,End,ElapsedRaw,Timelimit,ExitCode," \
    "ReqTRES,AllocTRES,NodeList,NTasks,Priority,Reservation,UserCPU,SystemCPU,MaxRSS,AveRSS,MaxVMSize,"     \
    "JobName,WCKey,Comment,Constraints,WorkDir,SubmitLine,State"

/* A record is a job's row together with the rows of its steps. */
struct sacct_record {
    struct job job;
    struct job_spec *spec;
    struct allocation *allocation; /* NULL if the job never started. */
    struct outcome *outcome;
    struct usage *steps_usage;
    step_vector steps;
};

bool sacct_row_is_step(const struct sacct_table *table);
/* Starts a record from a job's row. The caller numbers the attempt. */
bool sacct_record_read_job(const struct sacct_table *table, struct arena *arena, struct sacct_record *record,
                           struct error *err);
/* Adds a step's row to the record of its job. */
bool sacct_record_read_step(const struct sacct_table *table, struct arena *arena, struct sacct_record *record,
                            struct error *err);
