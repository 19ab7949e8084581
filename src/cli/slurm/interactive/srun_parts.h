/* srun_parts.h: plans an srun of several parts, as in `srun a : b` or `srun --het-group=0,1 a`, and makes
 * their tasks see one step. An ordinary srun has one part. */
#pragma once

#include "cli/slurm/interactive/attended_job.h"
#include "cli/slurm/interactive/srun_plan.h"
#include "cli/slurm/submit/het_options.h"
#include "wire/step_parts.h"

struct srun_part {
    struct srun_plan plan;
    struct granted_step granted;
};

typedef VECTOR(struct srun_part *) srun_part_vector;

/* Plans a part for each list of words, or for each group of its --het-group. `typed` has the options of the
 * first list. The first part gains the warnings of the others, and their options that concern the whole step.
 */
bool srun_parts_plan(const struct invocation *cmd, const word_lists *lists, const struct srun_request *typed,
                     srun_part_vector *parts, struct error *err);
/* Whether srun's own variables describe the parts of this heterogeneous job. */
bool srun_parts_are_described(uint64_t het_id);
/* Numbers the ranks and nodes of the granted parts, and gives their tasks the variables of the whole step. */
void srun_parts_join(struct arena *arena, const srun_part_vector *parts, struct joined_step *joined);
