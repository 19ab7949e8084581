/* foreign_names.h: deals with the names in a job that the cluster does not have. Each function looks at every
 * node, so call it only for a job that has been refused. */
#pragma once

#include "core/planner/inventory.h"
#include "model/job_spec.h"

/* Replaces the names that ResourceAlias maps, and replaces those that are labels by warnings. Returns whether
 * the spec has changed. */
bool foreign_names_adapt(const struct inventory *inventory, struct job_spec *spec, struct arena *arena);
/* If `err` refuses a name, adds the job's other unknown names, so that the user can mend all of them at once.
 */
void foreign_names_report(const struct inventory *inventory, const struct job_spec *spec, struct error *err);
/* Jobs often write "--gpus=1 --constraint=a100". As a feature, that would allow any GPU of a node that has an
 * A100 among others, so the constraint becomes the GPUs' type. A feature that the site declares stays
 * one. */
void foreign_names_choose_gpu_type(const struct inventory *inventory, struct resources *asked);
