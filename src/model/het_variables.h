/* het_variables.h: the variables that describe the parts of a heterogeneous job, such as SLURM_HET_SIZE and
 * SLURM_JOB_NODELIST_HET_GROUP_1. */
#pragma once

#include "model/job.h"
#include "model/variables.h"

#define HET_SIZE_VARIABLE "SLURM_HET_SIZE"

/* Adds the variables of one part, which must have started. */
void het_variables_add(struct variables *variables, const struct job *part);
/* Appends each NAME=VALUE under the name that it has for one part. */
void het_variables_add_entries(struct arena *arena, const string_vector *entries, uint32_t offset,
                               string_vector *into);
/* Gives the plain variables, such as SLURM_NTASKS, the values of one part. Those that the part lacks are
 * unset. */
void het_variables_select(struct variables *variables, uint32_t offset);
bool het_variables_include(const char *entry); /* Whether a NAME=VALUE is one of these variables. */
/* Removes all the variables of a heterogeneous job, so that a new job does not take them for its own. */
void het_variables_remove(string_vector *entries);
